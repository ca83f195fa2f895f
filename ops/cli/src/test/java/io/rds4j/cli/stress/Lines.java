package io.rds4j.cli.stress;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A console that keeps its lines. */
public final class Lines implements Console {
    final Queue<String> printed = new ConcurrentLinkedQueue<>();
    final Queue<String> notes = new ConcurrentLinkedQueue<>();

    @Override
    public void print(String line) {
        printed.add(line);
    }

    @Override
    public void note(String line) {
        notes.add(line);
    }
}
