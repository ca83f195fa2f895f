package io.rds4j.samples.relay;

import io.rds4j.Counter;
import io.rds4j.IncomingMessage;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The port that a relay reads. Senders are told that what is in its queue was delivered, so closing it keeps that. */
public final class Intake {
    private static final int QUIET_MILLIS = 200;
    private static final int MAX_QUIET_WAITS = 10;

    private final RdsNode node;
    private final RdsSocket socket;
    private long taken;
    private long takenElsewhere;
    private long lost;

    /** Reads a socket of a node that only the relay uses. */
    public Intake(RdsNode node, RdsSocket socket) {
        this.node = node;
        this.socket = socket;
        socket.setReceiveTimeout(Relay.TICK);
    }

    /** Returns how many datagrams were accepted, not counting those still in the port's queue. */
    public long received() {
        return taken + lost;
    }

    /** Returns how many of them arrived in the instant of closing, and went to no target. */
    public long lost() {
        return lost;
    }

    /** Returns the next payload, or null after a short wait. */
    byte @Nullable [] take() throws RdsException {
        try {
            byte[] payload = socket.receive().bytes();
            taken++;
            return payload;
        } catch (RdsTimeoutException idle) {
            return null;
        }
    }

    /** Notes datagrams that other sockets took, since a node counts for all its ports together. */
    void discount(RdsNode at, long count) {
        takenElsewhere += at.equals(node) ? count : 0;
    }

    /**
     * Returns what was still queued. The least limit stops the senders while anything is unread, so the last datagram is
     * peeked and never taken.
     */
    List<byte[]> close() throws RdsException, InterruptedException {
        socket.setReceiveLimit(1);
        long unread = -1;
        for (int waits = 0; waits < MAX_QUIET_WAITS && unread != unread(); waits++) {
            unread = unread();
            Thread.sleep(QUIET_MILLIS);
        }
        List<byte[]> rest = new ArrayList<>();
        ByteBuffer buffer = ByteBuffer.allocate(RdsSocket.MAX_DATAGRAM_BYTES);
        IncomingMessage message = new IncomingMessage(buffer).timeout(Duration.ZERO);
        int peeked = 0;
        while (peeked == 0 && socket.recvmsg(message.peek(unread() <= 1))) {
            rest.add(Arrays.copyOf(buffer.array(), message.length()));
            buffer.clear();
            taken++;
            peeked = message.isPeek() ? 1 : 0;
        }
        socket.close();
        lost = node.statistics().get(Counter.DROPPED_UNREAD) - peeked;
        return rest;
    }

    private long unread() {
        return node.statistics().get(Counter.DATAGRAMS_RECEIVED) - taken - takenElsewhere;
    }
}
