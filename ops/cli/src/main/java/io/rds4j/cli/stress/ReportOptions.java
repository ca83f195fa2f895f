package io.rds4j.cli.stress;

/**
 * The extra output that each side chooses for itself, since the options block has no field for it.
 *
 * @param outlierMicros round trips of this length or more are printed
 */
public record ReportOptions(boolean cpu, boolean histogram, long outlierMicros) {
    public static final long NO_OUTLIERS = Long.MAX_VALUE;
}
