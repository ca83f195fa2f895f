package io.rds4j.ib.soft.queue;

import io.rds4j.core.concurrent.TimerWheel;
import io.rds4j.ib.packet.DropReason;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.packet.UdRules;
import io.rds4j.ib.soft.engine.ConnectionParameters;
import io.rds4j.ib.soft.engine.DeviceEngine;
import io.rds4j.ib.soft.engine.EngineContext;
import io.rds4j.ib.soft.engine.PacketHandler;
import io.rds4j.ib.soft.engine.PacketReader;
import io.rds4j.ib.soft.engine.SocketShares;
import io.rds4j.ib.soft.net.PacketPort.Outcome;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.QueuePair;
import io.rds4j.ib.verbs.SendList;
import io.rds4j.ib.verbs.support.RnrDelay;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** An RC queue pair: a {@link Requester} and a {@link Responder}, and the error state that they share. */
public final class ReliableQueuePair implements QueuePair, PacketHandler {
    /** How soon to try again when the socket is full. */
    private static final long BLOCKED_NANOS = TimeUnit.MICROSECONDS.toNanos(50);

    private static final int FIRST_RNR_MICROS = 1280;

    /** What a queue pair tells its endpoint. */
    public interface Owner {
        /** The peer has sent something, so it has the REP. */
        void onFirstPacket();

        void onPacketTooLong(int mtu);
    }

    final DeviceEngine engine;
    final QueuePairConfig config;
    final PostedSends sends;
    final PostedReceives receives;
    int rnrCode = RnrDelay.code(FIRST_RNR_MICROS);

    private final EngineContext context;
    private final Owner owner;
    private final int number;
    private final TimerWheel.Timer<Runnable> resume;
    private @Nullable Connected connected;
    private boolean packetReceived;
    private boolean touched;
    private boolean failed;

    private record Connected(
            ConnectionParameters parameters, SocketShares.Share share, Requester requester, Responder responder) {}

    public ReliableQueuePair(EngineContext context, QueuePairConfig config, Owner owner) throws IOException {
        this.context = context;
        this.config = config;
        this.owner = owner;
        engine = context.engine;
        sends = new PostedSends(config);
        receives = new PostedReceives(engine, config);
        resume = new TimerWheel.Timer<>(this::transmit);
        number = engine.queuePairs.add(this);
    }

    /** Makes it ready to send and receive. */
    public void connect(ConnectionParameters parameters) {
        SocketShares.Share share = engine.shares.newShare(parameters.mtu());
        connected = new Connected(
                parameters, share, new Requester(this, parameters, share), new Responder(this, parameters, share));
    }

    @Override
    public int number() {
        return number;
    }

    @Override
    public Receives prepareReceives(long id, MemoryRegion region, int offset, int length, int stride, int count) {
        return receives.prepare(id, region, offset, length, stride, count);
    }

    @Override
    public void post(SendList requests) throws IOException {
        synchronized (engine) {
            Connected open = requireConnected();
            engine.clock.tick();
            sends.addAll(requests, open.parameters);
            if (failed) {
                sends.flush();
            } else {
                open.requester.transmit();
            }
        }
    }

    @Override
    public boolean setRnrDelay(int micros) throws IOException {
        synchronized (engine) {
            requireConnected();
            rnrCode = RnrDelay.code(micros);
            return true;
        }
    }

    private Connected requireConnected() throws IOException {
        if (connected == null) {
            throw new IOException("the queue pair is not connected");
        }
        return connected;
    }

    @Override
    public boolean shouldDefer(PacketReader packet) {
        return connected != null
                && !failed
                && !config.completions().isEmpty()
                && connected.responder.lacksReceiveFor(packet.headers);
    }

    @Override
    public @Nullable DropReason receive(PacketReader packet) {
        TransportHeaders headers = packet.headers;
        Connected open = connected;
        if (open == null) {
            return DropReason.NO_SUCH_QUEUE_PAIR;
        }
        if (!packet.isFrom(open.parameters)) {
            return DropReason.WRONG_SOURCE;
        }
        if (!Opcode.isReliable(headers.opcode)) {
            return headers.opcode == Opcode.CONGESTION_NOTICE
                    ? DropReason.UNSUPPORTED_OPCODE
                    : DropReason.WRONG_SERVICE;
        }
        if (!UdRules.isInDefaultPartition(headers)) {
            return DropReason.BAD_PARTITION_KEY;
        }
        if (!packetReceived) {
            packetReceived = true;
            owner.onFirstPacket();
        }
        if (!touched) {
            touched = true;
            engine.touch(this);
            open.share.claim(); // Now, so that the first ack of this pass knows of all who are sending.
        }
        // After an overrun, no completion could be reported for this packet.
        if (config.completions().isOverrun()) {
            fail();
        }
        if (!Opcode.isResponse(headers.opcode)) {
            return open.responder.onRequest(packet);
        }
        if (!failed) {
            open.requester.onResponse(packet);
        }
        return null;
    }

    @Override
    public void endPass() {
        touched = false;
        transmit();
    }

    private void transmit() {
        Connected open = connected;
        if (open != null) {
            open.responder.responses.transmit();
            if (!failed) {
                open.requester.transmit();
            }
        }
    }

    /** Returns whether a packet went. If not, the queue pair will try again or has failed. */
    boolean wasSent(Outcome outcome) {
        if (outcome == Outcome.BLOCKED) {
            engine.clock.set(resume, BLOCKED_NANOS);
        } else if (outcome == Outcome.TOO_LONG && connected != null) {
            owner.onPacketTooLong(connected.parameters.mtu());
        }
        return outcome == Outcome.SENT;
    }

    /** Has it transmit again after other queue pairs have had a turn. */
    void resumeSoon() {
        engine.clock.set(resume, 0);
    }

    boolean hasFailed() {
        return failed;
    }

    /** Moves it to the error state, and flushes every request. */
    public void fail() {
        if (!failed) {
            failed = true;
            if (connected != null) {
                connected.requester.stop();
            }
            sends.flush();
            receives.flush();
        }
    }

    /** Fails it for a reason that no work request shows. */
    void failAndReport(String reason) {
        if (!failed) {
            engine.events.accept(new AsyncEvent(AsyncEvent.Type.QUEUE_PAIR_ERROR, context, this, reason));
            fail();
        }
    }

    public void destroy() {
        if (connected != null) {
            connected.requester.stop();
        }
        connected = null;
        failed = true;
        receives.close();
        engine.queuePairs.remove(number);
    }
}
