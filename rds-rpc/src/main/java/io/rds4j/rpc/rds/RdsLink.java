package io.rds4j.rpc.rds;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.SendStatus;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.core.transport.SocketServices.Reach;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.client.CallQueue;
import io.rds4j.rpc.client.ClientCall;
import io.rds4j.rpc.client.ServerLink;
import io.rds4j.rpc.support.BorrowedBuffers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends calls to one server, and acts on what it says of them. The client's lock guards it. */
final class RdsLink implements ServerLink {
    private static final Logger LOG = LoggerFactory.getLogger(RdsLink.class);
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    /** The tick while all calls wait for a node that is down. */
    private static final long SLOW_TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** A node that takes no probe for this long counts as stalled. */
    private static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(2);

    final CallQueue queue;
    final Greeter greeter;
    private final RdsClient client;
    private final Prober prober;
    private final ReplyFetcher fetcher;
    private final Work ticker;

    /** As at the last tick or hello. */
    private Reach reach = Reach.LINKING;

    private boolean onRdma = true;

    /** How long calls have been in flight with no sign of the server. */
    private long silentNanos;

    private boolean tickingSlowly;

    RdsLink(RdsClient client, CallQueue queue) {
        this.client = client;
        this.queue = queue;
        greeter = new Greeter(client, queue);
        prober = new Prober(client, queue, () -> silentNanos = 0);
        fetcher = new ReplyFetcher(client, this);
        ticker = client.calls().newWork(this::tick);
    }

    @Override
    public int window() {
        return client.cork != null && queue.bytesInWindow() < DatagramReader.WIDE_WINDOW_BYTES && hasSession()
                ? DatagramReader.WIDE_WINDOW
                : DatagramReader.WINDOW;
    }

    @Override
    public boolean countsAbandoned() {
        return false;
    }

    @Override
    public boolean isBrokenByStaleHandles() {
        return onRdma;
    }

    @Override
    public boolean fetchesReplies() {
        return hasSession();
    }

    private boolean hasSession() {
        ServerSession session = greeter.current();
        return session != null && !session.isPlain();
    }

    @Override
    public boolean send(ClientCall<?> call) throws IOException {
        ticker.queueAfter(TICK_NANOS);
        ServerSession session = greeter.session(client.calls().batch.recently());
        if (session == null) {
            return false;
        }
        SentCall sent = new SentCall(session.token(), client.nextSequence());
        call.transit = sent;
        ByteBuffer message = client.scratch.clear();
        if (!session.isPlain()) {
            boolean crowded = queue.inWindow() > DatagramReader.WINDOW / 2;
            new SessionWire.Prefix(
                            call.attempts(),
                            queue.depth(),
                            crowded,
                            sent.token,
                            sent.sequence,
                            session.toServer(call.deadline()),
                            call.headers())
                    .write(message, call.xid());
        }
        message.limit(message.position() + DatagramReader.INLINE_BYTES);
        if (!call.writeTo(this, message, DatagramReader.WINDOW, DatagramReader.INLINE_BYTES)) {
            return false;
        }
        if (client.services.trySend(message.flip(), queue.server(), client.cork) != SendStatus.QUEUED) {
            call.revoke();
            client.onRefused(this);
            return false;
        }
        return true;
    }

    /** Called when a call that does not wait for a node that is down has begun. */
    void onFailFast() {
        if (tickingSlowly || reach.isDown()) {
            ticker.cancel();
            tick();
        }
    }

    boolean leadsTo(NodeAddress address) {
        return queue.server().node().equals(address);
    }

    void onHolderChanged() {
        greeter.onHolderChanged();
        prober.onHolderChanged();
        queue.sendWaiting();
    }

    private void tick() {
        tickingSlowly = false;
        if (queue.isIdle()) {
            return;
        }
        ticker.queueAfter(TICK_NANOS);
        long now = client.calls().now();
        look();
        if (reach.isDown()) {
            onDown(now);
        }
        boolean inFlight = queue.hasSent();
        silentNanos = inFlight ? silentNanos + TICK_NANOS : 0;
        if (inFlight) {
            prober.tick(reach);
            fetcher.tick();
            if (BorrowedBuffers.hasWaitingReplies()) {
                queue.shedMemory();
            }
        }
        queue.sendWaiting();
        if (reach.isDown() && !inFlight && !queue.hasFailFastCalls()) {
            ticker.cancel();
            tickingSlowly = ticker.queueAfter(SLOW_TICK_NANOS);
        }
    }

