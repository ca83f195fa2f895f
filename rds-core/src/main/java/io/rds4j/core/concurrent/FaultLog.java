package io.rds4j.core.concurrent;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.event.Level;

/** Logs a fault once, and then its repeat count once a minute. On a full heap the line is dropped. Thread-safe. */
public final class FaultLog {
    public static final long PERIOD_NANOS = TimeUnit.MINUTES.toNanos(1);

    private static final int MAX_FAULTS = 64;
    private static final Pattern NUMBER = Pattern.compile("\\d+");

    private final BriefLock lock = new BriefLock();
    private final Logger log;
    private final LongSupplier clock;
    private final Map<Key, Repeats> faults = new LinkedHashMap<>();
    private long periodStart;
    private long unlisted;

    /** Reasons that differ only in their numbers are one fault, since a peer can vary the numbers at will. */
    private record Key(String what, String reason) {}

    private static final class Repeats {
        String line = "";
        long count;
    }

    public FaultLog(Logger log, LongSupplier clock) {
        this.log = log;
        this.clock = clock;
        log.isEnabledForLevel(Level.WARN); // If SLF4J first initialised Level on a full heap, it would never log again.
    }

    /** Logs "what: reason" as a warning, unless it is a repeat. */
    public void warn(String what, @Nullable String reason) {
        try {
            record(what, String.valueOf(reason), null);
        } catch (OutOfMemoryError full) {
            // The caller's recovery matters more than the line.
        }
    }

    /** Logs a failure of our own with its trace, unless it is a repeat. Running out of memory is no bug, and is a warning. */
    public void error(String what, Throwable failure) {
        try {
            if ((failure.getCause() == null ? failure : failure.getCause()) instanceof OutOfMemoryError full) {
                record(what, "the JVM ran out of memory: " + full.getMessage(), null);
            } else {
                record(what, failure.toString(), failure);
            }
        } catch (OutOfMemoryError full) {
            // The caller's recovery matters more than the line.
        }
    }

    /** Logs the repeats and forgets the faults that had none. Returns whether any faults remain. */
    public boolean summarize() {
        return lock.get(() -> {
            long now = clock.getAsLong();
            long seconds = TimeUnit.NANOSECONDS.toSeconds(now - periodStart);
            periodStart = now;
            faults.values().removeIf(repeats -> repeats.count == 0);
            for (Repeats repeats : faults.values()) {
                log.warn("{} ({} more in {} s)", repeats.line, repeats.count, seconds);
                repeats.count = 0;
            }
            if (unlisted > 0) {
                log.warn("{} other faults in {} s were too many to list", unlisted, seconds);
                unlisted = 0;
            }
            return !faults.isEmpty();
        });
    }

    private void record(String what, String reason, @Nullable Throwable failure) {
        Key key = new Key(what, NUMBER.matcher(reason).replaceAll("0"));
        lock.run(() -> {
            // An owner with no timer gets its summary here.
            if (faults.isEmpty() || clock.getAsLong() - periodStart >= PERIOD_NANOS) {
                summarize();
            }
            Repeats repeats = faults.get(key);
            if (repeats != null) {
                repeats.line = what + ": " + reason;
                repeats.count++;
            } else if (faults.size() == MAX_FAULTS) {
                unlisted++;
            } else {
                faults.put(key, new Repeats());
                log.atLevel(failure == null ? Level.WARN : Level.ERROR)
                        .setCause(failure)
                        .log("{}: {}", what, reason);
            }
        });
    }
}
