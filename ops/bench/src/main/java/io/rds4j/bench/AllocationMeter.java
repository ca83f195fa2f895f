package io.rds4j.bench;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;

/** Counts the heap bytes that all live threads allocate, leaving out what the counting itself needs. */
final class AllocationMeter {
    private final ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
    private long othersAtStart;
    private long ownAtStart;

    void start() {
        othersAtStart = others();
        ownAtStart = threads.getCurrentThreadAllocatedBytes();
    }

    /** Call it on the thread that called {@link #start}. */
    long stop() {
        long own = threads.getCurrentThreadAllocatedBytes() - ownAtStart;
        return own + Math.max(0, others() - othersAtStart);
    }

    private long others() {
        long total = 0;
        for (long id : threads.getAllThreadIds()) {
            if (id != Thread.currentThread().getId()) {
                total += Math.max(0, threads.getThreadAllocatedBytes(id));
            }
        }
        return total;
    }
}
