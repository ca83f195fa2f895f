package io.rds4j.cli.console;

import java.util.Locale;

/** Counts the bytes of a transfer, for another thread to describe. */
public final class TransferGauge {
    private static final int BAR_CHARS = 20;

    private final long startNanos = System.nanoTime();
    private volatile long bytes;
    private volatile long size;

    /** A size of 0 means unknown. */
    public void set(long done, long whole) {
        size = whole;
        bytes = done;
    }

    public String describe() {
        return describe(bytes, size);
    }

    /** Describes bytes that are counted elsewhere. */
    public String describe(long done, long whole) {
        String rate =
                String.format(Locale.ROOT, ", %,.1f MB/s", done * 1e3 / Math.max(1, System.nanoTime() - startNanos));
        return whole > 0 ? bar(done, whole) + " of " + megabytes(whole) + rate : megabytes(done) + rate;
    }

    public static String bar(long done, long whole) {
        int percent = done >= whole ? 100 : (int) Math.min(99, 100.0 * done / whole);
        int filled = percent * BAR_CHARS / 100;
        return String.format(Locale.ROOT, "[%s%s] %3d%%", "#".repeat(filled), ".".repeat(BAR_CHARS - filled), percent);
    }

    public static String megabytes(long count) {
        return String.format(Locale.ROOT, "%,.1f MB", count / 1e6);
    }
}
