package io.rds4j.core.concurrent;

import java.lang.ref.SoftReference;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Tells whether the heap has room for a step of work. A step that runs out of heap halfway can leave its state broken,
 * so a step should begin only while a reserve exists. The reserve is softly reachable: the collector frees it before it
 * throws {@link OutOfMemoryError}, which lets the steps that are running finish. Thread-safe, and no method throws.
 */
public final class Heap {
    /** How long to wait before asking again, or before repeating a step that ran out of heap. */
    public static final long RETRY_NANOS = 20_000_000;

    private static final Runtime RUNTIME = Runtime.getRuntime();

    /** Just under one G1 region, since G1 needs a whole free region to allocate anything. */
    private static final int RESERVE_BYTES =
            (int) Math.max(1 << 20, Math.min(32 << 20, 2 * Long.highestOneBit(RUNTIME.maxMemory() / 2048 - 1))) - 64;

    /** Failing to renew the reserve costs full collections, so in a lasting shortage attempts take at most a fifth of the time. */
    private static final int PAUSE_PER_ATTEMPT = 4;

    /**
     * The first pause of a shortage is at most this, and each later one at most twice the last. An attempt also waits out other threads'
     * collections, so its time can say little of what the next will cost.
     */
    private static final long FIRST_PAUSE_NANOS = 50 * RETRY_NANOS;

    private static final AtomicLong nextAttemptAt = new AtomicLong(System.nanoTime());
    private static volatile SoftReference<byte[]> reserve = new SoftReference<>(null);
    private static volatile boolean full;
    private static volatile long usedWhenFull;
    private static volatile long lastPauseNanos;

    static {
        // The JVM may allocate when it first links a call, so make these calls while there is room.
        usedWhenFull = used();
        LockSupport.parkNanos(0);
    }

    private Heap() {}

    /** Returns whether a step may begin. It costs two loads while the heap has room. */
    public static boolean hasRoom() {
        return reserve.get() != null || renewReserve();
    }

    /** Waits briefly for the heap to clear. Hold no lock that an application's thread may need. */
    public static void pause() {
        LockSupport.parkNanos(RETRY_NANOS);
    }

    /** Waits until a step may begin. Hold no lock that an application's thread may need. */
    public static void awaitRoom() {
        while (!hasRoom()) {
            pause();
        }
    }

    private static boolean renewReserve() {
        long start = System.nanoTime();
        if (full && usedWhenFull - used() < 2L * RESERVE_BYTES) {
            long due = nextAttemptAt.get();
            if (start - due < 0 || !nextAttemptAt.compareAndSet(due, start + FIRST_PAUSE_NANOS)) {
                return false;
            }
        }
        try {
            reserve = new SoftReference<>(new byte[RESERVE_BYTES]);
            full = false;
            return true;
        } catch (OutOfMemoryError stillFull) {
            long now = System.nanoTime();
            long most = Math.max(FIRST_PAUSE_NANOS, full ? 2 * lastPauseNanos : 0);
            long pause = Math.min(most, RETRY_NANOS + PAUSE_PER_ATTEMPT * (now - start));
            lastPauseNanos = pause;
            nextAttemptAt.set(now + pause);
            usedWhenFull = used();
            full = true;
            return false;
        }
    }

    private static long used() {
        return RUNTIME.totalMemory() - RUNTIME.freeMemory();
    }
}
