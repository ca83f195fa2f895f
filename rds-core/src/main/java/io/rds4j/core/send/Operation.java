package io.rds4j.core.send;

import io.rds4j.Counter;
import io.rds4j.RdmaOutcome;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.flow.Counters;
import io.rds4j.core.transport.RdmaChannel;
import io.rds4j.core.transport.RdmaRequest;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An RDMA operation on its way. Its place in a queue is guarded by the lock of that queue's path. */
public final class Operation implements RdmaChannel.Listener {
    /** Told the outcome once, under locks. */
    public interface Completion {
        void onEnded(RdmaOutcome outcome, long oldValue);

        /** Asked each time that a silent read is dropped. After true the read waits to start again, and has not ended. */
        default boolean onReadDropped() {
            return false;
        }
    }

    public final RdmaRequest request;

    // Its places among its lane's and its flow's operations, until it starts.
    final Ring.Link<Operation> inLane = new Ring.Link<>(this);
    final Ring.Link<Operation> inFlow = new Ring.Link<>(this);

    /** Its place among its lane's started operations. */
    final Ring.Link<Operation> inStarted = new Ring.Link<>(this);

    /** Its place among those that await an answer on a link. */
    public final Ring.Link<Operation> inLink = new Ring.Link<>(this);

    private final Completion completion;

    /** Whether it waits for all that started before it. */
    boolean fenced;

    /** Whether its datagram waits for its end. */
    boolean holdsDatagram;

    /** Null until it is queued, and changed only under the control lock too. */
    @Nullable
    Flow flow;

    /** The sequence of its own datagram, or if it has none, of the first that was sent after it. */
    long sequence;

    /** Whether it was accepted before its peer was reported down, so that its cookie is that peer's as it then ran. */
    public boolean beforeDown;

    boolean hasDatagram;
    boolean issued;

    /** Whether its flow was given up, or its peer restarted, after it had started. */
    boolean orphaned;

    /** The atomic that was sent with it. */
    @Nullable
    Operation follower;

    public Operation(RdmaRequest request, boolean fenced, Completion completion) {
        this.request = request;
        this.completion = completion;
        this.fenced = fenced;
        // A datagram that overtook its read could close a use-once region under it.
        holdsDatagram = fenced || isRead();
    }

    public boolean isRead() {
        return request instanceof RdmaRequest.Transfer transfer && transfer.isRead();
    }

    public Flow flow() {
        return Objects.requireNonNull(flow);
    }

    /** Readies a dropped operation to start again, and returns whether it is to. */
    boolean rewind() {
        if (!isRead() || hasDatagram || orphaned || flow().retired || !completion.onReadDropped()) {
            return false;
        }
        ((RdmaRequest.Transfer) request).local().rewind();
        issued = false;
        return true;
    }

    /** Counts the outcome and reports it. */
    public void report(Counters counters, RdmaOutcome outcome, long oldValue) {
        counters.increment(outcome == RdmaOutcome.SUCCESS ? Counter.RDMA_SUCCEEDED : Counter.RDMA_FAILED);
        if (outcome == RdmaOutcome.SUCCESS && request instanceof RdmaRequest.Transfer transfer) {
            counters.add(Counter.RDMA_BYTES, transfer.local().length());
        }
        completion.onEnded(outcome, outcome == RdmaOutcome.SUCCESS ? oldValue : 0);
    }

    /** Cancels a silent operation unless it has begun, and returns whether it did. Needs the control lock. */
    public boolean withdraw() {
        return flow != null && flow.queue.operations.withdraw(this);
    }

    /** Frees the buffers of an operation that has begun, if its link can spare them, and returns whether it did. Needs the control lock. */
    public boolean abandon() {
        return flow().queue.transmitter.abandon(this);
    }

    /** Breaks the link of an operation that has begun, which soon ends it. Needs the control lock. */
    public void abort() {
        flow().queue.transmitter.resetLink();
    }

    @Override
    public void onIssued() {
        flow().queue.operations.onIssued(this, null);
        flow().queue.transmitter.transmit();
    }

    @Override
    public void onEnded(RdmaOutcome outcome, long oldValue) {
        flow().queue.operations.end(this, outcome, oldValue);
        flow().queue.transmitter.transmit();
    }
}
