package io.rds4j.cli.stress;

import com.sun.management.OperatingSystemMXBean;
import io.rds4j.Counter;
import io.rds4j.cli.stress.wire.Field;
import io.rds4j.cli.stress.wire.Options;
import io.rds4j.cli.stress.wire.StressHeader;
import io.rds4j.spi.CounterNames;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/** Counts what a side does, and prints it. The caller passes in times from {@link System#nanoTime}. */
final class StressReport {
    static final String HEADING = "tsks   tx/s   rx/s  tx+rx K/s    mbi K/s    mbo K/s tx us/c   rtt us cpu %";

    /** Since the last row. */
    final Tally tally = new Tally();

    private final Options options;
    private final ReportOptions extras;
    private final Console console;
    private final Supplier<ToLongFunction<Counter>> statistics;
    private final DoubleSupplier cpuLoad;
    private final Tally total = new Tally();
    private final KeyMeter keys = new KeyMeter();

    /** Bucket i counts round trips of under 2^i microseconds that no lower bucket has. */
    private final long[] histogram = new long[Long.SIZE];

    private ToLongFunction<Counter> counted;
    private boolean measuring;
    private long startNanos;
    private long rowNanos;
    private double busyNanos;
    private long cpuNanos;

    StressReport(Options options, ReportOptions extras, Console console, Supplier<ToLongFunction<Counter>> statistics) {
        this.options = options;
        this.extras = extras;
        this.console = console;
        this.statistics = statistics;
        counted = statistics.get();
        cpuLoad =
                extras.cpu() ? ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class)::getCpuLoad : () -> -1;
    }

    void printParameters() throws IOException {
        if (options.has(Field.SHOW_PARAMS)) {
            console.print("Options:");
            for (Field field : Field.values()) {
                boolean address = field == Field.ACTIVE_ADDRESS || field == Field.PASSIVE_ADDRESS;
                if (!field.flag.isEmpty()) {
                    Object value = address ? StressHeader.dotted(options.get(field)) : options.unsigned(field);
                    console.print(format("  %-18s %s", field.label, value));
                }
            }
        }
    }

    void trace(String verb, ByteBuffer message) {
        if (options.has(Field.TRACE)) {
            console.note(verb + " " + StressHeader.describe(message));
        }
    }

    void onRegion(long cookie, long nowNanos) {
        if (options.has(Field.KEY_METER)) {
            keys.onIssued(cookie, nowNanos);
        }
    }

    void onAck(ByteBuffer ack, long roundTripNanos) throws IOException {
        tally.acksReceived++;
        tally.roundTripNanos += (double) roundTripNanos;
        if (measuring) {
            long micros = roundTripNanos / 1000;
            histogram[Long.SIZE - Long.numberOfLeadingZeros(micros)]++;
            if (micros >= extras.outlierMicros()) {
                console.print("outlier: " + micros + " us for " + StressHeader.describe(ack));
            }
        }
    }

    boolean isMeasuring() {
        return measuring;
    }

    /** Forgets the warm-up. */
    void start(long nowNanos) throws IOException {
        tally.moveTo(new Tally());
        startNanos = rowNanos = nowNanos;
        measuring = true;
        counted = statistics.get();
        sampleCpu(0);
        console.print(HEADING);
        if (options.has(Field.SHOW_PERFDATA)) {
            StringJoiner names = new StringJoiner(",", "::", "");
            for (Counter counter : Counter.values()) {
                names.add(CounterNames.of(counter));
            }
            console.print(names.toString());
        }
    }

    void row(long nowNanos) throws IOException {
        double cpu = sampleCpu(nowNanos - rowNanos);
        if (!options.has(Field.SUMMARY_ONLY)) {
            console.print(columns(tally, nowNanos - rowNanos, cpu));
            printCounters();
        }
        tally.moveTo(total);
        rowNanos = nowNanos;
    }

    /** Prints the whole run, with whatever came after the last row. */
    void finish(long nowNanos) throws IOException {
        if (!measuring) {
            console.note("the run ended before measuring began");
            return;
        }
        measuring = false;
        sampleCpu(nowNanos - rowNanos);
        tally.moveTo(total);
        if (!options.has(Field.SUMMARY_ONLY)) {
            console.print("-".repeat(45));
        }
        console.print(
                columns(total, nowNanos - startNanos, cpuNanos == 0 ? -1 : 100 * busyNanos / cpuNanos) + "  (average)");
        if (options.has(Field.SUMMARY_ONLY)) {
            printCounters();
        }
        if (extras.histogram()) {
            printHistogram();
        }
        if (options.has(Field.KEY_METER)) {
            console.print(keys.summary());
        }
    }

    /** Returns the percentage since the last sample, or -1. */
    private double sampleCpu(long nanos) {
        double load = cpuLoad.getAsDouble();
        if (load < 0 || Double.isNaN(load)) {
            return -1;
        }
        busyNanos += load * nanos;
        cpuNanos += nanos;
        return 100 * load;
    }

    private String columns(Tally counts, long nanos, double cpu) {
        double perSecond = 1e9 / Math.max(1, nanos);
        return format(
                "%4d %6d %6d %10.2f %10.2f %10.2f %7.2f %8.2f %5.2f",
                options.get(Field.TASKS),
                Math.round(counts.requestsSent * perSecond),
                Math.round(counts.requestsReceived * perSecond),
                counts.messageBytes * perSecond / 1024,
                counts.rdmaBytesIn * perSecond / 1024,
                counts.rdmaBytesOut * perSecond / 1024,
                counts.sendNanos / 1e3 / Math.max(1, counts.requestsSent),
                counts.roundTripNanos / 1e3 / Math.max(1, counts.acksReceived),
                cpu);
    }

    private void printCounters() throws IOException {
        if (options.has(Field.SHOW_PERFDATA)) {
            ToLongFunction<Counter> now = statistics.get();
            StringJoiner growth = new StringJoiner(",", "::", "");
            for (Counter counter : Counter.values()) {
                growth.add(Long.toString(now.applyAsLong(counter) - counted.applyAsLong(counter)));
            }
            counted = now;
            console.print(growth.toString());
        }
    }

    private void printHistogram() throws IOException {
        console.print(format("%10s %10s %12s", "rtt us >=", "rtt us <", "count"));
        for (int i = 0; i < histogram.length; i++) {
            if (histogram[i] > 0) {
                console.print(format("%10d %10d %12d", (1L << i) / 2, 1L << i, histogram[i]));
            }
        }
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is in a library that we do not depend on.
    private static String format(String format, Object... values) {
        return String.format(Locale.ROOT, format, values);
    }
}
