package io.rds4j.trials;

import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.stream.Stream;

/** What a JVM holds after a full collection, and the processor time that it has used. */
public record Footprint(long heap, long direct, long threads, long cpuMillis) {
    public static Footprint ofThisJvm() {
        long cpu =
                ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis();
        System.gc();
        long direct = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .filter(pool -> pool.getName().equals("direct"))
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
        long heap = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getCollectionUsage() != null)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
        // Load starts further I/O loops, up to the number of processors.
        long threads = Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !thread.getName().matches("rds4j-io-[1-9].*"))
                .count();
        return new Footprint(heap, direct, threads, cpu);
    }

    public static Footprint parse(String line) {
        long[] numbers =
                Stream.of(line.split(" ", -1)).mapToLong(Long::parseLong).toArray();
        return new Footprint(numbers[0], numbers[1], numbers[2], numbers[3]);
    }

    public long total() {
        return heap + direct;
    }

    @Override
    public String toString() {
        return heap + " " + direct + " " + threads + " " + cpuMillis;
    }
}
