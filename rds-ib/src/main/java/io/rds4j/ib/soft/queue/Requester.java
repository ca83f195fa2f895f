package io.rds4j.ib.soft.queue;

import io.rds4j.core.concurrent.TimerWheel;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.soft.engine.ConnectionParameters;
import io.rds4j.ib.soft.engine.DeviceClock;
import io.rds4j.ib.soft.engine.DeviceEngine;
import io.rds4j.ib.soft.engine.PacketReader;
import io.rds4j.ib.soft.engine.Psn;
import io.rds4j.ib.soft.engine.SocketShares;
import io.rds4j.ib.soft.engine.SoftRegion;
import io.rds4j.ib.verbs.CompletionStatus;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.SendList;
import io.rds4j.ib.verbs.support.RnrDelay;
import java.util.concurrent.TimeUnit;
import java.util.random.RandomGenerator;

/**
 * Sends a queue pair's requests within the {@link CongestionControl}'s window and completes them as answers come. After a loss it goes
 * back to the oldest unanswered packet. Always {@code oldest <= next <= unsent}.
 */
final class Requester {
    /** A busy sender asks for this many acks in each window. */
    private static final int ACKS_PER_WINDOW = 4;

    private static final long UNTIMED = -1;

    private final ReliableQueuePair queuePair;
    private final PostedSends queue;
    private final ConnectionParameters parameters;
    private final SocketShares.Share share;
    private final RequestPackets packets;
    private final CongestionControl congestion;
    private final DeviceClock clock;
    private final TimerWheel.Timer<Runnable> timer;
    private final RandomGenerator random;
    private final ReadSegments segments = new ReadSegments();

    /** The oldest PSN that has no answer. */
    private long oldest;

    /** The PSN to send next, and the place in the queue of its request. */
    private long next;

    private long index;

    /** The first PSN that has never been sent. */
    private long unsent;

    /** The atomics and pieces of READs between {@link #oldest} and {@link #next}. */
    private int fetches;

    private int sinceAckRequest;
    private long timedPsn = UNTIMED;
    private long timedNanos;

    /** Whether it is resending and has had no answer yet. Further reports of the same loss are then ignored. */
    private boolean recovering;

    private boolean waitingOutRnr;
    private int rnrRetries;

    /** The sum of the timeouts since the last answer. A pause of our own adds only one. */
    private long silentNanos;

    private long timeoutNanos;
    private long answeredNanos;

    Requester(ReliableQueuePair queuePair, ConnectionParameters parameters, SocketShares.Share share) {
        this.queuePair = queuePair;
        this.parameters = parameters;
        this.share = share;
        DeviceEngine engine = queuePair.engine;
        queue = queuePair.sends;
        packets = new RequestPackets(engine.writer, parameters);
        congestion = new CongestionControl(parameters.soft());
        clock = engine.clock;
        timer = new TimerWheel.Timer<>(this::onTimer);
        random = engine.jitter;
        oldest = next = unsent = parameters.sendPsn();
        queue.startAt(oldest);
    }

    /** Sends what the window allows. */
    void transmit() {
        if (oldest == unsent && clock.now() - answeredNanos > SocketShares.PERIOD_NANOS) {
            congestion.onIdle();
        }
        // Set even if nothing can be sent, so that a socket that stays full causes a timeout.
        if (queue.first() < queue.end() && !timer.isSet()) {
            setTimeout(congestion.timeoutNanos());
        }
        for (boolean going = !waitingOutRnr; going && index < queue.end(); ) {
            going = sendNext(queue.get(index));
        }
    }

    private boolean sendNext(PostedSends.Request request) {
        int right = request.fetches() ? MemoryRegion.LOCAL_WRITE : SoftRegion.LOCAL_READ;
        if (!request.region().allows(queuePair.config.domain(), right)) {
            // Requests complete in order, so the fault waits its turn.
            if (index == queue.first()) {
                fail(CompletionStatus.LOCAL_PROTECTION_ERROR);
            }
            return false;
        }
        if (request.has(SendList.FENCED) && next == request.firstPsn && fetches > 0) {
            return false;
        }
        return request.fetches() ? sendFetch(request) : sendData(request);
    }

