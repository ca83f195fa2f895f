package io.rds4j.core.peer;

import io.rds4j.core.dialect.Dialect;
import io.rds4j.core.wire.Header;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/**
 * A kernel's TCP streams that wait for a lane's link to end, oldest first. Under the control lock.
 *
 * <p>A kernel that remembers several paths opens a stream for each, and nothing on the wire names the path. Each path
 * has its own sequence, so a retransmission on another stream would be delivered twice. So a link is replaced only once
 * all its frames are acked. The kernel redials only its first path, so that path's stream is the one that remains.
 */
final class KernelStreamQueue {
    /** The most paths that a kernel has. */
    static final int MOST = 8;

    private final Lane lane;
    private final ArrayDeque<Waiting> queue = new ArrayDeque<>(0);

    /** A stream that is not being read, with copies of the frames that came in its first read. */
    record Waiting(KernelStreamQueue owner, Handshake handshake, List<ByteBuffer> frames) {
        void keep(ByteBuffer buffer, int at) {
            int size = Header.frameBytes(buffer, at);
            frames.add(ByteBuffer.allocate(size).put(0, buffer, at, size));
        }
    }

    KernelStreamQueue(Lane lane) {
        this.lane = lane;
    }

    /** Returns whether a new stream must wait. First drains the link, which may turn out to have ended. */
    boolean mustWait() {
        lane.withLink(Dialect::readBeforeDropping);
        if (queue.size() == MOST) {
            endLink();
        }
        return KernelPeer.hasStream(lane);
    }

    Waiting add(Handshake handshake) {
        Waiting waiting = new Waiting(this, handshake, new ArrayList<>());
        queue.add(waiting);
        requestHandover();
        return waiting;
    }

    void remove(Handshake handshake) {
        queue.removeIf(waiting -> waiting.handshake().equals(handshake));
    }

    /** Ends the link without waiting for its acks. The oldest stream takes its place. */
    void endLink() {
        if (KernelPeer.hasStream(lane)) {
            lane.dropLink("another stream took its place");
        }
    }

    void onLinkFailed() {
        while (!lane.isUp() && !queue.isEmpty()) {
            Waiting next = queue.remove();
            next.handshake().onWaitOver();
            KernelPeer.takeOver(next.handshake(), next.frames());
        }
        requestHandover();
    }

    private void requestHandover() {
        if (!queue.isEmpty() && KernelPeer.hasStream(lane)) {
            lane.withLink(Dialect::giveWay);
        }
    }
}
