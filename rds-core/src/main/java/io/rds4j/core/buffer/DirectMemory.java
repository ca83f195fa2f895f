package io.rds4j.core.buffer;

import io.rds4j.core.concurrent.Threads;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The JVM's direct memory, which all nodes, clients and servers share with each other and with the application.
 * Thread-safe.
 */
public final class DirectMemory {
    private static final long MOST_HEADROOM_BYTES = 64 << 20;
    private static final long LEAST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long MOST_PAUSE_NANOS = TimeUnit.MINUTES.toNanos(5);

    private static final DirectMeter METER = DirectMeter.ofThisJvm();

    /** What is above this is left to the application, and to the JDK's temporary buffers for I/O on the heap. */
    private static final long CEILING = limit() - Math.min(limit() / 4, MOST_HEADROOM_BYTES);

    // Guarded by the class's monitor, which is never held while waiting.
    private static long pauseNanos = LEAST_PAUSE_NANOS;
    private static long nextCollectionAt = System.nanoTime();

    /** Whether the JVM has refused an allocation since the last collection, whatever the meter says. */
    private static volatile boolean refused;

    private DirectMemory() {}

    /** Returns {@code -XX:MaxDirectMemorySize}, which is the size of the largest heap unless it is set. */
    public static long limit() {
        return METER.limit();
    }

    /** Returns a default limit: the usual value, or one part of the direct memory or of the heap if that is less. */
    public static long defaultLimit(long usualBytes, int parts) {
        return Math.min(usualBytes, Math.min(limit(), Runtime.getRuntime().maxMemory()) / parts);
    }

    /** Returns how much {@link #tryAllocate} would give now. Buffers that are garbage count as used until collected. */
    public static long available() {
        return refused ? 0 : Math.max(0, CEILING - METER.used());
    }

    /**
     * Allocates a buffer if that leaves the application its headroom. It does not wait for the collector, so it may be
     * called under locks.
     *
     * @return null if there is no room now. Nothing signals when there is, so try again after a pause.
     */
    public static @Nullable ByteBuffer tryAllocate(int bytes) {
        return tryAllocate(bytes, CEILING);
    }

    /** Allocates as {@link #tryAllocate} does, but from the headroom if need be. It is for a few small buffers. */
    public static @Nullable ByteBuffer tryAllocateUrgently(int bytes) {
        return tryAllocate(bytes, limit());
    }

    private static @Nullable ByteBuffer tryAllocate(int bytes, long ceiling) {
        if (!refused && METER.used() + bytes <= ceiling) {
            try {
                return METER.allocate(bytes);
            } catch (OutOfMemoryError full) {
                refused = true;
            }
        }
        requestCollection();
        return null;
    }

    /**
     * Allocates a buffer that the caller cannot do without, from the headroom if need be. When memory is short the JDK
     * collects and waits for up to half a second.
     *
     * @throws IOException if there is still no room, so that one call or connection fails and not the thread
     */
    public static ByteBuffer allocate(int bytes) throws IOException {
        if (bytes > available()) {
            ChunkPool.reclaimNow();
        }
        try {
            return METER.allocate(bytes);
        } catch (OutOfMemoryError full) {
            throw new IOException(
                    "no room for " + bytes + " bytes in the JVM's " + limit()
                            + " bytes of direct memory; raise -XX:MaxDirectMemorySize",
                    full);
        }
    }

    /**
     * Starts a collection in the background, as the JDK does before it refuses a buffer: nothing else frees direct
     * memory. The pauses between collections double for as long as a shortage lasts.
     */
    public static synchronized void requestCollection() {
        long now = System.nanoTime();
        long late = now - nextCollectionAt;
        if (late < 0) {
            return;
        }
        boolean lasting = late < Math.max(pauseNanos, 10 * LEAST_PAUSE_NANOS);
        pauseNanos = lasting ? Math.min(MOST_PAUSE_NANOS, 2 * pauseNanos) : LEAST_PAUSE_NANOS;
        nextCollectionAt = now + pauseNanos;
        try {
            Threads.daemon("rds4j-collect", DirectMemory::collect).start();
        } catch (OutOfMemoryError full) {
            refused = false; // A full heap is being collected anyway.
        }
    }

    /** Says that buffers have become garbage, so that the next shortage is worth a collection at once. */
    public static synchronized void onDiscarded() {
        pauseNanos = LEAST_PAUSE_NANOS;
        nextCollectionAt = System.nanoTime();
    }

    private static void collect() {
        System.gc();
        refused = false;
    }
}
