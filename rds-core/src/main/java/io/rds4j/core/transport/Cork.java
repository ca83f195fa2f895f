package io.rds4j.core.transport;

import io.rds4j.core.concurrent.BriefLock;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Holds back the writes of a sender that knows it has more to send, so that each link gets one write and no thread is woken. The
 * datagrams are queued all the same, and may leave earlier with others. Thread-safe, and it works on a full heap.
 */
public final class Cork {
    private static final int MAX_WRITES = 64;

    private final BriefLock lock = BriefLock.innermost();
    private final ArrayDeque<Runnable> writes = new ArrayDeque<>(MAX_WRITES);

    public Cork() {}

    /** Keeps a link's write for {@link #uncork}, or returns false if it has too many. */
    public boolean tryHold(Runnable write) {
        lock.lock();
        try {
            return write.equals(writes.peekLast()) || (writes.size() < MAX_WRITES && writes.add(write));
        } finally {
            lock.unlock();
        }
    }

    /** Makes the writes, which do not block. */
    public void uncork() {
        for (Runnable write; (write = poll()) != null; ) {
            write.run();
        }
    }

    private @Nullable Runnable poll() {
        lock.lock();
        try {
            return writes.poll();
        } finally {
            lock.unlock();
        }
    }
}
