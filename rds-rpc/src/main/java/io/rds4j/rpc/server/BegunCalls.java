package io.rds4j.rpc.server;

import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.message.LastWords;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The calls of one connection whose handlers have begun, and that have not been answered. Thread-safe. */
public final class BegunCalls {
    private final Set<Integer> xids = new HashSet<>();
    private final int credits;
    private boolean sealed;

    public BegunCalls(int credits) {
        this.credits = credits;
    }

    synchronized boolean tryAdd(Integer xid) {
        if (!sealed) {
            xids.add(xid);
        }
        return !sealed;
    }

    synchronized void remove(Integer xid) {
        xids.remove(xid);
    }

    /** Lets no more calls begin, and returns the connection's {@link LastWords}, after a transport header. */
    public synchronized ByteBuffer seal() {
        sealed = true;
        return frame(LastWords.of(xids));
    }

    /** Returns the message that turns a call away, or null if the last words have covered it. */
    synchronized @Nullable ByteBuffer turnAway(int xid) {
        return sealed ? null : frame(LastWords.turningAway(xid));
    }

    private ByteBuffer frame(ByteBuffer words) {
        ByteBuffer message = ByteBuffer.allocate(TransportHeader.MIN_BYTES + words.remaining());
        TransportHeader.message(0, credits, TransportHeader.Kind.MSG, List.of(), List.of(), null)
                .write(message);
        return message.put(words).flip();
    }
}
