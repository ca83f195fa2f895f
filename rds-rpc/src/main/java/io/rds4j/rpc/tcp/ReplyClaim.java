package io.rds4j.rpc.tcp;

import io.rds4j.rpc.client.CallTable;
import java.util.concurrent.TimeUnit;

/** The heap that a client's connection has taken for the long reply that it is reading. The loop's lock guards it. */
final class ReplyClaim {
    /** A record is held as it grows, and then beside its result. */
    private static final int COPIES = 2;

    private static final int UNCOUNTED_BYTES = 128 << 10;

    /** What holds the memory may be a server that has stalled in a reply, so the wait has an end. */
    private static final long MAX_WAIT_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final CallTable calls;
    private int bytes;
    private boolean waiting;
    private long waitingSince;

    ReplyClaim(CallTable calls) {
        this.calls = calls;
    }

    /** Returns whether a reply of up to this length may be read now. */
    boolean tryTake(int length) {
        if (bytes > 0 || length <= UNCOUNTED_BYTES) {
            return true;
        }
        int wanted = (int) Math.min(Integer.MAX_VALUE, (long) COPIES * length);
        if (!calls.results.tryTake(0, wanted)) {
            waitingSince = waiting ? waitingSince : calls.now();
            waiting = true;
            if (calls.now() - waitingSince < MAX_WAIT_NANOS) {
                return false;
            }
            calls.results.take(wanted);
        }
        waiting = false;
        bytes = wanted;
        return true;
    }

    void release() {
        if (bytes > 0) {
            calls.results.release(bytes);
            bytes = 0;
        }
    }
}
