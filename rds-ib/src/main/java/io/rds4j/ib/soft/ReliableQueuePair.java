package io.rds4j.ib.soft;

import io.rds4j.core.concurrent.TimerWheel;
import io.rds4j.ib.packet.Drop;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.packet.UdRules;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.QueuePair;
import io.rds4j.ib.verbs.RnrDelay;
import io.rds4j.ib.verbs.SendList;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** An RC queue pair: a {@link Requester} and a {@link Responder}, and the error state that they share. */
final class ReliableQueuePair implements QueuePair, Receiver {
    /** How soon to try again when the socket is full. */
    private static final long BLOCKED_NANOS = TimeUnit.MICROSECONDS.toNanos(50);

    private static final int FIRST_RNR_MICROS = 1280;

    /** What a queue pair tells its endpoint. */
    interface Owner {
        /** The peer has sent something, so it has the REP. */
        void onFirstPacket();

        void onPacketTooLong(int mtu);
    }

    final Engine engine;
    final QueueShape shape;
    final SendQueue sends;
    final ReceiveQueue receives;
    int rnrCode = RnrDelay.code(FIRST_RNR_MICROS);

    private final SoftContext context;
    private final Owner owner;
    private final int number;
    private final TimerWheel.Timer<Runnable> resume;
    private @Nullable Connected connected;
    private boolean heard;
    private boolean touched;
    private boolean failed;

    private record Connected(Route route, Intake.Share share, Requester requester, Responder responder) {}

    ReliableQueuePair(SoftContext context, QueueShape shape, Owner owner) throws IOException {
        this.context = context;
        this.shape = shape;
        this.owner = owner;
        engine = context.engine;
        sends = new SendQueue(shape);
        receives = new ReceiveQueue(engine, shape);
        resume = new TimerWheel.Timer<>(this::transmit);
        number = engine.queuePairs.add(this);
    }

    /** Makes it ready to send and receive. */
    void connect(Route route) {
        Intake.Share share = engine.intake.newShare(route.mtu());
        connected = new Connected(route, share, new Requester(this, route, share), new Responder(this, route, share));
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
            sends.addAll(requests, open.route);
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
    public boolean isAboutToTake(Arrival packet) {
        return connected != null
                && !failed
                && !shape.completions().isEmpty()
                && connected.responder.lacksReceiveFor(packet.headers);
    }

    @Override
    public @Nullable Drop receive(Arrival packet) {
        TransportHeaders headers = packet.headers;
        Connected open = connected;
        if (open == null) {
            return Drop.NO_SUCH_QUEUE_PAIR;
        }
        if (!packet.isFrom(open.route)) {
            return Drop.WRONG_SOURCE;
        }
        if (!Opcode.isReliable(headers.opcode)) {
            return headers.opcode == Opcode.CONGESTION_NOTICE ? Drop.UNSUPPORTED_OPCODE : Drop.WRONG_SERVICE;
        }
        if (!UdRules.partitionKeysMatch(headers.partitionKey, TransportHeaders.DEFAULT_PARTITION_KEY)) {
            return Drop.BAD_PARTITION_KEY;
        }
        if (!heard) {
            heard = true;
            owner.onFirstPacket();
        }
        if (!touched) {
            touched = true;
            engine.touch(this);
            open.share.claim(); // Now, so that the first ack of this pass knows of all who are sending.
        }
        // What it took now could never be reported.
        if (shape.completions().isOverrun()) {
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

    void endPass() {
        touched = false;
        transmit();
    }

    private void transmit() {
        Connected open = connected;
        if (open != null) {
            open.responder.answers.transmit();
            if (!failed) {
                open.requester.transmit();
            }
        }
    }

    /** Returns whether a packet went. If not, the queue pair will try again or has failed. */
    boolean went(Wire.Outcome outcome) {
        if (outcome == Wire.Outcome.BLOCKED) {
            engine.clock.set(resume, BLOCKED_NANOS);
        } else if (outcome == Wire.Outcome.TOO_LONG && connected != null) {
            owner.onPacketTooLong(connected.route.mtu());
        }
        return outcome == Wire.Outcome.SENT;
    }

    /** Has it transmit again after other queue pairs have had a turn. */
    void resumeSoon() {
        engine.clock.set(resume, 0);
    }

    boolean hasFailed() {
        return failed;
    }

    /** Moves it to the error state, and flushes every request. */
    void fail() {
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

    void destroy() {
        if (connected != null) {
            connected.requester.stop();
        }
        connected = null;
        failed = true;
        receives.close();
        engine.queuePairs.remove(number);
    }
}