    private void look() {
        reach = client.services.reach(queue.server());
        onRdma = reach.isUp() ? reach == Reach.UP_ON_RDMA : onRdma;
    }

    private void onDown(long now) {
        ServerSession session = greeter.current();
        if (session != null) {
            greeter.end(session.token());
            takeBackUnsent();
        }
        queue.expectServer(now);
        // A node that nothing was sent to is not dialled, and may have been back for long. So a hello gets a moment
        // first.
        if (session != null || queue.hasSent() || greeter.silentNanos(now) >= TICK_NANOS) {
            queue.failFast("its node is down", true);
        }
    }

    /** Calls that never left then wait in the client, for whichever server answers next. The unsent ones are the newest. */
    private void takeBackUnsent() {
        List<ClientCall<?>> sent = queue.sent();
        for (int i = sent.size() - 1; i >= 0 && tryVoid(sent.get(i)); i--) {
            queue.onNotRun(sent.get(i));
        }
    }

    private boolean tryVoid(ClientCall<?> call) {
        return client.services.editUnsent(
                queue.server(), datagram -> SessionWire.tryVoid(datagram, call.xid(), call.attempts()));
    }

    /** Sends one notice for each call that has left, so the notices queue up no more than the calls do. */
    @Override
    public boolean giveUp(ClientCall<?> call) {
        if (!(call.transit instanceof SentCall sent)) {
            return true;
        }
        if (sent.fetch != null) {
            abandonFetch(sent);
            return false;
        }
        if (tryVoid(call)) {
            return true;
        }
        RdsAddress holder = Objects.requireNonNullElse(sent.former, prober.source());
        int attempt = onRdma && client.lingering.tryKeep(call, this, holder) ? call.attempts() : Notice.NO_ATTEMPT;
        client.cancel(call.xid(), attempt, queue.server());
        if (sent.former != null) {
            client.cancel(call.xid(), attempt, sent.former);
        }
        return false;
    }

    private static void abandonFetch(SentCall sent) {
        ReplyFetcher.Fetch fetch = sent.fetch;
        sent.fetch = null;
        if (fetch != null) {
            fetch.abandon();
        }
    }

    @Override
    public boolean isStalled() {
        return reach.isDown() || silentNanos >= STALL_NANOS;
    }

    /** A server that returns and cannot fetch a call's chunks turns the call away, and it is sent again. */
    @Override
    public void shedMemory() {
        client.lingering.revokeAll(this);
        takeBackUnsent();
        for (ClientCall<?> call : queue.sent()) {
            if (call.isExposed() && (call.offersRoom() || SentCall.of(call).token == 0)) {
                lose(call, "its server did not answer, and other calls needed its memory");
            } else {
                call.revoke();
            }
        }
    }

    @Override
    public @Nullable String trouble() {
        return reach.isDown()
                ? "its node is down"
                : greeter.current() == null ? "the server has not answered yet" : null;
    }

    /** Handles the answer to a hello. */
    void onGreeted(RdsAddress from, ByteBuffer datagram) {
        if (!prober.isServer(from)) {
            return;
        }
        long now = client.calls().now();
        int mark = SessionWire.markOf(datagram);
        SessionWire.Welcome welcome = mark == SessionWire.WELCOME ? SessionWire.Welcome.read(datagram) : null;
        silentNanos = 0;
        if (Notice.of(datagram) == Notice.CLOSING) {
            greeter.onDeclined();
            onClosing(now);
        } else if (welcome != null || mark == SessionWire.HELLO) {
            greeter.onAnswer(
                    welcome == null
                            ? new ServerSession(0, 0, now)
                            : new ServerSession(welcome.token(), welcome.clock(), now));
            look();
            if (tickingSlowly) {
                tickingSlowly = !ticker.cancel();
            }
            queue.sendWaiting();
        }
    }

    private void onClosing(long when) {
        queue.onServerClosing(when);
        queue.failFast("the server is closing", false);
    }

