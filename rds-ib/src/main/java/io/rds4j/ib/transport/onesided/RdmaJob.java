package io.rds4j.ib.transport.onesided;

import io.rds4j.RdmaOutcome;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.core.concurrent.MappedFiles;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.transport.Atomic;
import io.rds4j.core.transport.RdmaChannel;
import io.rds4j.core.transport.RdmaRequest;
import io.rds4j.core.transport.Scatter;
import io.rds4j.ib.transport.ring.RegisteredBlock;
import io.rds4j.ib.verbs.SendList;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One operation, as a series of work requests. Guarded by its link's send ring. */
final class RdmaJob {
    private static final FaultLog FAULTS = new FaultLog(LoggerFactory.getLogger(RdmaJob.class), System::nanoTime);

    /** Each try loses only to another's success, so this many mean a word that is far too busy. */
    private static final int MAX_SWAPS = 100_000;

    /**
     * One work request.
     *
     * @param piece the caller's bytes that it moves, or null for an atomic
     */
    record Step(
            RdmaJob job,
            long id,
            TransferMemory.Segment segment,
            @Nullable ByteBuffer piece) {}

    final Ring.Link<RdmaJob> place = new Ring.Link<>(this);
    final RdmaRequest request;
    final RdmaChannel.Listener listener;

    @Nullable
    RdmaOutcome outcome;

    long oldValue;
    boolean begun;

    private int stepsInFlight;
    private int swaps;
    private boolean pinning = true;

    RdmaJob(RdmaRequest request, RdmaChannel.Listener listener) {
        this.request = request;
        this.listener = listener;
    }

    /** Returns whether it needs no more work requests. A masked atomic may, until it has ended. */
    boolean isIssued() {
        return request instanceof RdmaRequest.Transfer transfer
                ? transfer.local().remaining() == 0
                : begun && change().isPlain();
    }

    /** Adds its next work request to a list, or returns null if that must wait for a completion. */
    @Nullable
    Step next(long id, SendList list, TransferMemory memory) throws IOException {
        Step step = request instanceof RdmaRequest.Transfer transfer
                ? nextPiece(id, list, memory, transfer)
                : stepsInFlight == 0 ? nextAtomic(id, list, memory) : null;
        stepsInFlight += step == null ? 0 : 1;
        return step;
    }

    private @Nullable Step nextPiece(long id, SendList list, TransferMemory memory, RdmaRequest.Transfer transfer)
            throws IOException {
        Scatter local = transfer.local();
        TransferMemory.Segment segment = null;
        if (pinning && memory.isWorthPinning(local.current())) {
            segment = memory.pin(local.current(), transfer.isRead());
            pinning = segment != null;
        }
        segment = segment != null ? segment : memory.block(local.current().remaining());
        if (segment == null) {
            return null;
        }
        long address = transfer.address() + local.length() - local.remaining();
        ByteBuffer piece = local.take(segment.length());
        if (transfer.isRead()) {
            list.addRead(
                    id,
                    segment.region(),
                    segment.offset(),
                    segment.length(),
                    address,
                    transfer.key(),
                    SendList.SIGNALLED);
        } else {
            list.addWrite(
                    id,
                    segment.region(),
                    segment.offset(),
                    segment.length(),
                    address,
                    transfer.key(),
                    SendList.SIGNALLED);
        }
        return new Step(this, id, segment, piece);
    }

    /** No device that we drive has masked atomics, so those swap in the result for a guessed value until the guess is right. */
    private @Nullable Step nextAtomic(long id, SendList list, TransferMemory memory) throws IOException {
        TransferMemory.Segment segment = memory.block(Long.BYTES);
        if (segment == null) {
            return null;
        }
        Atomic change = change();
        if (change instanceof Atomic.Add add && add.isPlain()) {
            list.addFetchAndAdd(
                    id,
                    segment.region(),
                    segment.offset(),
                    request.address(),
                    request.key(),
                    add.addend(),
                    SendList.SIGNALLED);
        } else {
            if (swaps++ == 0 && change instanceof Atomic.Swap swap) {
                oldValue = swap.expected();
            }
            list.addCompareAndSwap(
                    id,
                    segment.region(),
                    segment.offset(),
                    request.address(),
                    request.key(),
                    oldValue,
                    change.apply(oldValue),
                    SendList.SIGNALLED);
        }
        return new Step(this, id, segment, null);
    }

    /** Readies a step's memory for the device. */
    void beforePosting(Step step) {
        RegisteredBlock block = step.segment.block();
        if (block != null && step.piece != null && !isRead()) {
            block.bytes.put(0, step.piece, 0, step.piece.limit());
            MappedFiles.raiseFault();
        }
    }

    /** Takes a step's result, and sets the outcome if that was the last. */
    void onCompleted(Step step) {
        RegisteredBlock block = step.segment.block();
        stepsInFlight--;
        if (step.piece == null) {
            onWord(Objects.requireNonNull(block).bytes.getLong(0));
            return;
        }
        if (block != null && isRead()) {
            step.piece.put(0, block.bytes, 0, step.piece.limit());
            MappedFiles.raiseFault();
        }
        if (stepsInFlight == 0 && isIssued()) {
            outcome = RdmaOutcome.SUCCESS;
        }
    }

    private void onWord(long bigEndian) {
        long guess = oldValue;
        oldValue = ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN ? bigEndian : Long.reverseBytes(bigEndian);
        // A wrong guess changes nothing, which is all that is needed if the operation would not have either.
        if (change().isPlain() || oldValue == guess || change().apply(oldValue) == oldValue) {
            outcome = RdmaOutcome.SUCCESS;
        } else if (swaps == MAX_SWAPS) {
            FAULTS.warn(
                    "A masked atomic was given up, having changed nothing",
                    "others changed its word " + swaps + " times in a row");
            outcome = RdmaOutcome.OTHER_ERROR;
        }
    }

    private boolean isRead() {
        return request instanceof RdmaRequest.Transfer transfer && transfer.isRead();
    }

    private Atomic change() {
        return ((RdmaRequest.Update) request).change();
    }
}
