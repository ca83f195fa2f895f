package io.rds4j.rpc.rds;

import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.core.transport.SocketServices;
import io.rds4j.core.transport.SocketServices.Reach;
import io.rds4j.rpc.chunk.CarrierProfile;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.server.CallDispatcher;
import io.rds4j.rpc.server.ClientAccount;
import io.rds4j.rpc.server.ServerCarrier;
import io.rds4j.rpc.spi.ServerLimits;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A server's one socket, for all clients. */
public final class RdsServer implements ServerCarrier {
    private static final long SWEEP_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    /** A session is forgotten after one to two of these with no datagram. A client says hello again well before. */
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(60);

    /** At this many sessions, those with no calls are forgotten at once. */
    private static final int MAX_SESSIONS = 1 << 16;

    final RdsSocket socket;
    final SocketServices services;
    final long transferNanos;

    @SuppressWarnings("NullAway.Init") // These are made by start.
    CallReader reader;

    @SuppressWarnings("NullAway.Init")
    Outbox outbox;

    @SuppressWarnings("NullAway.Init")
    ChunkTransfers transfers;

    @SuppressWarnings("NullAway.Init")
    private Work sweep;

    @SuppressWarnings("NullAway.Init")
    private Work expiry;

    private final Map<RdsAddress, ClientSession> sessions = new ConcurrentHashMap<>();

    /** The sessions that may have calls. */
    private final Set<ClientSession> busy = Collections.synchronizedSet(new LinkedHashSet<>());

    private @Nullable CallDispatcher dispatcher;
    private volatile boolean closing;

    public RdsServer(RdsSocket socket, ServerLimits limits) {
        this.socket = socket;
        services = SocketServices.of(socket);
        transferNanos = limits.transferNanos();
    }

    @Override
    public RdsAddress address() {
        return socket.localAddress();
    }

    @Override
    public CarrierProfile profile() {
        return DatagramReader.PROFILE;
    }

    @Override
    public SocketServices.@Nullable Stepper stepper() {
        return services.stepper();
    }

    @Override
    public void start(CallDispatcher started) {
        dispatcher = started;
        transfers = new ChunkTransfers(socket, services, started.scheduler);
        reader = new CallReader(this, socket, started.scheduler);
        outbox = new Outbox(socket, reader::trySend, started.scheduler, transferNanos);
        sweep = started.newWork(this::sweep);
        expiry = started.newWork(this::expire);
        reader.start();
        services.onClosing(() -> {
            if (!closing) {
                started.close(0, false);
            }
        });
    }

    CallDispatcher dispatcher() {
        return Objects.requireNonNull(dispatcher);
    }

    long now() {
        return dispatcher().scheduler.now();
    }

    @Override
    public boolean tryRunSoon(Runnable task, boolean onlyIfIdle) {
        return reader.tryRunSoon(task, onlyIfIdle);
    }

    /** Only the reader calls it. */
    void onDatagram(RdsAddress source, ByteBuffer datagram) {
        int xid = datagram.getInt(0);
        int mark = SessionWire.markOf(datagram);
        Notice notice = Notice.of(datagram);
        if (notice != null) {
            onNotice(notice, xid, Notice.attemptOf(datagram), source);
        } else if (mark == SessionWire.CALL) {
            onCall(xid, SessionWire.Prefix.read(datagram), datagram, source);
        } else if (mark == SessionWire.HELLO) {
            onHello(SessionWire.Hello.read(datagram), source);
        } else if (datagram.limit() <= DatagramReader.INLINE_BYTES && !TransportHeader.isVoid(datagram)) {
            submit(sessionOf(source), xid, null, datagram);
        }
    }

    private void onHello(SessionWire.@Nullable Hello hello, RdsAddress source) {
        if (hello == null) {
            return;
        }
        // The session is made first, so that a close which has not begun by now will say goodbye to it.
        ClientSession session = sessionOf(source);
        session.greet(hello.client(), dispatcher().scheduler.random).forEach(orphan -> orphan.giveUp(false));
        if (dispatcher().isClosing()) {
            outbox.send(Notice.CLOSING, hello.xid(), Notice.NO_ATTEMPT, source);
        } else {
            outbox.send(new SessionWire.Welcome(hello.xid(), session.token(), now()).write(), source);
        }
    }

    private void onCall(int xid, SessionWire.@Nullable Prefix prefix, ByteBuffer message, RdsAddress source) {
        ClientSession session = sessions.get(source);
        if (prefix == null) {
            return;
        }
        if (session == null || session.token() == 0 || session.token() != prefix.token() || !session.tryUse()) {
            sessionOf(source); // So that a close waits for the notice.
            outbox.send(Notice.NO_SESSION, xid, prefix.attempt(), source);
        } else {
            submit(session, xid, prefix, message);
        }
    }

