package io.rds4j.core.send;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.flow.MeteredChunks;
import io.rds4j.core.flow.Progress;
import io.rds4j.core.flow.Resources;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.ProtocolViolation;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * One ordered stream of datagrams to a peer: its send log, its flows and what the peer's ports will take. They outlive links.
 * Senders call {@link #offer} and {@link #offerAll} from any thread. The rest needs the control lock or the loop's.
 *
 * <p>Locks are taken in this order: the control lock, the loop's, the transmitter's bit, this queue's lock, a socket's own.
 */
public final class SendQueue {
    /** A sender writes this much itself even in a burst, while it is still in its cache. */
    private static final int WORTH_A_WRITE_BYTES = 64 << 10;

    /** Long datagrams are batched up to a chunk's size, since a system call costs more than the cache misses. */
    private static final int LONG_DATAGRAMS_PER_WRITE = 7;

    public final BriefLock lock = new BriefLock();
    public final SendLog log;
    public final Transmitter transmitter;
    public final OperationQueue operations;
    public final RemotePorts ports;
    public final FlowTable flows;

    final Progress progress;
    final MeteredChunks logChunks;
    final MeteredChunks deferredChunks;

    /** The payloads and overheads in the send log. */
    long inFlight;

    /** Whether the peer is known to have no RDMA. Written under this queue's lock. */
    private volatile boolean lacksRdma;

    private volatile boolean peerDown;

    private final Resources resources;
    /** For a backlog, the queue that it waits behind. Its lock comes after this one's. */
    private final @Nullable SendQueue ahead;

    private final Admission admission;

    private boolean linked;

    /** Whether there is no link, or the oldest frame has waited too long for its ack. */
    private boolean stalled = true;

    private boolean askPeerForAck;
    private long uncountedDatagrams;
    private long uncountedBytes;

    public SendQueue(Resources resources, long firstSequence) {
        this(resources, null, firstSequence);
    }

    private SendQueue(Resources resources, @Nullable SendQueue ahead, long firstSequence) {
        this.resources = resources;
        this.ahead = ahead;
        logChunks = new MeteredChunks(resources.shares(), resources.memory().sending());
        deferredChunks =
                new MeteredChunks(resources.shares(), resources.memory().sending());
        flows = new FlowTable(this, resources.shares());
        log = new SendLog(logChunks, new OutcomeTracker(flows::get, false), firstSequence);
        ports = new RemotePorts(
                this, ahead == null ? null : ahead.ports, resources.loops().control());
        admission = new Admission(this, resources.shares());
        progress = new Progress(resources.loops().control()::now);
        operations = new OperationQueue(this, resources.counters());
        transmitter = new Transmitter(resources, lock, log, operations, progress);
    }

    /** Returns a queue that is never given a link, and that admits only what this one would. */
    public SendQueue newBacklog() {
        SendQueue backlog = new SendQueue(resources, this, lock.get(log::nextSequence));
        backlog.lacksRdma = lacksRdma;
        backlog.log.setBundling(lock.get(log::isBundling));
        return backlog;
    }

    <T> @Nullable SendStatus offer(
            Flow flow, @Nullable FlowRoute route, Payload<T> form, T source, int length, Envelope envelope) {
        boolean plain = envelope.isPlain();
        boolean operates = !plain && !envelope.operations().isEmpty();
        boolean bulky;
        lock.lock();
        try {
            if (isStale(flow, route) || (operates && lacksRdma)) {
                return null;
            }
            if (operates && !hasRoomFor(flow, envelope.operations())) {
                return SendStatus.FULL;
            }
            Admission.Verdict verdict =
                    envelope.silent() ? Admission.Verdict.TO_LOG : admission.judge(flow, 0, length, envelope);
            if (verdict.status != SendStatus.QUEUED) {
                return verdict.status;
            }
            SendLog target = verdict == Admission.Verdict.TO_LOG ? log : flow.deferredLog();
            if (plain) {
                appendAndCharge(target, flow, form, source, length);
            } else {
                appendApart(target, flow, form, source, length, envelope);
            }
            bulky = isWorthAWrite(length);
        } finally {
            lock.unlock();
        }
        if (operates) {
            transmitter.transmit(); // Its caller usually waits for it, so it is never left for a batch.
        } else if (bulky || envelope.cork() == null || !envelope.cork().tryHold(transmitter.write)) {
            transmitter.onAppended(bulky);
        }
        return SendStatus.QUEUED;
    }

    private static boolean isStale(Flow flow, @Nullable FlowRoute route) {
        return flow.retired || (route != null && route.isRetired()) || flow.account.isClosed();
    }

    private boolean hasRoomFor(Flow flow, List<Operation> more) {
        long waiting = ahead == null ? 0 : ahead.flows.measure(flow.key(), same -> same.operations);
        return flow.operations + waiting + more.size() <= RdsSocket.MAX_PENDING_OPERATIONS;
    }

    private boolean isWorthAWrite(int length) {
        int gathered = LONG_DATAGRAMS_PER_WRITE * Math.min(length, WORTH_A_WRITE_BYTES);
        return log.hasUnsent(Math.max(WORTH_A_WRITE_BYTES, gathered));
    }

    private <T> void appendAndCharge(SendLog target, Flow flow, Payload<T> form, T source, int length) {
        // Charge before copying: the atomic add would stall on the copy's stores.
        flow.account.charge(1, length + RdsSocket.DATAGRAM_OVERHEAD_BYTES);
        try {
            append(target, flow, form, source, length);
        } catch (RuntimeException | Error failure) {
            flow.account.charge(-1, -length - RdsSocket.DATAGRAM_OVERHEAD_BYTES);
            flow.wakeSenders();
            throw failure;
        }
        askPeerForAck = askPeerForAck || flow.account.isPressed(flow.pendingBytes);
    }

    /** A datagram with a receipt, an extension or an operation gets a frame to itself. */
    private <T> void appendApart(SendLog target, Flow flow, Payload<T> form, T source, int length, Envelope envelope) {
        target.outcomes.reserveReceipt(); // Nothing may run out of heap once the datagram is in the log.
        if (!envelope.operations().isEmpty() && !envelope.silent()) {
            releaseAll(flow);
        }
        target.seal();
        long sequence = target.nextSequence();
        if (!envelope.silent()) {
            appendAndCharge(target, flow, form, source, length);
            target.stampLast(envelope);
            target.seal();
        }
        Consumer<Delivery> receipt = envelope.receipt();
        if (receipt != null && !envelope.silent()) {
            target.outcomes.owe(sequence, receipt);
            askPeerForAck = true;
        }
        if (!envelope.operations().isEmpty()) {
            operations.add(flow, envelope, sequence);
        }
    }

    int offerAll(Flow flow, FlowRoute route, ByteBuffer[] payloads, int from, int to) {
        int next = from;
        long bytes = 0;
        boolean bulky;
        lock.lock();
        try {
            while (next < to && bytes < WORTH_A_WRITE_BYTES && !isStale(flow, route)) {
                int length = payloads[next].remaining();
                if (length > RdsSocket.MAX_DATAGRAM_BYTES
                        || admission.judge(flow, bytes, length, Envelope.PLAIN) != Admission.Verdict.TO_LOG) {
                    break;
                }
                append(log, flow, Payload.SINGLE, payloads[next], length);
                bytes += length + RdsSocket.DATAGRAM_OVERHEAD_BYTES;
                next++;
            }
        } catch (OutOfMemoryError full) {
            // The caller must learn how many were queued. It sends the next one by itself.
        } finally {
            flow.account.charge(next - from, bytes);
            askPeerForAck = askPeerForAck || flow.account.isPressed(flow.pendingBytes);
            bulky = next > from && isWorthAWrite((int) (bytes / (next - from)) - RdsSocket.DATAGRAM_OVERHEAD_BYTES);
            lock.unlock();
        }
        if (next > from) {
            transmitter.onAppended(bulky);
        }
        return next - from;
    }

    private <T> void append(SendLog target, Flow flow, Payload<T> form, T source, int length) {
        int sourcePort = flow.account.port();
        int charge = length + RdsSocket.DATAGRAM_OVERHEAD_BYTES;
        target.append(sourcePort, flow.port.number, form, source, length);
        uncountedDatagrams += sourcePort == Header.PING_PORT ? 0 : 1;
        uncountedBytes += length;
        if (target.equals(log)) {
            flow.add(charge, false);
            flow.port.credit -= charge;
        } else {
            onDeferred(flow, charge);
        }
    }

    private void onDeferred(Flow flow, int charge) {
        if (flow.port.deferring.isEmpty() && !stalled && !flow.port.isCongested()) {
            ports.ask(flow.port, charge);
        }
        flow.add(charge, true);
    }

    /** Moves some of a flow's deferred datagrams to the send log. Returns false if the credit does not cover the oldest frame. */
    boolean release(Flow flow, long credit) {
        long charge = flow.deferredLog().moveOldestTo(log, credit);
        if (charge == 0) {
            return false;
        }
        flow.onReleased(charge);
        askPeerForAck = true;
        transmitter.transmitSoon();
        return true;
    }

    /** Puts a flow's deferred datagrams in the send log with no credit, since an operation's datagram must follow them there. */
    void releaseAll(Flow flow) {
        while (flow.deferredBytes > 0) {
            release(flow, Long.MAX_VALUE);
        }
    }

    /** Returns the loop of its lane, which is the control loop while there is no link. Any thread may call this. */
    public IoLoop loop() {
        return transmitter.loop();
    }

    /** Moves to another loop if its link does, while nothing is being written. Needs the control lock. */
    public boolean moveTo(IoLoop next, BooleanSupplier moveLink) {
        return transmitter.whileHalted(() -> {
            boolean moved = moveLink.getAsBoolean();
            if (moved) {
                transmitter.moveTo(next);
                logChunks.source = deferredChunks.source = next.memory().sending();
            }
            return moved;
        });
    }

    /** Begins to write to a new link, from the oldest frame. */
    public void attach(LinkWriter writer) {
        transmitter.attach(writer);
        setLink(writer);
        setLacksRdma(writer.rdma() == RdmaExecutor.NONE);
        transmitter.transmit();
    }

    /** Stops writing. The link gets no write after this. */
    public void detach() {
        transmitter.attach(null);
        setLink(null);
    }

    private void setLink(@Nullable LinkWriter writer) {
        lock.run(() -> {
            linked = writer != null;
            progress.reset();
            setStalled(!linked);
            ports.onLink(writer);
        });
    }

    boolean isStalled() {
        return stalled;
    }

    /** Counts the lane as stalled if its oldest frame has not moved for a while, going by earlier calls. Returns whether a later call could. */
    public boolean checkProgress() {
        lock.lock();
        try {
            resumeIfEmpty();
            if (!stalled && !log.isEmpty() && progress.isStuckAt(log.oldestSequence())) {
                setStalled(true);
                flows.forEach(Flow::wakeSenders);
            }
            return ports.findLate(loop().now(), progress.period()) || (!stalled && !log.isEmpty());
        } finally {
            lock.unlock();
        }
    }

    /** Runs at each heartbeat while the lane has a link. */
    public void onHeartbeat() {
        checkProgress();
        lock.run(() -> ports.repeatRequests(loop().now()));
    }

    private void setStalled(boolean now) {
        stalled = now;
        logChunks.setStalled(now);
        if (now) {
            flows.forEach(flow -> flow.setStalled(true));
        }
    }

    private void resume() {
        if (stalled && linked) {
            setStalled(false);
            ports.reviewAll();
        }
    }

    boolean isPeerDown() {
        return ahead == null ? peerDown : ahead.peerDown;
    }

    /** Says whether the peer is known to be down, which ends the sends that wait only while it is up. */
    public void setPeerDown(boolean down) {
        if (peerDown != down) {
            peerDown = down;
            if (down) {
                lock.run(() -> flows.forEach(Flow::wakeEverySender));
            }
        }
    }

    boolean lacksRdma() {
        return lacksRdma;
    }

    /** Says whether the peer is known to have no RDMA. If so, the operations that wait are failed. */
    public void setLacksRdma(boolean lacks) {
        lock.run(() -> lacksRdma = lacks);
        if (lacks) {
            operations.cancel(operation -> true, RdmaOutcome.UNSUPPORTED);
        }
    }

    public long pendingBytes() {
        return lock.get(() -> inFlight
                + flows.deferring().stream()
                        .mapToLong(flow -> flow.deferredBytes)
                        .sum());
    }

    /** Returns the oldest datagram's age in nanoseconds. Each call dates the datagrams that have come since the last. */
    public long sampleOldestAge() {
        return lock.get(() -> {
            long now = loop().now();
            long age = log.sampleOldestAge(now);
            for (Flow flow : flows.deferring()) {
                age = Math.max(age, flow.deferredLog().sampleOldestAge(now));
            }
            return age;
        });
    }

    /**
     * Shows a visitor the frames that have been transmitted on this link, or else the others. Deferred ones come last, with the
     * shift that gives them the sequences that they would get now.
     */
    public void visit(boolean transmitted, LongFunction<SendLog.Visitor> visitorForShift) {
        lock.run(() -> {
            log.visit(transmitted, visitorForShift.apply(0));
            long next = log.nextSequence();
            for (Flow flow : transmitted ? List.<Flow>of() : flows.deferring()) {
                SendLog deferred = flow.deferredLog();
                long shift = next - deferred.oldestSequence();
                deferred.visit(false, visitorForShift.apply(shift));
                next = deferred.nextSequence() + shift;
            }
        });
    }

    /** Returns, once, whether a sender has asked for a prompt ack. Needs this queue's lock. */
    public boolean takeAskPeerForAck() {
        boolean wanted = askPeerForAck;
        askPeerForAck = false;
        return wanted;
    }

    /** Settles every frame up to a sequence that the peer named. Under the loop's lock. */
    public void acknowledge(long through, Delivery outcome) throws ProtocolViolation {
        lock.lock();
        try {
            if (Long.compareUnsigned(through, log.claimed()) > 0) {
                throw new ProtocolViolation(
                        "an ack names sequence " + Long.toUnsignedString(through) + ", which was never sent");
            }
            long before = inFlight;
            log.release(through, outcome);
            if (inFlight < before) {
                progress.onAck(through, before - inFlight, log.isEmpty(), loop().pollStartNanos());
                resume();
            }
        } finally {
            lock.unlock();
        }
    }

    /** Gives up everything, as {@link #giveUp(Collection, Delivery)} does. */
    public void giveUp(Delivery unbegun) {
        giveUp(lock.get(flows::all), unbegun);
    }

    /**
     * Gives up some flows' datagrams, and returns how many. Those that had not begun get {@code unbegun}. Operations that had
     * not begun are cancelled.
     */
    public long giveUp(Collection<Flow> chosen, Delivery unbegun) {
        long count = transmitter.whileHalted(() -> {
            long logged = chosen.stream()
                    .mapToLong(flow -> flow.pendingBytes - flow.deferredBytes)
                    .sum();
            long removed = logged == 0 ? 0 : log.giveUp(chosen, unbegun, logged, inFlight);
            for (Flow flow : chosen) {
                if (flow.deferredBytes > 0) {
                    removed += flow.deferredLog().remove((sequence, key, begun) -> unbegun);
                }
            }
            chosen.forEach(operations::giveUp);
            chosen.stream().filter(flow -> !flow.retired).forEach(flow -> ports.review(flow.port));
            resumeIfEmpty();
            return removed;
        });
        transmitter.transmit();
        return count;
    }

    /** No ack will come for frames that were removed from the send log. */
    private void resumeIfEmpty() {
        if (log.isEmpty()) {
            resume();
        }
    }

    /** Lets go of all that concerned the peer's previous incarnation. Datagrams that were never transmitted stay, unless they went with an operation. */
    public void forgetTransmitted() {
        transmitter.edit((sequence, key, begun) -> begun ? Delivery.UNKNOWN : null);
        operations.forget();
        lock.run(ports::forget);
    }

    /** Retires every flow if nothing here needs the peer, so that the next send has to announce itself. */
    public boolean retireIfIdle() {
        return lock.get(() -> {
            if (!log.isEmpty() || deferredChunks.bytes() > 0 || !operations.isEmpty() || ports.hasCongested()) {
                return false;
            }
            flows.all().forEach(flows::retire);
            return true;
        });
    }

    /** Gives up every frame and retires every flow. The link must be detached. */
    public void destroy(Delivery unbegun) {
        // Flows close first: a datagram that slipped in after the last frame was settled would be lost.
        List<Flow> all = lock.get(() -> {
            flows.forEach(Flow::retire);
            return flows.all();
        });
        giveUp(all, unbegun);
        lock.run(() -> all.forEach(flows::retire));
        publishCounts();
    }

    /** Takes over everything from a queue that has no link, and nothing that was transmitted. */
    public void absorb(SendQueue other) {
        other.lock.run(() -> lock.run(() -> {
            Flow[] taken = flows.prepareToAbsorb(other.flows);
            long first = log.nextSequence();
            boolean empty = other.log.isEmpty();
            long shift = log.adopt(other.log); // From here until the flows have counted these, nothing allocates.
            askPeerForAck |= other.askPeerForAck;
            operations.adopt(other.operations, first, empty, shift);
            flows.absorb(other.flows, taken);
        }));
        other.publishCounts();
        setLacksRdma(lacksRdma);
        transmitter.transmit();
    }

    /** Adds this queue's sends to the node's counters. They are kept here so that a send pays no atomic for them. */
    public void publishCounts() {
        lock.run(() -> {
            resources.counters().add(Counter.DATAGRAMS_SENT, uncountedDatagrams);
            resources.counters().add(Counter.BYTES_SENT, uncountedBytes);
            uncountedDatagrams = uncountedBytes = 0;
        });
    }

    /** Returns what a backlog's flow has in the queue that it waits behind. */
    long bytesAhead(Flow flow) {
        return ahead == null ? 0 : ahead.flows.measure(flow.key(), same -> same.pendingBytes);
    }
}
