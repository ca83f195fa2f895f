package io.rds4j.core.send;

import io.rds4j.Delivery;
import io.rds4j.core.wire.Bundle;
import io.rds4j.core.wire.Header;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Gives each frame that leaves a send log its outcome: frees its charge and sends its receipt. Under the queue's lock. */
final class OutcomeTracker {
    private final IntFunction<@Nullable Flow> flows;

    /** Whether its log is a flow's deferred one. */
    private final boolean deferred;

    private @Nullable OwedReceipt oldest;
    private @Nullable OwedReceipt newest;
    private @Nullable OwedReceipt reserved;

    // Neighbouring frames of one flow with one outcome are settled together.
    private @Nullable Flow runFlow;
    private Delivery runOutcome = Delivery.DELIVERED;
    private int runCount;
    private long runBytes;

    static final class OwedReceipt {
        private long sequence;

        /** Null once it has been sent out of turn. */
        private @Nullable Consumer<Delivery> receiver;

        private @Nullable OwedReceipt next;
    }

    /** Makes one whose {@code flows} gives the flow for a frame's ports. */
    OutcomeTracker(IntFunction<@Nullable Flow> flows, boolean deferred) {
        this.flows = flows;
        this.deferred = deferred;
    }

    /** Allocates in advance what the next {@link #owe} needs. */
    void reserveReceipt() {
        if (reserved == null) {
            reserved = new OwedReceipt();
        }
    }

    void owe(long sequence, Consumer<Delivery> receiver) {
        reserveReceipt();
        OwedReceipt owed = Objects.requireNonNull(reserved);
        reserved = null;
        owed.sequence = sequence;
        owed.receiver = receiver;
        append(owed);
    }

    /** Hands over the receipts owed up to a sequence, whose frames have gone to another log with {@code shift} added. */
    void moveReceiptsTo(OutcomeTracker target, long through, long shift) {
        while (oldest != null && oldest.sequence <= through) {
            OwedReceipt owed = removeOldest();
            owed.sequence += shift;
            target.append(owed);
        }
    }

    /** Returns the receipt owed for a frame, if any. {@code previous} is the last that was found, for the frames in order. */
    @Nullable
    OwedReceipt find(long sequence, @Nullable OwedReceipt previous) {
        OwedReceipt owed =
                previous == null || oldest == null || previous.sequence < oldest.sequence ? oldest : previous.next;
        return owed != null && owed.sequence == sequence ? owed : null;
    }

    /** Settles the log's oldest frame that has not been settled or {@linkplain #keep kept}. End with {@link #flush}. */
    void settle(ByteBuffer buffer, int at, Delivery outcome) {
        settle(buffer, at, outcome, isOwed(buffer, at) ? removeOldest() : null);
    }

    /** Settles any frame, given its receipt. If the frame stays in the log, {@link #skip} it when its turn comes. */
    void settle(ByteBuffer buffer, int at, Delivery outcome, @Nullable OwedReceipt owed) {
        int key = Header.ports(buffer, at);
        Flow flow = runFlow;
        if (flow == null || flow.key() != key || outcome != runOutcome) {
            flush();
            flow = runFlow = Objects.requireNonNull(flows.apply(key));
            runOutcome = outcome;
        }
        int count = Bundle.count(buffer, at);
        int bytes = SendLog.charge(buffer, at);
        if (owed != null) {
            flow.settle(1, bytes, deferred, outcome, owed.receiver);
            owed.receiver = null;
        } else {
            runCount += count;
            runBytes += bytes;
        }
    }

    /** Passes over a frame that stays. A walk that keeps any frame must visit all, to leave the receipts in order. */
    void keep(ByteBuffer buffer, int at) {
        if (isOwed(buffer, at)) {
            append(removeOldest());
        }
    }

    /** Passes over a frame that was settled out of turn, and is leaving. */
    void skip(ByteBuffer buffer, int at) {
        if (isOwed(buffer, at)) {
            removeOldest();
        }
    }

    void flush() {
        if (runFlow != null) {
            runFlow.settle(runCount, runBytes, deferred, runOutcome, null);
            runFlow.onSettled(runOutcome.isSuccess());
            runFlow = null;
            runCount = 0;
            runBytes = 0;
        }
    }

    private boolean isOwed(ByteBuffer buffer, int at) {
        return oldest != null && oldest.sequence == Header.sequence(buffer, at);
    }

    private void append(OwedReceipt owed) {
        if (newest == null) {
            oldest = owed;
        } else {
            newest.next = owed;
        }
        newest = owed;
    }

    private OwedReceipt removeOldest() {
        OwedReceipt owed = Objects.requireNonNull(oldest);
        oldest = owed.next;
        newest = oldest == null ? null : newest;
        owed.next = null;
        return owed;
    }
}
