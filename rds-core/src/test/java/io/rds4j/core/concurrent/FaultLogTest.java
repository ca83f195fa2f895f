package io.rds4j.core.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.Test;
import org.slf4j.event.EventRecordingLogger;
import org.slf4j.event.Level;
import org.slf4j.event.SubstituteLoggingEvent;
import org.slf4j.helpers.MessageFormatter;
import org.slf4j.helpers.SubstituteLogger;

class FaultLogTest {
    private final Queue<SubstituteLoggingEvent> events = new ArrayDeque<>();
    private long now = -5;
    private final FaultLog log =
            new FaultLog(new EventRecordingLogger(new SubstituteLogger("test", events, false), events), () -> now);

    @Test
    void aRepeatedFaultIsOneLineAndThenASummary() {
        for (int i = 0; i < 1000; i++) {
            log.warn("Dropped 10.0.0.1", "length " + i);
        }
        log.warn("Dropped 10.0.0.2", "length 1");
        log.warn("Dropped 10.0.0.1", "checksum");
        assertThat(lines())
                .containsExactly(
                        "Dropped 10.0.0.1: length 0", "Dropped 10.0.0.2: length 1", "Dropped 10.0.0.1: checksum");

        now += FaultLog.PERIOD_NANOS;
        log.warn("Dropped 10.0.0.1", "length 7");
        assertThat(lines()).containsExactly("Dropped 10.0.0.1: length 999 (999 more in 60 s)");
    }

    @Test
    void aFaultThatHasStoppedIsNewsAgain() {
        log.error("Polling", new IllegalStateException("x"));
        assertThat(events.element().getThrowable()).hasMessage("x");
        assertThat(log.summarize()).isFalse();
        log.error("Polling", new IllegalStateException("x"));
        assertThat(lines()).hasSize(2).containsOnly("Polling: java.lang.IllegalStateException: x");
    }

    @Test
    void runningOutOfMemoryIsAWarning() {
        log.error("Sending failed", new OutOfMemoryError("Java heap space"));
        assertThat(events.element().getLevel()).isEqualTo(Level.WARN);
        assertThat(lines()).containsExactly("Sending failed: the JVM ran out of memory: Java heap space");
        log.error("Accepting failed", new IllegalStateException(new OutOfMemoryError("Java heap space")));
        assertThat(lines()).containsExactly("Accepting failed: the JVM ran out of memory: Java heap space");
    }

    @Test
    void distinctFaultsHaveALimitAndTheRestAreCounted() {
        for (int i = 0; i < 1000; i++) {
            log.warn("Dropped " + i, "garbage");
        }
        assertThat(lines()).hasSize(64);
        log.summarize();
        assertThat(lines()).containsExactly("936 other faults in 0 s were too many to list");
    }

    private List<String> lines() {
        List<String> lines = events.stream()
                .map(event -> MessageFormatter.basicArrayFormat(event.getMessage(), event.getArgumentArray()))
                .toList();
        events.clear();
        return lines;
    }
}
