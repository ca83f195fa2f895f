package io.rds4j.cli.selftest;

import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.StandardOutput;
import io.rds4j.cli.console.Terminal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Prints the report line by line. Output is held until a device is found, since otherwise one error line is enough. */
final class Report {
    private final StandardOutput out;
    private final List<String> held = new ArrayList<>();
    private boolean released;

    Report(StandardOutput out) {
        this.out = out;
    }

    void add(String line) throws CommandFailure {
        held.add(Terminal.printable(line).stripTrailing());
        if (released) {
            release();
        }
    }

    void addStep(Step step, String result, Duration time, String detail) throws CommandFailure {
        add(String.format(Locale.ROOT, "    %-20s%-14s%4.1f s  %s", step.label, result, time.toMillis() / 1e3, detail));
    }

    void addStepNotRun(Step step) throws CommandFailure {
        add(String.format(Locale.ROOT, "    %-20snot run", step.label));
    }

    void release() throws CommandFailure {
        released = true;
        for (String line : held) {
            out.println(line);
        }
        held.clear();
    }
}
