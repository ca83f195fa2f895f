package io.rds4j.cli;

import io.rds4j.Counter;
import io.rds4j.IncomingMessage;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;

/**
 * Ends an echo service. Clients have been told that what is queued was delivered, so they are stopped first: the
 * smallest limit makes the port congested, and it stays so because the newest datagram is echoed from a peek.
 */
final class EchoDrain {
    /** For the datagrams that were on their way when the port became congested. */
    private static final Duration QUIET = Duration.ofMillis(200);

    private final RdsNode node;
    private final RdsSocket socket;
    private final EchoService service;
    private final ByteBuffer buffer = ByteBuffer.allocate(RdsSocket.MAX_DATAGRAM_BYTES);
    private final IncomingMessage peek = new IncomingMessage(buffer).peek(true).timeout(Duration.ZERO);

    /** The datagrams that the service has been given, with the one that is still in the queue. */
    private long handled;

    /** The last count of those received, which is too slow to take for each one. */
    private long known;

    private boolean holding;

    /** The socket must be the node's only one. */
    EchoDrain(RdsNode node, RdsSocket socket, EchoService service) {
        this.node = node;
        this.socket = socket;
        this.service = service;
        handled = service.taken();
    }

    /** Echoes all that was accepted, closes the socket, and returns the number of echoes that it gave up. */
    long run(Duration linger) throws RdsException, InterruptedException {
        long lostBefore = service.dropped() + socket.sendSummary().failed();
        socket.setReceiveLimit(1);
        long startNanos = System.nanoTime();
        long heardNanos = startNanos;
        for (long now = startNanos; now - startNanos < linger.toNanos(); now = System.nanoTime()) {
            long before = handled;
            boolean worked = step();
            service.retryIfDue();
            if (handled > before) {
                heardNanos = now;
            } else if (service.isIdle() && handled == received() && now - heardNanos >= QUIET.toNanos()) {
                break;
            }
            if (!worked) {
                Thread.sleep(1); // A selector is no use while a datagram stays in the queue.
            }
        }
        socket.close(Duration.ZERO);
        long lost = service.dropped() + socket.sendSummary().failed() - lostBefore;
        return lost + service.backlogCount() + received() - handled;
    }

    private boolean step() throws RdsException {
        if (holding && known <= handled) {
            known = received();
        }
        if (holding && known > handled) {
            holding = socket.tryReceive(buffer.clear()) == null;
        }
        buffer.clear();
        if (!socket.recvmsg(peek)) {
            return false;
        }
        if (peek.isNotification()) {
            return service.takeOne();
        }
        if (holding) {
            return false;
        }
        holding = true;
        handled++;
        service.onDatagram(peek.source(), Arrays.copyOf(buffer.array(), peek.length()));
        return true;
    }

    private long received() {
        return node.statistics().get(Counter.DATAGRAMS_RECEIVED);
    }
}