    void onGoodbye(SessionWire.Goodbye goodbye) {
        ServerSession session = greeter.latest();
        boolean current = session != null && session.token() == goodbye.token();
        greeter.end(goodbye.token());
        List<ClientCall<?>> sent = queue.sent();
        Collections.reverse(sent);
        for (ClientCall<?> call : sent) {
            SentCall attempt = SentCall.of(call);
            if (attempt.token == goodbye.token() && attempt.sequence > goodbye.lastBegun()) {
                queue.onNotRun(call);
            }
        }
        long now = client.calls().now();
        if (session != null && current) {
            onClosing(now + Math.min(0, session.toClient(goodbye.clock()) - now));
        }
        for (ClientCall<?> call : queue.sent()) {
            if (SentCall.of(call).token == goodbye.token()) {
                lose(call, "the server closed before it had finished");
            }
        }
        queue.sendWaiting();
    }

    /** Handles a datagram that has the xid of a call in flight. */
    void onDatagram(ClientCall<?> call, RdsAddress from, ByteBuffer datagram) {
        SentCall sent = SentCall.of(call);
        Notice notice = Notice.of(datagram);
        if (!prober.mayHave(sent, from) && !(notice == Notice.UNKNOWN && from.equals(client.socket.localAddress()))) {
            LOG.debug("A datagram from {} was dropped: its xid is that of a call to {}", from, queue.server());
            return;
        }
        silentNanos = 0;
        if (notice != null) {
            int attempt = Notice.attemptOf(datagram);
            if (attempt == call.attempts() || (notice == Notice.BUSY && attempt == Notice.NO_ATTEMPT)) {
                onNotice(call, notice, from);
                queue.sendWaiting();
            }
        } else if (SessionWire.markOf(datagram) == SessionWire.CALL) {
            onNotice(call, Notice.NO_SESSION, from); // A server that has no sessions has taken the address.
        } else if (sent.fetch == null) {
            onReply(call, from, datagram);
        }
    }

    private void onReply(ClientCall<?> call, RdsAddress from, ByteBuffer datagram) {
        try {
            TransportHeader header = TransportHeader.read(datagram);
            greeter.onServed();
            if (header.reads().isEmpty()
                    && datagram.remaining() > client.calls().maxMessageBytes()) {
                onTooLong(call, datagram.remaining());
            } else if (header.reads().isEmpty() || SentCall.of(call).token == 0) {
                queue.onReply(this, header, datagram, null);
            } else {
                onReleased(call);
                fetcher.add(call, from, header, datagram);
            }
        } catch (ChunkException bad) {
            LOG.debug("A datagram from {} was dropped: {}", from, bad.getMessage());
        }
    }

    void onTooLong(ClientCall<?> call, int replyBytes) {
        String problem = "its reply of " + replyBytes + " bytes is above the client's maxMessageBytes of "
                + client.calls().maxMessageBytes();
        queue.onBadReply(this, call.xid(), Reason.CHUNK_ERROR, problem);
    }

    private void onNotice(ClientCall<?> call, Notice notice, RdsAddress from) {
        SentCall sent = SentCall.of(call);
        switch (notice) {
            case UNKNOWN -> {
                if (tryVoid(call)) {
                    greeter.end(sent.token);
                    queue.onNotRun(call);
                } else if (prober.isLost(sent, from)) {
                    greeter.end(sent.token);
                    lose(call, "the server closed, restarted, was replaced or gave up on it");
                }
            }
            case BUSY -> queue.onBusy(call, "the server is at its limit of calls or of memory");
            case NO_SESSION, CLOSING -> {
                greeter.end(sent.token);
                queue.onNotRun(call);
                if (notice == Notice.CLOSING) {
                    onClosing(client.calls().now());
                }
            }
            case NOT_RUN -> {
                // The server's deadline is early by the drift and the delay that the session allows for.
                if (call.nanosLeft() < TICK_NANOS + call.timeoutNanos() / 512) {
                    queue.onTooLate(call);
                } else {
                    greeter.end(sent.token);
                    queue.onNotRun(call);
                }
            }
            case BEGUN -> queue.onBegun(call);
            case RELEASED -> onReleased(call);
            case PROBE, CANCELLED -> {}
        }
    }

    private void onReleased(ClientCall<?> call) {
        queue.onBegun(call);
        if (call.isExposed() && !call.offersRoom()) {
            call.revoke();
            queue.onMemoryFreed();
        }
    }

    private void lose(ClientCall<?> call, String problem) {
        abandonFetch(SentCall.of(call));
        queue.onLost(call, problem);
    }

    @Override
    public void close() {
        ticker.cancel();
        queue.sent().forEach(this::giveUp);
        client.onClosed(this);
    }
}
