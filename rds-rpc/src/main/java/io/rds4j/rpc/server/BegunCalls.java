package io.rds4j.rpc.server;

import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.message.LastWords;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The calls of one connection whose handlers have begun, and that have not been answered. Thread-safe. */
public final class BegunCalls {
    private final Set<Integer> xids = new HashSet<>();
    private boolean sealed;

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
    public synchronized ByteBuffer seal(int credits) {
        sealed = true;
        ByteBuffer words = LastWords.of(xids);
        ByteBuffer message = ByteBuffer.allocate(TransportHeader.MIN_BYTES + words.remaining());
        TransportHeader.message(0, credits, TransportHeader.Kind.MSG, List.of(), List.of(), null)
                .write(message);
        return message.put(words).flip();
    }
}
