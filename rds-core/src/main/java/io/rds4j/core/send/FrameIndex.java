package io.rds4j.core.send;

import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.concurrent.IntMap;
import io.rds4j.core.concurrent.LinkedQueue;
import io.rds4j.core.wire.Header;
import org.jspecify.annotations.Nullable;

/**
 * Where each flow's frames are in a send log, so that giving up a flow costs nothing for the others' frames. A log makes one
 * only when it is asked to give up a small part, so sending pays nothing for it. Frames must not move while it is in use.
 */
final class FrameIndex {
    /** A frame's place. Its chunk is valid only while the log still has that sequence. */
    static final class Entry extends LinkedQueue.Node<Entry> {
        final Chunk chunk;
        final int at;
        final long sequence;
        final OutcomeTracker.@Nullable OwedReceipt receipt;

        private Entry(Chunk chunk, int at, long sequence, OutcomeTracker.@Nullable OwedReceipt receipt) {
            this.chunk = chunk;
            this.at = at;
            this.sequence = sequence;
            this.receipt = receipt;
        }
    }

    private final IntMap<LinkedQueue<Entry>> byKey = new IntMap<>();
    private final OutcomeTracker outcomes;
    private final long usefulBefore;
    private @Nullable Entry newest;
    private OutcomeTracker.@Nullable OwedReceipt newestReceipt;

    FrameIndex(OutcomeTracker outcomes, long nextSequence) {
        this.outcomes = outcomes;
        usefulBefore = nextSequence;
    }

    /** Returns whether every frame that it began with has left. Dropping it then keeps its size in step with the log's. */
    boolean isOutdated(long oldestSequence) {
        return oldestSequence >= usefulBefore;
    }

    /** Adds the frames that have come since the last call. If it throws, the index is of no further use. */
    void update(Chunk head, int headAt) {
        Entry last = newest;
        int at = last == null ? headAt : last.at + Header.frameBytes(last.chunk.bytes, last.at);
        for (Chunk chunk = last == null ? head : last.chunk; chunk != null; chunk = chunk.next, at = 0) {
            for (; at < chunk.end; at += Header.frameBytes(chunk.bytes, at)) {
                add(chunk, at);
            }
        }
    }

    private void add(Chunk chunk, int at) {
        long sequence = Header.sequence(chunk.bytes, at);
        OutcomeTracker.OwedReceipt receipt = outcomes.find(sequence, newestReceipt);
        Entry entry = new Entry(chunk, at, sequence, receipt);
        int key = Header.ports(chunk.bytes, at);
        LinkedQueue<Entry> frames = byKey.get(key);
        if (frames == null) {
            frames = new LinkedQueue<>();
            byKey.put(key, frames);
        }
        frames.add(entry);
        newest = entry;
        newestReceipt = receipt == null ? newestReceipt : receipt;
    }

    /** Forgets a flow's oldest frame and returns it, or returns null if it has none. */
    @Nullable
    Entry poll(int key) {
        LinkedQueue<Entry> frames = byKey.get(key);
        return frames == null ? null : frames.poll();
    }
}
