package io.rds4j.rpc.rds;

import io.rds4j.ControlMessage;
import io.rds4j.Delivery;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.SendStatus;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.client.Call;
import io.rds4j.rpc.client.Lane;
import io.rds4j.rpc.client.Link;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends calls to one server, and finds out which will get no reply. A receipt costs time, so only calls to a server that has
 * not answered ask for one. Any call that is slow is {@linkplain Notice#PROBE probed} for.
 */
final class RdsLink implements Link {
    private static final Logger LOG = LoggerFactory.getLogger(RdsLink.class);
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final int MOST_TICKS_BETWEEN_PROBES = 20;

    /** Marks a receipt's token as a probe's. The low word is the xid. */
    private static final long PROBE = 1L << Integer.SIZE;

    /** A call that a tick has found in flight. */
    private static final class Watch {
        int ticks;
        int nextProbe = 1;

        /** While a peer is down its probes stay queued, so there is only one at a time. */
        boolean probing;
    }

    private final RdsClient client;
    private final Lane lane;
    private final Map<Call<?>, Watch> watches = new HashMap<>();

    /** Where replies come from, which differs from the server's address if that is an alias. */
    private RdsAddress source;

    private boolean answering;
    private boolean ticking;

    RdsLink(RdsClient client, Lane lane) {
        this.client = client;
        this.lane = lane;
        source = lane.server();
    }

    @Override
    public int window() {
        return Datagrams.WINDOW;
    }

    @Override
    public boolean countsAbandoned() {
        return false;
    }

    @Override
    public boolean send(Call<?> call) throws IOException {
        ByteBuffer message = client.scratch.clear();
        if (!call.writeTo(message, Datagrams.WINDOW, Datagrams.INLINE_BYTES)) {
            return false;
        }
        SendStatus status = answering
                ? client.socket.trySend(message.flip(), lane.server())
                : sendWithReceipt(message.flip(), Integer.toUnsignedLong(call.xid()));
        if (status != SendStatus.QUEUED) {
            call.withdraw();
            return false;
        }
        keepTicking();
        return true;
    }

    private SendStatus sendWithReceipt(ByteBuffer message, long token) throws RdsException {
        return client.socket.sendmsg(new OutgoingMessage(message)
                .to(lane.server())
                .timeout(Duration.ZERO)
                .with(new ControlMessage.ReceiptRequest(token)));
    }

    private void keepTicking() {
        if (!ticking) {
            ticking = true;
            client.calls().after(TICK_NANOS, this::tick);
        }
    }

    private void tick() {
        ticking = false;
        for (Call<?> call : lane.sent()) {
            Watch watch = watches.computeIfAbsent(call, unused -> new Watch());
            if (watch.ticks >= watch.nextProbe && !watch.probing) {
                watch.probing = probe(call);
                watch.nextProbe = watch.ticks + Math.min(watch.ticks, MOST_TICKS_BETWEEN_PROBES);
            }
            watch.ticks++;
            keepTicking();
        }
    }

    private boolean probe(Call<?> call) {
        try {
            long token = PROBE | Integer.toUnsignedLong(call.xid());
            return sendWithReceipt(Notice.PROBE.about(call.xid()), token) == SendStatus.QUEUED;
        } catch (RdsException closed) {
            return false;
        }
    }

    void forget(Call<?> call) {
        watches.remove(call);
    }

    void onReceipt(Call<?> call, ControlMessage.Receipt receipt) {
        boolean noSuchPort = receipt.outcome() == Delivery.NO_SUCH_PORT;
        if ((receipt.token() & PROBE) != 0) {
            watches.computeIfAbsent(call, unused -> new Watch()).probing = false;
            if (noSuchPort) {
                // Receipts overtake datagrams. This goes behind a reply that the server sent before it closed.
                Notice.UNKNOWN.trySend(client.socket, call.xid(), client.socket.localAddress());
            }
        } else if (noSuchPort) {
            lane.onRefused(call, Reason.UNREACHABLE, "no socket has that port");
        } else if (receipt.outcome() == Delivery.EXPIRED) {
            lane.onRefused(call, Reason.UNREACHABLE, "its node could not be reached");
        }
    }

    void onDatagram(Call<?> call, RdsAddress from, ByteBuffer datagram) {
        Notice notice = Notice.of(datagram);
        if (notice == Notice.UNKNOWN && (isServer(from) || from.equals(client.socket.localAddress()))) {
            answering = false;
            forget(call);
            lane.onLost(call, "the server closed, restarted or gave up on it");
        } else if (!isServer(from)) {
            LOG.debug("A datagram from {} was dropped: its xid is that of a call to {}", from, lane.server());
        } else if (notice == Notice.BUSY) {
            lane.onRefused(call, Reason.BUSY, "the server is at its limit of calls");
        } else {
            try {
                TransportHeader header = TransportHeader.read(datagram);
                answering = true;
                lane.onReply(this, header, datagram);
            } catch (ChunkException bad) {
                LOG.debug("A datagram from {} was dropped: {}", from, bad.getMessage());
            }
        }
    }

    private boolean isServer(RdsAddress from) {
        if (!from.equals(source)) {
            source = client.socket.sourceOf(lane.server());
        }
        return from.equals(source);
    }

    @Override
    public void close() {}
}
