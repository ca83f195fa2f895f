package io.rds4j.core.receive;

import io.rds4j.Counter;
import io.rds4j.DatagramTooLargeException;
import io.rds4j.RdsAddress;
import io.rds4j.RdsSocket;
import io.rds4j.core.flow.Counters;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deals with a datagram that is longer than its reader's buffer. A reader with room for 1 MiB may think that enough for
 * any, so it must neither retry for ever nor lose bytes unawares. Under the inbox's read lock.
 */
public final class ShortBuffers {
    private static final Logger LOG = LoggerFactory.getLogger(ShortBuffers.class);

    /** A reader that asks on a new thread each time is taken to be retrying after this many. */
    private static final int MOST_THREADS = 1024;

    private final Inbox inbox;
    private final Counters counters;

    /** The room that each thread offered for the datagram at {@link #refusedAt}. */
    private final Map<Thread, Integer> refused = new HashMap<>(0);

    private long refusedAt;
    private boolean warned;

    public ShortBuffers(Inbox inbox, Counters counters) {
        this.inbox = inbox;
        this.counters = counters;
    }

    /** Returns the failure of a receive with too little room for the oldest datagram, which it may discard. */
    public DatagramTooLargeException refuse(int room) {
        int length = inbox.oldest.length();
        String problem = "the next datagram has " + length + " bytes and the buffer has room for " + room;
        if (room < RdsSocket.MAX_DATAGRAM_BYTES) {
            return new DatagramTooLargeException(problem);
        }
        problem += "; RdsSocket.MAX_RECEIVE_BYTES fits any";
        if (!isRetry(room)) {
            return new DatagramTooLargeException(problem + ", and another try with no more room discards this one");
        }
        RdsAddress source = inbox.oldest.source();
        inbox.remove();
        refused.clear();
        onLost(source, length, room);
        return new DatagramTooLargeException(problem + ", and this one is now discarded");
    }

    /** Takes note of a datagram that has left the queue and did not fit. */
    public void onLost(RdsAddress source, int length, int room) {
        counters.increment(Counter.DROPPED_TRUNCATED);
        if (room >= RdsSocket.MAX_DATAGRAM_BYTES && !warned) {
            warned = true;
            LOG.warn(
                    "A datagram of {} bytes from {} was lost or cut short, since the buffer had room for {}. Receive into"
                            + " RdsSocket.MAX_RECEIVE_BYTES. This socket's further losses are only counted.",
                    length,
                    source,
                    room);
        }
    }

    private boolean isRetry(int room) {
        if (refusedAt != inbox.departures()) {
            refusedAt = inbox.departures();
            refused.clear();
        }
        Integer before = refused.put(Thread.currentThread(), room);
        return (before != null && room <= before) || refused.size() > MOST_THREADS;
    }
}
