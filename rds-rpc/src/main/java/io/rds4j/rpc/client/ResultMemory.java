package io.rds4j.rpc.client;

import io.rds4j.core.buffer.FairShare;
import io.rds4j.rpc.support.MemoryLimits;
import java.util.concurrent.atomic.AtomicLong;

/** The heap that long replies hold, from their arrival or the start of their fetch until they have been decoded. Thread-safe. */
public final class ResultMemory {
    /** Shorter replies count only as their calls do. */
    static final int UNCOUNTED_BYTES = 512;

    private final long limitBytes;
    private final AtomicLong heldBytes = new AtomicLong();

    /** The part that only waits to be decoded, and so for no peer. */
    private final AtomicLong arrivedBytes = new AtomicLong();

    ResultMemory(int maxMessageBytes) {
        limitBytes = MemoryLimits.forFetching(maxMessageBytes);
    }

    /**
     * Takes memory to fetch a reply into, unless that would be more than its server's share. The only reply may exceed the limit. Needs
     * the client's lock.
     */
    public boolean tryTake(long heldForServer, int bytes) {
        long held = heldBytes.get();
        if (held > 0 && !FairShare.allows(heldForServer, bytes, limitBytes - held)) {
            return false;
        }
        heldBytes.addAndGet(bytes);
        return true;
    }

    /** Takes memory whatever the limit. */
    public void take(int bytes) {
        heldBytes.addAndGet(bytes);
    }

    public void release(int bytes) {
        heldBytes.addAndGet(-bytes);
    }

    /** Counts a reply that has arrived, or with a negative count, one that has been decoded. */
    void countArrived(int bytes) {
        heldBytes.addAndGet(bytes);
        arrivedBytes.addAndGet(bytes);
    }

    /** Returns whether replies come faster than they are decoded, so that no more should be asked for. */
    boolean isBacklogged() {
        return arrivedBytes.get() > limitBytes / 2;
    }
}
