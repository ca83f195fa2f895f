package io.rds4j.ib.soft.cm;

import io.rds4j.core.concurrent.Backoff;
import io.rds4j.core.concurrent.TimerWheel;
import io.rds4j.ib.packet.CmField;
import io.rds4j.ib.packet.CmMessage;
import io.rds4j.ib.packet.IpCmHeader;
import io.rds4j.ib.soft.engine.ConnectionParameters;
import io.rds4j.ib.soft.engine.DeviceEngine;
import io.rds4j.ib.soft.engine.PathMtus;
import io.rds4j.ib.soft.engine.Psn;
import io.rds4j.ib.soft.engine.UdpDestination;
import io.rds4j.ib.verbs.RejectedException;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The connection manager's side of one connection: REQ, REP and RTU, and at the end DREQ and DREP. */
public final class CmConnection {
    /** How long a request may go unanswered. A node allows a dial five seconds, and our reason should come first. */
    static final long REQUEST_NANOS = TimeUnit.SECONDS.toNanos(4);

    /** How long a REP may go unconfirmed, and the most that an MRA can ask for. */
    static final long LONGEST_WAIT_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** How long a DREQ is repeated, and how long an ended connection then answers late messages. */
    static final long TIME_WAIT_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** The time between two copies of a message is this plus a back-off. */
    private static final long MIN_GAP_NANOS = TimeUnit.MILLISECONDS.toNanos(25);

    private static final long MAX_BACKOFF_NANOS = TimeUnit.MILLISECONDS.toNanos(750);

    /** What a connection tells its endpoint. After {@code onEnded} or {@code onMtuRefused} comes nothing. */
    public interface Owner {
        /** The queue pair must now be ready for the peer's packets. */
        void onAgreed(ConnectionParameters parameters);

        void onEstablished(byte[] privateData);

        void onMtuRefused(int lower);

        /** The cause is null if the peer disconnected. */
        void onEnded(@Nullable IOException cause);
    }

    private enum State {
        NEW,
        REQ_SENT,
        REQ_RECEIVED,
        REP_SENT,
        ESTABLISHED,
        DREQ_SENT,
        ENDED
    }

    final UdpDestination peer;
    final int id;

    private final DeviceEngine engine;
    private final CmAgent agent;
    private final Owner owner;
    private final Backoff backoff;
    private final TimerWheel.Timer<Runnable> timer;
    private State state = State.NEW;
    private @Nullable CmMessage request;
    private CmMessages.@Nullable Side remoteSide;
    private int queuePair;

    /** What is being repeated, or what answers a repeat from the peer. */
    private @Nullable CmMessage last;

    private long gapNanos;
    private long waitedNanos;
    private long retryTimeoutNanos;

    public CmConnection(DeviceEngine engine, CmAgent agent, UdpDestination peer, Owner owner) throws IOException {
        this.engine = engine;
        this.peer = peer;
        this.owner = owner;
        this.agent = agent;
        backoff = new Backoff(engine.jitter, 2 * MIN_GAP_NANOS, MAX_BACKOFF_NANOS);
        timer = new TimerWheel.Timer<>(this::onTimer);
        id = agent.add(this);
    }

    public void sendRequest(int queuePairNumber, int port, IpCmHeader header, int mtu, int trafficClass) {
        request = CmMessages.request(UdpDestination.newSoftId(engine.random), side(queuePairNumber), port, header, mtu)
                .set(CmField.REQ_TRAFFIC_CLASS, trafficClass);
        state = State.REQ_SENT;
        repeat(request, REQUEST_NANOS);
    }

    public void onRequest(CmMessage received) {
        request = received;
        remoteSide = CmMessages.sender(received);
        state = State.REQ_RECEIVED;
        if (!agent.registerRemote(this, remoteSide)) {
            rejectAsStale(received);
        }
    }