    private void submit(ClientSession session, int xid, SessionWire.@Nullable Prefix prefix, ByteBuffer message) {
        ClientAccount account = session.account(prefix == null ? 0 : prefix.depth());
        RdsRequest request = new RdsRequest(this, session, account, xid, prefix, TransportHeader.hasReads(message));
        try {
            if (session.add(request)) {
                busy.add(session);
                sweep.queueAfter(SWEEP_NANOS);
            }
            dispatcher().submit(message, request);
        } catch (OutOfMemoryError full) {
            request.drop();
            throw full;
        }
    }

    private void onNotice(Notice notice, int xid, int attempt, RdsAddress source) {
        ClientSession session = sessions.get(source);
        RdsRequest request = session == null ? null : session.find(xid);
        if (notice == Notice.PROBE && (request == null || !request.onProbe())) {
            outbox.send(Notice.UNKNOWN, xid, attempt, source);
        } else if (notice == Notice.CANCELLED && request != null) {
            request.giveUp(attempt != Notice.NO_ATTEMPT);
        } else if (notice == Notice.CANCELLED && attempt != Notice.NO_ATTEMPT) {
            outbox.send(Notice.RELEASED, xid, attempt, source);
        }
    }

    private ClientSession sessionOf(RdsAddress source) {
        if (sessions.size() >= MAX_SESSIONS && !sessions.containsKey(source)) {
            sessions.values().removeIf(session -> session.tryForget(true));
        }
        expiry.queueAfter(IDLE_NANOS);
        ClientSession session = sessions.get(source);
        if (session == null || !session.tryUse()) {
            session = new ClientSession(source);
            sessions.put(source, session);
        }
        return session;
    }

    private void expire() {
        sessions.values().removeIf(session -> session.tryForget(false));
        if (!sessions.isEmpty()) {
            expiry.queueAfter(IDLE_NANOS);
        }
    }

    private void sweep() {
        for (ClientSession session : busy.toArray(ClientSession[]::new)) {
            busy.remove(session);
            List<RdsRequest> requests = session.watch();
            if (!requests.isEmpty()) {
                busy.add(session);
                sweep.queueAfter(SWEEP_NANOS);
                Reach reach = services.reach(session.source);
                requests.forEach(request -> request.check(reach, SWEEP_NANOS));
            }
        }
    }

    /** A client that is down is not waited for. */
    @Override
    public BooleanSupplier flush() {
        List<RdsAddress> awaited = new ArrayList<>(sessions.keySet());
        Map<RdsAddress, CompletableFuture<?>> markers = new HashMap<>();
        return () -> {
            awaited.removeIf(client -> isFlushed(client, markers));
            return !socket.isOpen() || awaited.isEmpty();
        };
    }

    /** A busy client may always have a later notice pending. So an empty datagram, which it drops, marks the end of the earlier ones. */
    private boolean isFlushed(RdsAddress client, Map<RdsAddress, CompletableFuture<?>> markers) {
        Reach reach = services.reach(client);
        if (reach.isDown() || reach == Reach.NOBODY) {
            return true;
        }
        return (markers.containsKey(client) || !outbox.keepsAnyFor(client))
                && (!services.hasPendingTo(client)
                        || markers.computeIfAbsent(client, this::sendMarker).isDone());
    }

    /** If there is no room for it, the wait lasts until nothing is pending for that client. */
    private CompletableFuture<?> sendMarker(RdsAddress client) {
        try {
            return socket.sendAsync(ByteBuffer.allocate(0), client);
        } catch (RdsException refused) {
            return new CompletableFuture<>();
        }
    }

    /** A client that has no link is not waited for. */
    @Override
    public BooleanSupplier sayGoodbye() {
        for (ClientSession session : sessions.values()) {
            SessionWire.Goodbye goodbye = session.seal(now());
            if (goodbye.token() != 0 && services.reach(session.source).isUp()) {
                session.requests().forEach(RdsRequest::onGoodbye);
                outbox.send(goodbye.write(), session.source);
            }
        }
        return flush();
    }

    @Override
    public void close() {
        closing = true;
        DatagramReader.discardUnread(socket);
        socket.close(Duration.ZERO);
        sessions.values().forEach(session -> session.requests().forEach(request -> request.giveUp(false)));
        transfers.onSocketClosed();
        reader.close();
    }
}
