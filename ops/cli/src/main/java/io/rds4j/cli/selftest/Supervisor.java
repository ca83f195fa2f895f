package io.rds4j.cli.selftest;

import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.console.Terminal;
import io.rds4j.cli.node.DeviceDescription;
import io.rds4j.cli.selftest.steps.ChildMessage;
import io.rds4j.cli.selftest.steps.Deadline;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Follows one child JVM to its end or its deadline, and reports what became of each step. */
final class Supervisor {
    private static final Duration SIGNAL_CHECK = Duration.ofMillis(100);
    private static final int LOG_LINES = 12;
    private static final String COMMAND = "rds devices: ";

    private final Plan plan;
    private final ChildJvm child;
    private final Report report;
    private final StopSignal stop;
    private final Duration hangTime;
    private final Deque<String> log = new ArrayDeque<>();
    private final List<String> partial = new ArrayList<>();
    private Deadline end;
    private Step step = Step.START;
    private long stepStartNanos = System.nanoTime();
    private boolean headed;

    Supervisor(Plan plan, ChildJvm child, Deadline end, Report report, StopSignal stop) {
        this.plan = plan;
        this.child = child;
        this.end = end;
        this.report = report;
        this.stop = stop;
        hangTime = end.left().dividedBy(4);
    }

    Verdict run() throws IOException, InterruptedException {
        while (!stop.isRequested()) {
            if (end.hasPassed()) {
                return late();
            }
            ChildMessage message = child.next(SIGNAL_CHECK);
            Verdict verdict = message == null ? null : take(message);
            if (verdict != null) {
                return verdict;
            }
        }
        return endEarly(Verdict.Kind.INCOMPLETE, "stopped", "a signal ended the test");
    }

    private @Nullable Verdict take(ChildMessage message) throws IOException, InterruptedException {
        String text = message.text();
        switch (message.kind()) {
            case FACT -> report.add(text);
            case LISTENING -> Terminal.ready(Objects.requireNonNull(plan.local()), false, text);
            case MET -> meet(text);
            case BEGIN -> {
                step = Step.valueOf(text);
                stepStartNanos = System.nanoTime();
            }
            case PASSED -> {
                // The steps before CONNECT are reported only if they fail.
                if (step.compareTo(Step.CONNECT) >= 0) {
                    addStep("passed", text);
                }
                return step == Step.CLOSE ? pass() : null;
            }
            case PARTIAL -> {
                partial.add(step.label);
                addStep("passed so far", text);
            }
            case UNSUPPORTED -> addStep("not supported", text);
            case FAILED -> {
                return endEarly(Verdict.Kind.FAIL, "FAILED", text);
            }
            case PEER_STOPPED -> {
                return endEarly(Verdict.Kind.INCOMPLETE, "stopped", "the peer stopped");
            }
            case UNAVAILABLE -> {
                return new Verdict(Verdict.Kind.UNAVAILABLE, text);
            }
            case LOG -> keep(text);
            case END -> {
                return died();
            }
        }
        return null;
    }

    private void meet(String peer) throws IOException {
        report.add(DeviceDescription.row("peer", plan.isOneMachine() ? "a second node on this device" : peer));
        report.release();
        if (plan.waits()) {
            end = Deadline.after(plan.timeout());
            stepStartNanos = System.nanoTime();
        }
    }

    /** Lines that begin with # are the JVM's summary of its crash log. */
    private void keep(String line) {
        if (!line.startsWith("#")) {
            log.add(line);
        }
        if (log.size() > LOG_LINES) {
            log.remove();
        }
    }

    private Verdict pass() {
        return partial.isEmpty()
                ? new Verdict(Verdict.Kind.PASS, "Nothing was found wrong.")
                : new Verdict(
                        Verdict.Kind.PARTIAL_PASS,
                        "Nothing was found wrong, but time cut short: " + String.join(", ", partial)
                                + ". A longer --timeout covers more.");
    }

    /**
     * Handles the deadline. A step that has just begun has not hung: earlier steps or other devices used up the time.
     */
    private Verdict late() throws IOException, InterruptedException {
        if (child.crashLog().isPresent()) {
            return died();
        }
        return stepTime().compareTo(hangTime) < 0
                ? endEarly(Verdict.Kind.INCOMPLETE, "out of time", "the time ran out; give a longer --timeout")
                : endEarly(Verdict.Kind.FAIL, "HUNG", "it hung, and its JVM was killed");
    }

    private Verdict died() throws IOException, InterruptedException {
        OptionalInt status = child.exitStatus();
        Optional<Path> crashLog = child.crashLog();
        if (step == Step.START && !log.isEmpty() && log.getLast().startsWith(COMMAND)) {
            // The parent accepted the same settings, so their file has since been removed, or was a file descriptor of
            // the parent.
            return new Verdict(
                    Verdict.Kind.UNAVAILABLE,
                    "the test's JVM must read the settings again: "
                            + log.getLast().substring(COMMAND.length()));
        }
        String cause = crashLog.isPresent()
                ? Crash.fromLog(crashLog.get())
                : status.isPresent() ? Crash.fromStatus(status.getAsInt()) : "the JVM closed its output";
        return endEarly(Verdict.Kind.FAIL, "CRASHED", cause);
    }

    private Verdict endEarly(Verdict.Kind kind, String result, String reason) throws IOException {
        addStep(result, reason);
        for (Step later : Step.values()) {
            if (later.compareTo(step) > 0 && later.compareTo(Step.CONNECT) >= 0) {
                report.addStepNotRun(later);
            }
        }
        for (String line : log) {
            report.add(DeviceDescription.row("log", line));
        }
        Optional<Path> crashLog = child.crashLog();
        if (crashLog.isPresent()) {
            report.add(DeviceDescription.row("crash log", crashLog.get() + " (it has the JVM's options)"));
        }
        report.release();
        return new Verdict(kind, "In step '" + step.label + "': " + reason);
    }

    private void addStep(String result, String detail) throws IOException {
        if (!headed) {
            report.add("  Steps");
            headed = true;
        }
        report.addStep(step, result, stepTime(), detail);
    }

    private Duration stepTime() {
        return Duration.ofNanos(System.nanoTime() - stepStartNanos);
    }
}