    public void accept(int queuePairNumber, byte[] privateData) throws IOException {
        if (state != State.REQ_RECEIVED) {
            throw new IOException("the request has been answered or taken back");
        }
        CmMessage reply = CmMessages.reply(request(), side(queuePairNumber), privateData);
        owner.onAgreed(CmMessages.parameters(peer, reply, request()));
        state = State.REP_SENT;
        repeat(reply, LONGEST_WAIT_NANOS);
    }

    public void reject(byte[] privateData) {
        if (state == State.REQ_RECEIVED) {
            endWith(refusal().setBytes(CmField.REJ_PRIVATE_DATA, privateData));
        }
    }

    /** Ends it from our side, and tells the peer in the way that its state calls for. */
    public void close() {
        switch (state) {
            case NEW -> end();
            case REQ_SENT -> endWith(CmMessages.withdraw(request()));
            case REQ_RECEIVED -> endWith(refusal());
            case REP_SENT -> endWith(refusal().set(CmField.REJ_MESSAGE, CmMessages.ANSWERS_OTHER));
            case ESTABLISHED -> {
                CmMessages.Side other = Objects.requireNonNull(remoteSide);
                state = State.DREQ_SENT;
                agent.onEnded(this, other);
                repeat(CmMessages.disconnect(UdpDestination.newSoftId(engine.random), id, other), TIME_WAIT_NANOS);
            }
            case DREQ_SENT, ENDED -> {}
        }
    }

    /** Closes it, and tells the owner why. */
    public void abort(IOException cause) {
        if (isLive()) {
            close();
            owner.onEnded(cause);
        }
    }

    public boolean isLive() {
        return state != State.DREQ_SENT && state != State.ENDED;
    }

    /** Takes any sign that the peer has the REP as its RTU, which may be lost or overtaken. */
    public void onConfirmed() {
        if (state == State.REP_SENT) {
            state = State.ESTABLISHED;
            engine.clock.cancel(timer);
            owner.onEstablished(new byte[0]);
        }
    }

    void onMessage(CmMessage message) {
        CmMessage.Type type = message.type();
        boolean wrongSender = remoteSide != null && (int) message.get(CmField.LOCAL_ID) != remoteSide.id();
        if (type == CmMessage.Type.DREQ) {
            onDisconnect(message, wrongSender);
        } else if (wrongSender || state == State.NEW) {
            // Such as the answer of a peer that restarted between two copies of our request.
            if (type == CmMessage.Type.REP) {
                agent.send(peer, CmMessages.reject(message, id, CmMessages.BAD_COMMUNICATION_ID));
            }
        } else if (state == State.ENDED) {
            if (last != null && type != CmMessage.Type.REJ && type != CmMessage.Type.DREP) {
                agent.send(
                        peer,
                        type == CmMessage.Type.REP
                                ? CmMessages.reject(message, id, CmMessages.BAD_COMMUNICATION_ID)
                                : last);
            }
        } else {
            switch (type) {
                case REQ -> onRepeatedRequest();
                case MRA -> onReceiptAck(message);
                case REP -> onReply(message);
                case RTU -> onConfirmed();
                case REJ -> onRejected(message);
                default -> {
                    if (state == State.DREQ_SENT) {
                        end();
                    }
                }
            }
        }
    }

    private void onRepeatedRequest() {
        if (state == State.REQ_RECEIVED) {
            agent.send(peer, CmMessages.receiptAck(request(), id));
        } else if (state == State.REP_SENT) {
            sendLast();
        }
    }

    private void onReceiptAck(CmMessage message) {
        if (state == State.REQ_SENT || state == State.REP_SENT) {
            long asked = CmMessages.nanos((int) message.get(CmField.MRA_SERVICE_TIMEOUT));
            retryTimeoutNanos = Math.max(retryTimeoutNanos, Math.min(REQUEST_NANOS + asked, LONGEST_WAIT_NANOS));
        }
    }

