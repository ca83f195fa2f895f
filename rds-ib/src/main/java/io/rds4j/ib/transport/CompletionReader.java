package io.rds4j.ib.transport;

import io.rds4j.core.transport.UnexpectedFailure;
import io.rds4j.core.wire.ProtocolViolation;
import io.rds4j.ib.transport.ring.CallCounts;
import io.rds4j.ib.transport.ring.Reassembler;
import io.rds4j.ib.transport.ring.ReceiveRing;
import io.rds4j.ib.transport.ring.SendRing;
import io.rds4j.ib.verbs.CompletionQueue;
import io.rds4j.ib.verbs.CompletionStatus;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Drains one link's completion queue: delivers received frames, frees completed sends and posts receives again. */
final class CompletionReader {
    private static final int BATCHES_PER_POLL = 4;

    private final IbLink link;
    private final CallCounts calls;
    private final Reassembler reassembler;
    private boolean draining;
    private boolean framesDelivered;
    private boolean writable;
    private boolean corrupt;

    CompletionReader(IbLink link, CallCounts calls) {
        this.link = link;
        this.calls = calls;
        reassembler = new Reassembler(() -> link.loop().memory().scratch(), this::deliver);
    }

    /** Returns whether the caller is inside a callback of this reader. */
    boolean isDraining() {
        return draining;
    }

    /** Returns whether a stalled writer has been given space since the last call. */
    boolean takeWritable() {
        boolean was = writable;
        writable = false;
        return was;
    }

    void discardPartialFrame() {
        reassembler.discard();
    }

    /** Handles a bounded number of completions, and returns whether there were any. */
    boolean drainSome(LinkQueues open) {
        boolean worked = false;
        for (int batch = 0; batch < BATCHES_PER_POLL && link.isPolled(); batch++) {
            int count = drain(open);
            worked |= count > 0;
            refill(open);
            if (count < CompletionQueue.BATCH) {
                open.receives().caughtUp();
                break;
            }
        }
        endFrames();
        return worked;
    }

    /** Reads as much as the queue can hold, and posts no receive meanwhile. */
    boolean drainAll(LinkQueues open) {
        int total = 0;
        int count;
        do {
            count = drain(open);
            total += count;
        } while (count > 0 && total < SendRing.DEPTH + ReceiveRing.DEPTH && link.isPolled());
        endFrames();
        return total > 0;
    }

    private int drain(LinkQueues open) {
        CompletionQueue completions = open.completions();
        draining = true;
        try {
            calls.polls.increment();
            int count = completions.poll();
            for (int i = 0; i < count; i++) {
                int status = completions.status(i);
                long id = completions.id(i);
                if (status == CompletionStatus.FLUSHED) {
                    link.onQueuePairFailed(CompletionStatus.describe(status));
                } else if (status != CompletionStatus.SUCCESS) {
                    link.onRequestFailed(CompletionStatus.describe(status));
                } else if (id == ReceiveRing.ID) {
                    onReceive(open.receives(), completions.bytes(i));
                } else {
                    writable |= open.sends().complete(id);
                }
                if (id != ReceiveRing.ID) {
                    open.oneSided().onCompletion(id, status);
                }
            }
            return count;
        } catch (IOException cause) {
            link.onFailed(cause);
            return 0;
        } catch (RuntimeException | Error unexpected) {
            // The rest of the batch is lost, so the rings no longer match the device's queues.
            abandon(UnexpectedFailure.wrap(unexpected));
            return 0;
        } finally {
            draining = false;
        }
    }

    private void onReceive(ReceiveRing receives, int bytes) {
        if (corrupt) {
            return;
        }
        link.openIfAccepting();
        ByteBuffer buffer = receives.buffer();
        int at = receives.offset();
        receives.advance();
        if (link.isOpen()) {
            try {
                reassembler.accept(buffer, at, bytes);
            } catch (IOException cause) {
                abandon(cause);
            }
        }
    }

    /** Fails the link, and discards every later receive. */
    private void abandon(IOException cause) {
        corrupt = true;
        link.replaceFailure(cause);
    }

    private void deliver(ByteBuffer buffer, int at) throws ProtocolViolation {
        framesDelivered = true;
        link.handler().onFrame(buffer, at);
    }

    private void endFrames() {
        if (framesDelivered) {
            framesDelivered = false;
            if (link.isOpen()) {
                link.handler().onFramesEnd();
            }
        }
    }

    private void refill(LinkQueues open) {
        if (link.wantsReceives()) {
            try {
                open.receives().refill();
            } catch (IOException cause) {
                link.onFailed(cause);
            } catch (RuntimeException | Error unexpected) {
                link.onFailed(UnexpectedFailure.wrap(unexpected));
            }
        }
    }
}