    private boolean sendData(PostedSends.Request request) {
        int window = congestion.window();
        long capacity = oldest + window - next;
        if (capacity <= 0) {
            return false;
        }
        boolean askForAck = capacity == 1
                || (sinceAckRequest + 1) * ACKS_PER_WINDOW >= window
                || (next + 1 == request.endPsn && (request.has(SendList.SIGNALLED) || !isFollowedByData()));
        if (!queuePair.wasSent(packets.sendData(request, next, askForAck))) {
            return false;
        }
        onSent(request, next + 1, askForAck);
        return true;
    }

    /** Returns whether the next request can go at once, so that the ack for it will do for this one too. */
    private boolean isFollowedByData() {
        if (index + 1 == queue.end()) {
            return false;
        }
        PostedSends.Request following = queue.get(index + 1);
        return !following.fetches()
                && !following.has(SendList.FENCED)
                && following.region().allows(queuePair.config.domain(), SoftRegion.LOCAL_READ);
    }

    private boolean sendFetch(PostedSends.Request request) {
        int window = congestion.readWindow(share.claim());
        int segment = Math.max(1, Math.min(window / 2, ReadSegments.MAX_PACKETS));
        long end = next < unsent ? segments.endAround(next) : Math.min(next + segment, request.endPsn);
        if (fetches == parameters.readsOut() || (end - oldest > window && next > oldest)) {
            return false;
        }
        if (!queuePair.wasSent(packets.sendFetch(request, next, end))) {
            return false;
        }
        if (next == unsent) {
            segments.add(end);
        }
        fetches++;
        onSent(request, end, true);
        return true;
    }

    private void onSent(PostedSends.Request request, long end, boolean answerDue) {
        sinceAckRequest = answerDue ? 0 : sinceAckRequest + 1;
        if (answerDue && timedPsn == UNTIMED && next == unsent) {
            timedPsn = next;
            timedNanos = clock.now();
        }
        next = end;
        unsent = Math.max(unsent, end);
        if (end == request.endPsn) {
            index++;
        }
    }

    void onResponse(PacketReader packet) {
        TransportHeaders headers = packet.headers;
        long psn = Psn.widen(headers.psn, oldest);
        if (psn < oldest || psn >= unsent) {
            return;
        }
        int syndrome = Opcode.hasAeth(headers.opcode) ? headers.syndrome : Syndrome.UNLIMITED;
        if (Syndrome.kind(syndrome) == Syndrome.ACK && syndrome != Syndrome.UNLIMITED) {
            congestion.onGrant(Syndrome.code(syndrome));
        }
        boolean plain = headers.opcode == Opcode.ACKNOWLEDGE;
        if (!acknowledgeBefore(plain && Syndrome.kind(syndrome) == Syndrome.ACK ? psn + 1 : psn)) {
            onLoss();
        } else if (!plain) {
            onFetched(packet);
        } else if (Syndrome.kind(syndrome) == Syndrome.NOT_READY) {
            onNotReady(Syndrome.code(syndrome));
        } else if (syndrome == Syndrome.SEQUENCE_ERROR) {
            onLoss();
        } else if (Syndrome.kind(syndrome) == Syndrome.NAK) {
            fail(Syndrome.status(syndrome));
        }
    }

    /** Completes the SENDs and WRITEs before a PSN. Returns false at a READ or atomic, whose response was lost. */
    private boolean acknowledgeBefore(long psn) {
        while (oldest < psn) {
            PostedSends.Request request = queue.get(queue.first());
            if (request.fetches()) {
                return false;
            }
            advance(request, Math.min(psn, request.endPsn));
        }
        return true;
    }

