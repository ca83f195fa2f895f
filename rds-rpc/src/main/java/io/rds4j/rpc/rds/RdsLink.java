package io.rds4j.rpc.rds;

import io.rds4j.Delivery;
import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.SendStatus;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.client.CallQueue;
import io.rds4j.rpc.client.ClientCall;
import io.rds4j.rpc.client.ServerLink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends calls to one server, and finds out which will get no reply. A receipt costs time, so only calls to a server that
 * is not answering ask for one. For any slow call, the link sends {@linkplain Notice#PROBE probes}.
 *
 * <p>When the server's address passes to another node, a call in flight may be at either node. It is lost only if the new
 * holder does not know it, and the old holder does not know it either or is down.
 */
final class RdsLink implements ServerLink {
    private static final Logger LOG = LoggerFactory.getLogger(RdsLink.class);
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final int MAX_TICKS_BETWEEN_PROBES = 20;

    /** The probing state of a call that a tick has found in flight. */
    private static final class Watch {
        int ticks;
        int nextProbe = 1;

        /** While a peer is down its probes stay queued, so there is only one at a time. */
        boolean probing;

        /** The earlier holder that probes go to, once the new one has said that it does not know the call. */
        @Nullable
        RdsAddress former;
    }

    final CallQueue queue;
    private final RdsClient client;
    private final Work ticker;
    private final Map<ClientCall<?>, Watch> watches = new HashMap<>();

    /** Where replies come from, which differs from the server's address if that is an alias. */
    private RdsAddress source;

    /** Where replies came from before an alias passed to another node, until the old node is found to be down. */
    private @Nullable RdsAddress previous;

    private int ticks;

    /**
     * The number of calls whose receipts have not come. A call that is given up stays in the socket while its server is
     * down. Without a limit, such calls would fill the send buffer that calls to other servers need.
     */
    private int unconfirmed;

    /** Counts the changes of the address's holder. Calls that were sent to an earlier holder do not count as unconfirmed. */
    private int holder;

    private boolean answering;

    RdsLink(RdsClient client, CallQueue queue) {
        this.client = client;
        this.queue = queue;
        source = queue.server();
        ticker = client.calls().newWork(this::tick);
    }

    @Override
    public int window() {
        return DatagramReader.WINDOW;
    }

    @Override
    public boolean countsAbandoned() {
        return false;
    }

    @Override
    public boolean send(ClientCall<?> call) throws IOException {
        ByteBuffer message = client.scratch.clear();
        if (unconfirmed >= DatagramReader.WINDOW
                || !call.writeTo(message, DatagramReader.WINDOW, DatagramReader.INLINE_BYTES)) {
            return false;
        }
        if (!trySend(call, message.flip())) {
            call.withdraw();
            client.onRefused(this);
            return false;
        }
        keepTicking();
        return true;
    }

    private boolean trySend(ClientCall<?> call, ByteBuffer message) throws RdsException {
        if (answering) {
            return client.socket.trySend(message, queue.server()) == SendStatus.QUEUED;
        }
        int xid = call.xid(); // The call may end long before its receipt, which should not keep its buffers.
        int sentTo = holder;
        boolean queued =
                client.receipts.trySend(message, queue.server(), outcome -> onCallReceipt(xid, sentTo, outcome));
        unconfirmed += queued ? 1 : 0;
        return queued;
    }

    private void onCallReceipt(int xid, int sentTo, Delivery outcome) {
        unconfirmed -= sentTo == holder ? 1 : 0;
        ClientCall<?> call = client.calls().find(xid);
        if (call != null && outcome == Delivery.NO_SUCH_PORT) {
            queue.onRefused(call, Reason.UNREACHABLE, "no socket has that port");
        } else if (call != null && outcome == Delivery.EXPIRED) {
            queue.onRefused(call, Reason.UNREACHABLE, "its node could not be reached");
        }
        queue.sendWaiting();
    }

    boolean leadsTo(NodeAddress address) {
        return queue.server().node().equals(address);
    }

    /** Restarts probing, since outstanding probes may wait for the old holder until that peer is forgotten. */
    void onHolderChanged() {
        holder++;
        unconfirmed = 0;
        answering = false;
        watches.values().removeIf(watch -> watch.former == null);
        queue.sendWaiting();
    }

    private void keepTicking() {
        ticker.queueAfter(TICK_NANOS);
    }

    private void tick() {
        if (!queue.sent().isEmpty()) {
            refreshSource();
        }
        if (++ticks % MAX_TICKS_BETWEEN_PROBES == 0) {
            watches.values().stream()
                    .map(watch -> watch.former)
                    .filter(Objects::nonNull)
                    .distinct()
                    .filter(former -> !client.isUp(former.node()))
                    .toList()
                    .forEach(down -> watches.values().removeIf(watch -> down.equals(watch.former)));
        }
        for (ClientCall<?> call : queue.sent()) {
            Watch watch = watches.computeIfAbsent(call, unused -> new Watch());
            if (watch.ticks >= watch.nextProbe && !watch.probing) {
                watch.probing = probe(call.xid(), call.attempt(), watch);
                watch.nextProbe = watch.ticks + Math.min(watch.ticks, MAX_TICKS_BETWEEN_PROBES);
            }
            watch.ticks++;
            keepTicking();
        }
    }

    private boolean probe(int xid, int attempt, Watch watch) {
        try {
            return client.receipts.trySend(
                    Notice.PROBE.about(xid, attempt),
                    Objects.requireNonNullElse(watch.former, queue.server()),
                    outcome -> {
                        watch.probing = false;
                        if (outcome == Delivery.NO_SUCH_PORT) {
                            // Receipts overtake datagrams. A notice to ourselves is read after any reply that the
                            // server sent before it closed.
                            Notice.UNKNOWN.trySend(client.socket, xid, attempt, client.socket.localAddress());
                        }
                    });
        } catch (RdsException closed) {
            return false;
        }
    }

    void onEnded(ClientCall<?> call) {
        answering &= call.hasReply();
        if (!call.hasReply() && queue.sent().contains(call)) {
            cancel(call);
        }
        watches.remove(call);
    }

    /** Sends one notice for each call that was sent, so the notices queue up no more than the calls do. */
    private void cancel(ClientCall<?> call) {
        Notice.CANCELLED.trySend(client.socket, call.xid(), Notice.NO_ATTEMPT, queue.server());
        Watch watch = watches.get(call);
        if (watch != null && watch.former != null) {
            Notice.CANCELLED.trySend(client.socket, call.xid(), Notice.NO_ATTEMPT, watch.former);
        }
    }

    void onDatagram(ClientCall<?> call, RdsAddress from, ByteBuffer datagram) {
        Notice notice = Notice.of(datagram);
        boolean fromServer = isServer(from) || isFormer(call, from);
        if (notice == Notice.UNKNOWN && (fromServer || from.equals(client.socket.localAddress()))) {
            if (Notice.attemptOf(datagram) == call.attempt()) {
                onUnknown(call, from);
            }
        } else if (!fromServer) {
            LOG.debug("A datagram from {} was dropped: its xid is that of a call to {}", from, queue.server());
        } else if (notice == Notice.BUSY) {
            queue.onRefused(call, Reason.BUSY, "the server is at its limit of calls or of memory");
        } else {
            try {
                TransportHeader header = TransportHeader.read(datagram);
                answering = true;
                queue.onReply(this, header, datagram);
            } catch (ChunkException bad) {
                LOG.debug("A datagram from {} was dropped: {}", from, bad.getMessage());
            }
        }
    }

    private void onUnknown(ClientCall<?> call, RdsAddress from) {
        Watch watch = watches.computeIfAbsent(call, unused -> new Watch());
        if (watch.former == null && previous != null && !client.isUp(previous.node())) {
            previous = null;
        }
        if (watch.former == null && previous != null && !from.equals(previous)) {
            watch.former = previous;
        } else if (watch.former == null || !from.equals(source)) {
            answering = false;
            watches.remove(call);
            queue.onLost(call, "the server closed, restarted, was replaced or gave up on it");
        }
    }

    private boolean isFormer(ClientCall<?> call, RdsAddress from) {
        Watch watch = watches.get(call);
        return from.equals(previous) || (watch != null && from.equals(watch.former));
    }

    private boolean isServer(RdsAddress from) {
        if (!from.equals(source)) {
            refreshSource();
        }
        return from.equals(source);
    }

    private void refreshSource() {
        RdsAddress now = client.socket.sourceOf(queue.server());
        if (!now.equals(source)) {
            previous = source.equals(queue.server()) ? previous : source;
            previous = now.equals(previous) ? null : previous;
            source = now;
        }
    }

    @Override
    public void close() {
        queue.sent().forEach(this::cancel);
        client.onClosed(this);
    }
}
