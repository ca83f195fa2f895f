package io.rds4j.core.send;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.concurrent.BitMap;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.flow.Resources;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.wire.CongestionMap;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.ProtocolViolation;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * One ordered stream of datagrams to a peer: its send log, its flows and the peer's congested ports. They outlive links.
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

    /** Whether the peer is known to have no RDMA. Written under this queue's lock. */
    private volatile boolean lacksRdma;

    /** Whether its lane has a link. */
    private volatile boolean linked;

    private final Resources resources;
    /** For a backlog, the queue that it waits behind. Its lock comes after this one's. */
    private final @Nullable SendQueue ahead;

    private final OutcomeTracker outcomes = new OutcomeTracker();
    private final QueueAgeSampler samples = new QueueAgeSampler();

    /** Made when the peer first reports a congested port, as most never do. */
    private volatile @Nullable BitMap congested;

    private volatile int congestedPorts;
    private boolean askPeerForAck;
    private long uncountedDatagrams;
    private long uncountedBytes;

    public SendQueue(Resources resources, long firstSequence) {
        this(resources, null, firstSequence);
    }

    private SendQueue(Resources resources, @Nullable SendQueue ahead, long firstSequence) {
        this.resources = resources;
        this.ahead = ahead;
        log = new SendLog(resources.memory().sending(), outcomes, firstSequence);
        operations = new OperationQueue(this, resources.counters());
        transmitter = new Transmitter(resources, lock, log, operations);
    }

    /** Returns a queue that is never given a link, and that admits only what this one would. */
    public SendQueue newBacklog() {
        SendQueue backlog = new SendQueue(resources, this, lock.get(log::nextSequence));
        backlog.lacksRdma = lacksRdma;
        backlog.log.setBundling(lock.get(log::isBundling));
        return backlog;
    }

    <T> @Nullable SendStatus offer(Flow flow, Payload<T> form, T source, int length, Envelope envelope) {
        boolean plain = envelope.isPlain();
        boolean operates = !plain && !envelope.operations().isEmpty();
        boolean bulky;
        lock.lock();
        try {
            SendStatus status = operates ? admit(flow, length, envelope) : admit(flow, 0, length);
            if (status != SendStatus.QUEUED) {
                return status;
            }
            if (plain) {
                appendAndCharge(flow, form, source, length);
            } else {
                appendApart(flow, form, source, length, envelope);
            }
            bulky = isWorthAWrite(length);
        } finally {
            lock.unlock();
        }
        if (operates) {
            transmitter.transmit(); // Its caller usually waits for it, so it is never left for a batch.
        } else {
            transmitter.onAppended(bulky);
        }
        return SendStatus.QUEUED;
    }

    private boolean isWorthAWrite(int length) {
        int gathered = LONG_DATAGRAMS_PER_WRITE * Math.min(length, WORTH_A_WRITE_BYTES);
        return log.hasUnsent(Math.max(WORTH_A_WRITE_BYTES, gathered));
    }

    private <T> void appendAndCharge(Flow flow, Payload<T> form, T source, int length) {
        // Charge before copying: the atomic add would stall on the copy's stores.
        flow.account.charge(1, length + RdsSocket.DATAGRAM_OVERHEAD_BYTES);
        try {
            append(flow, form, source, length);
        } catch (RuntimeException | Error failure) {
            flow.account.charge(-1, -length - RdsSocket.DATAGRAM_OVERHEAD_BYTES);
            flow.account.roomChanged();
            throw failure;
        }
        askPeerForAck |= flow.account.isPressed(flow.heldBytes);
    }

    /** A datagram with a receipt, an extension or an operation gets a frame to itself. */
    private <T> void appendApart(Flow flow, Payload<T> form, T source, int length, Envelope envelope) {
        outcomes.reserveReceipt(); // Nothing may run out of heap once the datagram is in the log.
        operations.reserve(envelope.operations().size());
        log.seal();
        long sequence = log.nextSequence();
        if (!envelope.silent()) {
            appendAndCharge(flow, form, source, length);
            log.stampLast(envelope);
            log.seal();
        }
        Consumer<Delivery> receipt = envelope.receipt();
        if (receipt != null && !envelope.silent()) {
            outcomes.owe(sequence, receipt);
            askPeerForAck = true;
        }
        if (!envelope.operations().isEmpty()) {
            operations.add(flow, envelope, sequence);
        }
    }

    int offerAll(Flow flow, ByteBuffer[] payloads, int from, int to) {
        int next = from;
        long bytes = 0;
        boolean bulky;
        lock.lock();
        try {
            while (next < to && bytes < WORTH_A_WRITE_BYTES) {
                int length = payloads[next].remaining();
                if (length > RdsSocket.MAX_DATAGRAM_BYTES || admit(flow, bytes, length) != SendStatus.QUEUED) {
                    break;
                }
                append(flow, Payload.SINGLE, payloads[next], length);
                bytes += length + RdsSocket.DATAGRAM_OVERHEAD_BYTES;
                next++;
            }
        } catch (OutOfMemoryError full) {
            // The caller must learn how many were queued. It sends the next one by itself.
        } finally {
            flow.account.charge(next - from, bytes);
            askPeerForAck |= flow.account.isPressed(flow.heldBytes);
            bulky = next > from && isWorthAWrite((int) (bytes / (next - from)) - RdsSocket.DATAGRAM_OVERHEAD_BYTES);
            lock.unlock();
        }
        if (next > from) {
            transmitter.onAppended(bulky);
        }
        return next - from;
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
                log.useCache(next.memory().sending());
            }
            return moved;
        });
    }

    /** Begins to write to a new link, from the oldest frame. */
    public void attach(LinkWriter writer) {
        transmitter.attach(writer);
        linked = true;
        setLacksRdma(writer.rdma() == RdmaExecutor.NONE);
        transmitter.transmit();
    }

    /** Stops writing. The link gets no write after this. */
    public void detach() {
        linked = false;
        transmitter.attach(null);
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

    boolean isCongested(int port) {
        BitMap ports = ahead == null ? congested : ahead.congested;
        return ports != null && ports.test(port);
    }

    public int congestedPorts() {
        return congestedPorts;
    }

    public long pendingBytes() {
        return lock.get(() ->
                outcomes.flows().stream().mapToLong(flow -> flow.heldBytes).sum());
    }

    /** Returns the oldest datagram's age in nanoseconds. Each call dates the datagrams that have come since the last. */
    public long sampleOldestAge() {
        return lock.get(() -> samples.look(log.oldestSequence(), log.nextSequence(), loop().now()));
    }

    /** Returns, once, whether a sender has asked for a prompt ack. Needs this queue's lock. */
    public boolean takeAskPeerForAck() {
        boolean wanted = askPeerForAck;
        askPeerForAck = false;
        return wanted;
    }

    public boolean hasFlow(int key) {
        return hasFlow(key, flow -> true);
    }

    public boolean hasFlow(int key, Predicate<Flow> test) {
        return lock.get(() -> {
            Flow flow = outcomes.find(key);
            return flow != null && test.test(flow);
        });
    }

    public Flow flow(SendAccount account, int port) {
        return lock.get(() -> {
            Flow flow = outcomes.find(Flow.key(account.port(), port));
            if (flow == null) {
                flow = new Flow(this, account, port);
                outcomes.add(flow);
            }
            return flow;
        });
    }

    /** Settles every frame up to a sequence that the peer named. */
    public void acknowledge(long through, Delivery outcome) throws ProtocolViolation {
        lock.lock();
        try {
            if (Long.compareUnsigned(through, log.claimed()) > 0) {
                throw new ProtocolViolation(
                        "an ack names sequence " + Long.toUnsignedString(through) + ", which was never sent");
            }
            log.release(through, outcome);
        } finally {
            lock.unlock();
        }
    }

    public void onCongestionMap(ByteBuffer buffer, int at) {
        if (congested != null || !CongestionMap.isClear(buffer, at)) {
            BitMap ports = congestionMap();
            ports.readFrom(buffer, at + Header.BYTES);
            onCongestedCount(ports.count());
        }
    }

    /** Applies a {@link Control#CONGESTION} frame. */
    public void onCongestionChanges(ByteBuffer buffer, int at) throws ProtocolViolation {
        BitMap ports = congestionMap();
        int count = congestedPorts;
        try {
            for (int i = 1; i <= Control.field(buffer, at, 0); i++) {
                long change = Control.field(buffer, at, i);
                int port = (char) (change >> 1);
                if ((change & 1) != 0 && !ports.test(port)) {
                    ports.set(port);
                    count++;
                } else if ((change & 1) == 0 && ports.test(port)) {
                    ports.clear(port);
                    count--;
                }
            }
        } finally {
            onCongestedCount(count);
        }
    }

    private BitMap congestionMap() {
        BitMap ports = congested;
        if (ports == null) {
            ports = new BitMap(CongestionMap.PORTS);
            congested = ports;
        }
        return ports;
    }

    private void onCongestedCount(int count) {
        congestedPorts = count;
        lock.lock();
        try {
            outcomes.wakeSenders();
        } finally {
            lock.unlock();
        }
    }

    /** Gives up the frames whose ports match, and returns how many. Those that had not begun get {@code unbegun}. Operations that had not begun are cancelled. */
    public long giveUp(IntPredicate ports, Delivery unbegun) {
        long count = transmitter.whileHalted(() -> {
            long removed =
                    log.remove((sequence, key, begun) -> !ports.test(key) ? null : begun ? Delivery.UNKNOWN : unbegun);
            operations.cancelHalted(operation -> ports.test(operation.flow().key()), RdmaOutcome.CANCELLED);
            return removed;
        });
        transmitter.transmit();
        return count;
    }

    /** Lets go of all that concerned the peer's previous incarnation. Datagrams that were never transmitted stay, unless they went with an operation. */
    public void forgetTransmitted() {
        transmitter.edit((sequence, key, begun) -> begun ? Delivery.UNKNOWN : null);
        operations.forget();
        congested = null;
        congestedPorts = 0;
        lock.run(outcomes::wakeSenders);
    }

    public boolean isIdle(Flow flow) {
        return lock.get(() -> flow.heldBytes == 0 && flow.operations == 0);
    }

    /** Retires a flow unless it holds something, or a sender may be waiting for its port to clear. */
    public void retireIfIdle(Flow flow) {
        lock.run(() -> {
            if (flow.heldBytes == 0 && (flow.account.isClosed() || (flow.operations == 0 && !isCongested(flow.port)))) {
                outcomes.retire(flow);
            }
        });
    }

    /** Retires every flow if nothing here needs the peer, so that the next send has to announce itself. */
    public boolean retireIfIdle() {
        return lock.get(() -> {
            if (!log.isEmpty() || !operations.isEmpty() || congestedPorts > 0) {
                return false;
            }
            outcomes.flows().forEach(outcomes::retire);
            return true;
        });
    }

    /** Retires every flow, so that senders ask for their routes again. What the flows hold stays, under new ones. */
    public void retireRoutes() {
        lock.run(() -> {
            Map<Flow, Flow> replacements = new HashMap<>();
            for (Flow old : outcomes.flows()) {
                outcomes.retire(old);
                if (old.heldBytes > 0 || old.operations > 0) {
                    Flow fresh = flow(old.account, old.port);
                    fresh.takeOver(old);
                    fresh.operations = old.operations;
                    replacements.put(old, fresh);
                }
            }
            operations.onFlowsReplaced(replacements);
        });
    }

    /** Gives up every frame and retires every flow. The link must be detached. */
    public void destroy(Delivery unbegun) {
        // Flows close first: a datagram that slipped in after the last frame was settled would be lost.
        List<Flow> flows = lock.get(() -> {
            List<Flow> all = outcomes.flows();
            all.forEach(flow -> flow.retired = true);
            return all;
        });
        giveUp(ports -> true, unbegun);
        lock.run(() -> flows.forEach(outcomes::retire));
        publishCounts();
    }

    /** Takes over everything from a queue that has no link, and nothing that was transmitted. */
    public void absorb(SendQueue other) {
        other.lock.run(() -> lock.run(() -> {
            long first = log.nextSequence();
            boolean empty = other.log.isEmpty();
            long shift = log.adopt(other.log);
            other.outcomes.moveReceiptsTo(outcomes, shift);
            askPeerForAck |= other.askPeerForAck;
            operations.adopt(other.operations, sequence -> empty ? first : Math.max(first, sequence + shift));
            for (Flow old : other.outcomes.flows()) {
                flow(old.account, old.port).takeOver(old);
                other.outcomes.retire(old);
            }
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

    private @Nullable SendStatus admit(Flow flow, int length, Envelope envelope) {
        if (flow.retired || flow.account.isClosed() || lacksRdma) {
            return null;
        }
        if (flow.operations + operationsAhead(flow) + envelope.operations().size() > RdsSocket.MAX_PENDING_OPERATIONS) {
            return SendStatus.FULL;
        }
        return envelope.silent() ? SendStatus.QUEUED : admit(flow, 0, length);
    }

    private @Nullable SendStatus admit(Flow flow, long uncharged, int length) {
        if (flow.retired || flow.account.isClosed()) {
            return null;
        }
        if (isCongested(flow.port)) {
            return SendStatus.CONGESTED;
        }
        if (!flow.account.admits(
                flow.heldBytes + bytesAhead(flow), uncharged, length + RdsSocket.DATAGRAM_OVERHEAD_BYTES)) {
            return SendStatus.FULL;
        }
        // In a JVM that is short of memory, dead peers may hold the node's whole share. A live one still moves.
        if (log.hasRoom(length) || (linked && log.hasRoomForFirst(length))) {
            return SendStatus.QUEUED;
        }
        resources.memory().stall(flow.account.wakeSenders);
        return log.hasRoom(length) ? SendStatus.QUEUED : SendStatus.FULL;
    }

    private long bytesAhead(Flow flow) {
        return ahead == null ? 0 : ahead.measure(flow.key(), same -> same.heldBytes);
    }

    private long operationsAhead(Flow flow) {
        return ahead == null ? 0 : ahead.measure(flow.key(), same -> same.operations);
    }

    private long measure(int key, ToLongFunction<Flow> amount) {
        return lock.get(() -> {
            Flow flow = outcomes.find(key);
            return flow == null ? 0L : amount.applyAsLong(flow);
        });
    }

    private <T> void append(Flow flow, Payload<T> form, T source, int length) {
        int sourcePort = flow.account.port();
        log.append(sourcePort, flow.port, form, source, length);
        flow.heldBytes += length + RdsSocket.DATAGRAM_OVERHEAD_BYTES;
        uncountedDatagrams += sourcePort == Header.PING_PORT ? 0 : 1;
        uncountedBytes += length;
    }
}