    /** Takes the response for the oldest PSN. Soft-RoCE labels resumed ones freely, so only the length is checked. */
    private void onFetched(PacketReader packet) {
        PostedSends.Request request = queue.get(queue.first());
        boolean atomic = packet.headers.opcode == Opcode.ATOMIC_ACKNOWLEDGE;
        int done = packets.bytesBefore(request, oldest);
        boolean fits = atomic
                ? request.operation > SendList.READ
                : request.operation == SendList.READ
                        && packet.headers.payloadLength == packets.bytesBefore(request, oldest + 1) - done;
        if (!fits) {
            fail(CompletionStatus.BAD_RESPONSE);
        } else if (!request.region().allows(queuePair.config.domain(), MemoryRegion.LOCAL_WRITE)) {
            fail(CompletionStatus.LOCAL_PROTECTION_ERROR);
        } else {
            if (atomic) {
                request.region().putWord(request.offset, packet.headers.original);
            } else if (!packet.tryCopyPayload(request.region(), request.offset + done)) {
                fail(CompletionStatus.LOCAL_PROTECTION_ERROR);
                return;
            }
            if (segments.onAnswered(oldest) && oldest < next) {
                fetches--;
            }
            advance(request, oldest + 1);
        }
    }

    /** Notes that the oldest request has been answered up to a PSN. */
    private void advance(PostedSends.Request request, long psn) {
        if (timedPsn != UNTIMED && psn > timedPsn) {
            congestion.onRoundTrip(clock.now() - timedNanos);
            timedPsn = UNTIMED;
        }
        congestion.onProgress((int) (psn - oldest), psn > next);
        oldest = psn;
        if (psn == request.endPsn) {
            queue.complete(CompletionStatus.SUCCESS);
        }
        if (next < oldest) {
            next = oldest;
            index = queue.first();
        }
        answeredNanos = clock.now();
        recovering = false;
        waitingOutRnr = false;
        rnrRetries = 0;
        silentNanos = 0;
        if (oldest == unsent) {
            clock.cancel(timer);
        } else {
            setTimeout(congestion.timeoutNanos());
        }
    }

    private void onLoss() {
        if (!recovering) {
            congestion.onLoss();
            goBack();
        }
    }

    private void onNotReady(int code) {
        if (waitingOutRnr) {
            return;
        }
        if (parameters.rnrRetries() != ConnectionParameters.ENDLESS && rnrRetries++ == parameters.rnrRetries()) {
            fail(CompletionStatus.RNR_RETRIES_EXCEEDED);
            return;
        }
        silentNanos = 0;
        waitingOutRnr = true;
        congestion.onNotReady();
        goBack();
        clock.set(timer, TimeUnit.MICROSECONDS.toNanos(RnrDelay.micros(code)));
    }

    private void onTimer() {
        if (waitingOutRnr) {
            waitingOutRnr = false;
        } else {
            silentNanos += timeoutNanos;
            if (silentNanos >= parameters.retryTimeoutNanos()) {
                fail(CompletionStatus.RETRIES_EXCEEDED);
                return;
            }
            congestion.onTimeout();
            goBack();
        }
        // With jitter, so that connections that overflowed one socket do not all resend at once.
        setTimeout(congestion.timeoutNanos() + random.nextLong(congestion.timeoutNanos() / 2));
        transmit();
    }

    private void setTimeout(long nanos) {
        timeoutNanos = Math.min(nanos, parameters.retryTimeoutNanos() - silentNanos);
        clock.set(timer, timeoutNanos);
    }

    private void goBack() {
        recovering = true;
        next = oldest;
        index = queue.first();
        fetches = 0;
        timedPsn = UNTIMED;
    }

    private void fail(int status) {
        queue.complete(status);
        queuePair.fail();
    }

    void stop() {
        clock.cancel(timer);
    }
}