    private void onReply(CmMessage reply) {
        if (state == State.REQ_SENT) {
            remoteSide = CmMessages.sender(reply);
            if (!agent.registerRemote(this, remoteSide)) {
                rejectAsStale(reply);
                return;
            }
            owner.onAgreed(CmMessages.parameters(peer, request(), reply));
            state = State.ESTABLISHED;
            engine.clock.cancel(timer);
            owner.onEstablished(reply.getBytes(CmField.REP_PRIVATE_DATA));
        }
        if (state == State.ESTABLISHED) {
            agent.send(peer, CmMessages.answer(CmMessage.Type.RTU, reply, id));
        }
    }

    private void onRejected(CmMessage rejection) {
        int reason = (int) rejection.get(CmField.REJ_REASON);
        boolean mayLower =
                state == State.REQ_SENT && reason == CmMessages.BAD_MTU && CmMessages.mtu(request()) > PathMtus.MIN_MTU;
        boolean live = isLive();
        end();
        if (mayLower) {
            owner.onMtuRefused(CmMessages.lowerMtu(rejection, CmMessages.mtu(request())));
        } else if (live) {
            owner.onEnded(new RejectedException(reason, rejection.getBytes(CmField.REJ_PRIVATE_DATA)));
        }
    }

    private void onDisconnect(CmMessage message, boolean wrongSender) {
        boolean connected = !wrongSender && (state == State.REP_SENT || state == State.ESTABLISHED);
        if (connected && message.get(CmField.DREQ_REMOTE_QPN) != queuePair) {
            return;
        }
        agent.send(peer, CmMessages.answer(CmMessage.Type.DREP, message, id));
        if (connected) {
            onConfirmed();
            end();
            owner.onEnded(null);
        } else if (state == State.DREQ_SENT && !wrongSender) {
            end();
        }
    }

    private void onTimer() {
        waitedNanos += gapNanos;
        if (state == State.ENDED) {
            agent.forget(this, remoteSide);
        } else if (waitedNanos < retryTimeoutNanos) {
            sendAndWait();
        } else if (state == State.DREQ_SENT) {
            end();
        } else {
            abort(new IOException("no answer from " + peer + engine.watch.recentFailure() + hint()));
        }
    }

    private String hint() {
        boolean maybeForeign = !peer.address().isLoopbackAddress()
                && (remoteSide == null || !UdpDestination.isSoftId(remoteSide.guid()));
        String missing = maybeForeign ? agent.interop.missing(peer.socket.getPort()) : null;
        return missing == null ? "" : "; " + missing;
    }

    private CmMessages.Side side(int queuePairNumber) {
        queuePair = queuePairNumber;
        return new CmMessages.Side(id, agent.guid, queuePairNumber, engine.random.nextInt() & Psn.MASK);
    }

    private CmMessage request() {
        return Objects.requireNonNull(request);
    }

    private CmMessage refusal() {
        return CmMessages.reject(request(), id, RejectedException.BY_APPLICATION);
    }

    private void rejectAsStale(CmMessage message) {
        endWith(CmMessages.reject(message, id, CmMessages.STALE_CONNECTION));
        owner.onEnded(new IOException("the peer's queue pair was still in an older connection"));
    }

    private void repeat(CmMessage message, long nanos) {
        last = message;
        retryTimeoutNanos = nanos;
        waitedNanos = 0;
        backoff.reset();
        sendAndWait();
    }

    private void sendAndWait() {
        gapNanos = Math.min(MIN_GAP_NANOS + backoff.nextNanos(), retryTimeoutNanos - waitedNanos);
        engine.clock.set(timer, gapNanos);
        sendLast();
    }

    private void sendLast() {
        agent.send(peer, Objects.requireNonNull(last));
    }

    private void endWith(CmMessage rejection) {
        end();
        last = rejection;
        sendLast();
    }

    private void end() {
        state = State.ENDED;
        last = null;
        engine.clock.set(timer, TIME_WAIT_NANOS);
        if (remoteSide != null) {
            agent.onEnded(this, remoteSide);
        }
    }
}
