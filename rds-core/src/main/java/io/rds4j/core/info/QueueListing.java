package io.rds4j.core.info;

import java.util.ArrayList;
import java.util.List;

/** Gathers one table from many queues, within the limits on rows. */
public final class QueueListing {
    /** Bounds the time for which a queue is locked, and keeps one long queue from hiding the others. */
    private static final int MAX_ROWS_PER_QUEUE = 1_000;

    private static final int MAX_ROWS = 10_000;

    private final List<Rows.Message> messages = new ArrayList<>();
    private int queueStart;
    private boolean truncated;

    /** Starts the rows of the next queue. */
    public void beginQueue() {
        queueStart = messages.size();
    }

    /** Adds a row. Returns false if a limit was reached, and the caller should then skip the rest of the queue. */
    public boolean add(Rows.Message message) {
        if (messages.size() == MAX_ROWS || messages.size() - queueStart == MAX_ROWS_PER_QUEUE) {
            truncated = true;
            return false;
        }
        messages.add(message);
        return true;
    }

    public Rows.Queue finish() {
        return new Rows.Queue(List.copyOf(messages), truncated);
    }
}
