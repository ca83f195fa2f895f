package io.rds4j.core.send;

import io.rds4j.Delivery;
import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.buffer.ChunkPool;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.IntMap;
import io.rds4j.core.flow.MeteredChunks;
import io.rds4j.core.flow.QueueAgeSampler;
import io.rds4j.core.wire.Bundle;
import io.rds4j.core.wire.Credit;
import io.rds4j.core.wire.Header;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A queue's unacknowledged frames, in wire format and in sequence order, in a list of chunks. No frame spans chunks. A
 * cursor marks the first frame that the current link has not been given. An empty log holds no memory. Guarded by the
 * queue's lock; the transmitter reads its claimed run without it.
 *
 * <p>A flow's deferred datagrams are in a log too. That one is never transmitted, and its sequences only order its frames.
 *
 * <p>A frame that is given up may stay as a tombstone until the log is packed. Neither the head nor the cursor rests on one.
 */
public final class SendLog {
    /** Picks the frames to remove. */
    interface Filter {
        /** Returns the frame's outcome, or null to keep it. */
        @Nullable
        Delivery outcome(long sequence, int ports, boolean begun);
    }

    /** Looks at a frame, and returns whether to go on. */
    public interface Visitor {
        boolean visit(ByteBuffer bytes, int at);
    }

    /** A fuller chunk passes from one log to another as it is. Less is copied, so that it can share a write. */
    private static final int LEAST_MOVED_BYTES = 16 << 10;

    /** The flags of a tombstone. No frame that is transmitted has them. */
    private static final int TOMBSTONE = 0x80;

    final OutcomeTracker outcomes;

    private final MeteredChunks chunks;
    private final QueueAgeSampler samples = new QueueAgeSampler();

    private @Nullable Chunk head;
    private int headAt;
    private @Nullable Chunk tail;
    private int lastFrameAt;
    private @Nullable Chunk cursor;
    private int cursorAt;
    /** Whether the last link took bundles, so that small datagrams may share a frame. */
    private boolean bundling;

    private long lastBundled;
    private @Nullable FrameIndex index;
    private long tombstoneCharge;

    // The last frame takes more datagrams between these ports up to this offset, which is 0 once it is sealed.
    private int openPorts;
    private int openUntil;
    private int openCount;
    private int openFirstLength;

    private long nextSequence;

    /** The highest sequence that may have reached the peer, on any link. */
    private long begun;

    /** The highest sequence that was ever handed to a link, written or not. */
    private long claimed;

    private long released;

    /** No frame with this sequence or a later one may go yet, since it must follow an RDMA operation. */
    private long barrier = Long.MAX_VALUE;

    /** The chunk that the transmitter is reading, which must not be reused even if it leaves the list. */
    private @Nullable Chunk pinned;

    private boolean pinnedLeftList;
    private long begunBeforeClaim;
    private int claimAt;
    private int claimLastAt;

    SendLog(MeteredChunks chunks, OutcomeTracker outcomes, long firstSequence) {
        this.chunks = chunks;
        this.outcomes = outcomes;
        nextSequence = firstSequence;
        begun = claimed = released = firstSequence - 1;
    }

    static int charge(ByteBuffer buffer, int at) {
        return Credit.charge(buffer, at, Bundle.count(buffer, at));
    }

    public boolean isEmpty() {
        return head == null;
    }

    public long begun() {
        return begun;
    }

    long claimed() {
        return claimed;
    }

    /** Returns whether a frame whose transmission began is waiting for its ack. */
    public boolean hasBegunFrames() {
        return head != null && Header.sequence(head.bytes, headAt) <= begun;
    }

    /** Returns the sequence of the oldest datagram, or the next sequence if there is none. */
    long oldestSequence() {
        return head == null ? nextSequence : Bundle.firstSequence(head.bytes, headAt);
    }

    int oldestCharge() {
        return charge(Objects.requireNonNull(head).bytes, headAt);
    }

    long sampleOldestAge(long nowNanos) {
        return samples.look(oldestSequence(), nextSequence, nowNanos);
    }

    public long nextSequence() {
        return nextSequence;
    }

    void setBarrier(long sequence) {
        barrier = sequence;
    }

    void lowerBarrier(long sequence) {
        barrier = Math.min(barrier, sequence);
    }

    /** Returns whether a frame is ready to go. */
    public boolean hasUnsent() {
        return cursor != null && Header.sequence(cursor.bytes, cursorAt) < barrier;
    }

    /** Returns whether the next frame to transmit is a retransmission. */
    public boolean isResending() {
        return cursor != null && Header.sequence(cursor.bytes, cursorAt) <= begun;
    }

    /** Returns whether at least this much waits in one piece, or a whole chunk does. */
    public boolean hasUnsent(int bytes) {
        return cursor != null
                && (cursor.end - cursorAt >= bytes || (cursor != tail && tail != null && tail.end >= bytes));
    }

    /** Returns whether the current link has been given every frame before a sequence. */
    boolean hasSentAllBefore(long sequence) {
        return cursor == null || Bundle.firstSequence(cursor.bytes, cursorAt) >= sequence;
    }

    /** Returns the size of the chunk that it would take for a payload, or 0 if it needs none. */
    int nextChunkSize(int length) {
        int size = Header.BYTES + length;
        return tail != null && tail.hasRoom(size) ? 0 : ChunkPool.nextSize(tail, size);
    }

    boolean isBundling() {
        return bundling;
    }

    void setBundling(boolean on) {
        bundling = on;
        seal();
    }

    /** Has the next datagram begin a frame of its own. */
    void seal() {
        openUntil = 0;
    }

    /** Returns whether a bundle may be among the frames that have not gone. */
    boolean hasUnsentBundles() {
        return cursor != null && Header.sequence(cursor.bytes, cursorAt) <= lastBundled;
    }

    /** Appends a datagram and returns its sequence. If it throws, the log is as it was. */
    <T> long append(int sourcePort, int destinationPort, Payload<T> form, T source, int length) {
        Chunk chunk = tail;
        if (chunk == null
                || openUntil - chunk.end < Bundle.PREFIX_BYTES + length
                || openPorts != Flow.key(sourcePort, destinationPort)) {
            return appendFrame(sourcePort, destinationPort, form, source, length);
        }
        int at = chunk.end + Bundle.PREFIX_BYTES;
        form.moveTo(source, length, chunk.bytes, at);
        chunk.bytes.putChar(chunk.end, (char) length);
        chunk.extendTo(at + length);
        Bundle.update(chunk.bytes, lastFrameAt, chunk.end, nextSequence, ++openCount, openFirstLength);
        lastBundled = nextSequence;
        return nextSequence++;
    }

    private <T> long appendFrame(int sourcePort, int destinationPort, Payload<T> form, T source, int length) {
        int size = Header.BYTES + length;
        Chunk own = form.tryHandOver(source, chunks);
        Chunk chunk = own != null ? own : copyIn(form, source, length);
        int at = chunk.end;
        Header.write(chunk.bytes, at, nextSequence, length, sourcePort, destinationPort, 0);
        chunk.end = at + size;
        extend(chunk, at);
        if (bundling && Bundle.mayCarry(sourcePort, destinationPort)) {
            openPorts = Flow.key(sourcePort, destinationPort);
            openUntil = Math.min(chunk.capacity(), at + Header.BYTES + Bundle.MOST_BYTES);
            openCount = 1;
            openFirstLength = length;
        }
        return nextSequence++;
    }

    /** Copies a payload to where the next frame will be, and returns that chunk. */
    private <T> Chunk copyIn(Payload<T> form, T source, int length) {
        int size = Header.BYTES + length;
        Chunk chunk = chunkFor(size);
        try {
            form.moveTo(source, length, chunk.bytes, chunk.end + Header.BYTES);
            return chunk;
        } catch (RuntimeException | Error failure) {
            if (chunk != tail) {
                chunks.release(chunk);
            }
            throw failure;
        }
    }

    private Chunk chunkFor(int size) {
        return tail != null && tail.hasRoom(size) ? tail : chunks.take(ChunkPool.nextSize(tail, size));
    }

    /** Writes the extensions of the frame that was just appended. */
    void stampLast(Envelope envelope) {
        envelope.stamp(Objects.requireNonNull(tail).bytes, lastFrameAt);
    }

    /** Moves in every frame of a log that has transmitted none of them. Returns what was added to each one's sequence. */
    long adopt(SendLog other) {
        if (other.index != null || other.tombstoneCharge > 0 || other.headAt > 0) {
            other.remove((sequence, ports, begun) -> null);
        }
        long shift = nextSequence - other.oldestSequence();
        while (other.head != null) {
            other.moveFirstChunkTo(this, shift);
        }
        nextSequence = Math.max(nextSequence, other.nextSequence + shift);
        return shift;
    }

    /**
     * Moves the oldest frame, or all of the oldest chunk, to the end of another log, with their receipts. Nothing here may have
     * been transmitted. If it throws, both logs are as they were.
     *
     * @return their charge, which is at most {@code credit}, or 0 if that does not cover one frame
     */
    long moveOldestTo(SendLog target, long credit) {
        Chunk chunk = Objects.requireNonNull(head);
        int first = oldestCharge();
        if (first > credit) {
            return 0;
        }
        long shift = target.nextSequence - oldestSequence();
        if (headAt == 0 && chunk.end >= LEAST_MOVED_BYTES) {
            long whole = 0;
            for (int at = 0; at < chunk.end; at += Header.frameBytes(chunk.bytes, at)) {
                whole += charge(chunk.bytes, at);
            }
            if (whole <= credit) {
                moveFirstChunkTo(target, shift);
                return whole;
            }
        }
        int size = Header.frameBytes(chunk.bytes, headAt);
        Chunk copy = target.chunkFor(size);
        int to = copy.end;
        copy.bytes.put(to, chunk.bytes, headAt, size);
        copy.end = to + size;
        passOn(target, copy, to, shift);
        dropOldest();
        return first;
    }

    private void moveFirstChunkTo(SendLog target, long shift) {
        Chunk chunk = Objects.requireNonNull(head);
        head = cursor = chunk.next;
        cursorAt = 0;
        tail = head == null ? null : tail;
        chunk.next = null;
        chunks.moveTo(target.chunks, chunk);
        passOn(target, chunk, 0, shift);
    }

    /** Makes the frames of a chunk, from an offset on, the newest of another log. */
    private void passOn(SendLog target, Chunk chunk, int from, long shift) {
        target.extend(chunk, from);
        for (int at = from; at < chunk.end; at += Header.frameBytes(chunk.bytes, at)) {
            long sequence = Header.sequence(chunk.bytes, at) + shift;
            Header.setSequence(chunk.bytes, at, sequence);
            target.lastBundled = Bundle.count(chunk.bytes, at) > 1 ? sequence : target.lastBundled;
            target.lastFrameAt = at;
            target.nextSequence = sequence + 1;
        }
        outcomes.moveReceiptsTo(target.outcomes, target.nextSequence - 1 - shift, shift);
    }

    /** Hands the transmitter the frames from the cursor to the barrier, a tombstone or the end of its chunk, or only one. They count as begun at once; {@link #takeBackUnwritten} undoes that. */
    ByteBuffer claim(boolean oneFrame) {
        seal();
        Chunk chunk = Objects.requireNonNull(cursor);
        pinned = chunk;
        claimAt = cursorAt;
        claimLastAt = oneFrame ? cursorAt : lastOfRun(chunk);
        int end = claimLastAt + Header.frameBytes(chunk.bytes, claimLastAt);
        begunBeforeClaim = begun;
        begun = Math.max(begun, Header.sequence(chunk.bytes, claimLastAt));
        claimed = Math.max(claimed, begun);
        advanceCursor(chunk, end);
        return chunk.view(claimAt, end);
    }

    private int lastOfRun(Chunk chunk) {
        if (chunk == tail && tombstoneCharge == 0 && Header.sequence(chunk.bytes, lastFrameAt) < barrier) {
            return lastFrameAt;
        }
        int at = cursorAt;
        for (int next;
                (next = at + Header.frameBytes(chunk.bytes, at)) < chunk.end
                        && Header.sequence(chunk.bytes, next) < barrier
                        && !isTombstone(chunk, next); ) {
            at = next;
        }
        return at;
    }

    /** Puts the cursor on the first frame, from a place on, that is no tombstone. */
    private void advanceCursor(Chunk from, int at) {
        for (cursor = from, cursorAt = at; cursor != null; cursor = cursor.next, cursorAt = 0) {
            for (; cursorAt < cursor.end; cursorAt += Header.frameBytes(cursor.bytes, cursorAt)) {
                if (!isTombstone(cursor, cursorAt)) {
                    return;
                }
            }
        }
    }

    private boolean isTombstone(Chunk chunk, int at) {
        return tombstoneCharge > 0 && Header.flags(chunk.bytes, at) == TOMBSTONE;
    }

    /** Returns where the last frame of the run just claimed starts. */
    int lastClaimedAt() {
        return claimLastAt;
    }

    /**
     * Cuts a partly written run down to the rest of the frame that the write ended in, and takes back the others. The
     * first frame is kept even if none of it went, because it carries the ack.
     */
    void takeBackUnwritten(ByteBuffer run) {
        Chunk chunk = Objects.requireNonNull(pinned);
        int at = frameAround(chunk, claimAt, Math.max(claimAt, run.position() - 1));
        int end = at + Header.frameBytes(chunk.bytes, at);
        if (end < run.limit()) {
            run.limit(end);
            begun = Math.max(Math.max(begunBeforeClaim, released), Header.sequence(chunk.bytes, at));
            boolean acked = Header.sequence(chunk.bytes, end) <= released;
            cursor = acked ? head : chunk;
            cursorAt = acked ? headAt : end;
        }
    }

    /** Shows a visitor the frames before the cursor, or else those from it on, oldest first. */
    public void visit(boolean transmitted, Visitor visitor) {
        int at = transmitted ? headAt : cursorAt;
        for (Chunk chunk = transmitted ? head : cursor; chunk != null; chunk = chunk.next, at = 0) {
            for (; at < chunk.end; at += Header.frameBytes(chunk.bytes, at)) {
                if ((transmitted && chunk == cursor && at == cursorAt)
                        || !(isTombstone(chunk, at) || visitor.visit(chunk.bytes, at))) {
                    return;
                }
            }
        }
    }

    /** Says that the transmitter no longer reads its run. */
    void unpin() {
        if (pinned != null && pinnedLeftList) {
            chunks.release(pinned);
        }
        pinned = null;
        pinnedLeftList = false;
    }

    long released() {
        return released;
    }

    /** Settles and frees every frame up to a sequence. */
    void release(long through, Delivery outcome) {
        released = Math.max(released, through);
        while (head != null && Header.sequence(head.bytes, headAt) <= through) {
            outcomes.settle(head.bytes, headAt, outcome);
            dropOldest();
            dropTombstones();
        }
        outcomes.flush();
        dropIndexIfOutdated();
    }

    private void dropTombstones() {
        while (head != null && isTombstone(head, headAt)) {
            tombstoneCharge -= charge(head.bytes, headAt);
            outcomes.skip(head.bytes, headAt);
            dropOldest();
        }
    }

    private void dropIndexIfOutdated() {
        if (index != null && index.isOutdated(oldestSequence())) {
            index = null;
        }
    }

    private void dropOldest() {
        Chunk chunk = Objects.requireNonNull(head);
        boolean atCursor = chunk == cursor && headAt == cursorAt;
        headAt += Header.frameBytes(chunk.bytes, headAt);
        if (headAt == chunk.end) {
            head = chunk.next;
            headAt = 0;
            tail = head == null ? null : tail;
            free(chunk);
        }
        if (atCursor) {
            cursor = head;
            cursorAt = headAt;
        }
    }

    /** Puts every frame back in line, and returns how many datagrams had begun. Nothing may be pinned. */
    int rewind() {
        int again = 0;
        cursor = head;
        cursorAt = headAt;
        for (Chunk chunk = head; chunk != null; chunk = chunk.next) {
            for (int at = chunk == head ? headAt : 0; at < chunk.end; at += Header.frameBytes(chunk.bytes, at)) {
                if (isTombstone(chunk, at)) {
                    continue;
                }
                boolean repeat = Header.sequence(chunk.bytes, at) <= begun;
                // An old ack must not reach a peer that has restarted, nor come before the refusals that it covers.
                Header.setAck(chunk.bytes, at, 0);
                Header.setFlags(chunk.bytes, at, repeat ? Header.RETRANSMITTED : 0);
                again += repeat ? Bundle.count(chunk.bytes, at) : 0;
            }
        }
        return again;
    }

    /**
     * Settles all of some flows' frames, and returns how many datagrams they held. Those that had begun are {@code UNKNOWN}.
     * The log is packed only once that frees half of it, so the cost follows what is given up. Nothing may be pinned.
     *
     * @param chosenCharge the charge of those frames
     * @param wholeCharge the charge of every frame that has not been settled
     */
    long giveUp(Collection<Flow> chosen, Delivery unbegun, long chosenCharge, long wholeCharge) {
        FrameIndex frames = tombstoneCharge + chosenCharge < wholeCharge - chosenCharge ? tryIndex() : null;
        if (frames == null) {
            IntMap<Flow> byKey = new IntMap<>();
            chosen.forEach(flow -> byKey.put(flow.key(), flow));
            return remove((sequence, key, begun) -> byKey.get(key) == null ? null : begun ? Delivery.UNKNOWN : unbegun);
        }
        long removed = 0;
        for (Flow flow : chosen) {
            for (FrameIndex.Entry frame; (frame = frames.poll(flow.key())) != null; ) {
                removed += frame.sequence < oldestSequence() ? 0 : bury(frame, unbegun);
            }
        }
        outcomes.flush();
        if (cursor != null) {
            advanceCursor(cursor, cursorAt);
        }
        dropTombstones();
        dropIndexIfOutdated();
        return removed;
    }

    /** Returns the index, up to date. If the heap has no room for it, drops it and returns null. */
    private @Nullable FrameIndex tryIndex() {
        seal();
        try {
            index = index != null ? index : new FrameIndex(outcomes, nextSequence);
            index.update(Objects.requireNonNull(head), headAt);
            index = Heap.hasRoom() ? index : null;
        } catch (OutOfMemoryError full) {
            index = null;
        }
        return index;
    }

    private int bury(FrameIndex.Entry frame, Delivery unbegun) {
        ByteBuffer bytes = frame.chunk.bytes;
        if (isTombstone(frame.chunk, frame.at)) {
            return 0; // It is older than this index.
        }
        outcomes.settle(bytes, frame.at, frame.sequence <= begun ? Delivery.UNKNOWN : unbegun, frame.receipt);
        Header.setFlags(bytes, frame.at, TOMBSTONE);
        tombstoneCharge += charge(bytes, frame.at);
        return Bundle.count(bytes, frame.at);
    }

    /** Settles the frames that a filter picks, and packs the rest. Nothing may be pinned. Returns how many datagrams were removed. */
    long remove(Filter filter) {
        long firstUnsent = cursor == null ? Long.MAX_VALUE : Header.sequence(cursor.bytes, cursorAt);
        long removed = 0;
        Chunk chunk = head;
        int at = headAt;
        head = tail = cursor = null;
        headAt = 0;
        index = null;
        while (chunk != null) {
            Chunk following = chunk.next;
            int end = chunk.end;
            chunk.next = null;
            chunk.end = 0;
            while (at < end) {
                int size = Header.frameBytes(chunk.bytes, at);
                long sequence = Header.sequence(chunk.bytes, at);
                Delivery outcome = filter.outcome(sequence, Header.ports(chunk.bytes, at), sequence <= begun);
                if (isTombstone(chunk, at)) {
                    outcomes.skip(chunk.bytes, at);
                } else if (outcome == null) {
                    outcomes.keep(chunk.bytes, at);
                    repack(chunk, at, size, sequence >= firstUnsent);
                } else {
                    outcomes.settle(chunk.bytes, at, outcome);
                    removed += Bundle.count(chunk.bytes, at);
                }
                at += size;
            }
            if (chunk != tail) {
                chunks.release(chunk);
            }
            chunk = following;
            at = 0;
        }
        tombstoneCharge = 0;
        outcomes.flush();
        return removed;
    }

    /** Moves a frame to the end of the packed list: into the last chunk, or else to the start of its own. */
    private void repack(Chunk own, int at, int size, boolean unsent) {
        Chunk target = tail != null && tail.hasRoom(size) ? tail : own;
        int to = target.end;
        target.bytes.put(to, own.bytes, at, size);
        target.end = to + size;
        extend(target, to);
        if (!unsent) {
            cursor = null;
        }
    }

    /** Takes note of a new frame, in the last chunk or at the start of one that follows it. */
    private void extend(Chunk chunk, int at) {
        if (tail != chunk) {
            if (tail == null) {
                head = chunk;
                headAt = 0;
            } else {
                tail.next = chunk;
            }
            tail = chunk;
        }
        lastFrameAt = at;
        seal();
        if (cursor == null) {
            cursor = chunk;
            cursorAt = at;
        }
    }

    private void free(Chunk chunk) {
        if (chunk == pinned) {
            pinnedLeftList = true;
        } else {
            chunks.release(chunk);
        }
    }

    /** Returns the start of the frame that holds a byte, searching from the start of an earlier or the same frame. */
    private static int frameAround(Chunk chunk, int from, int position) {
        int at = from;
        for (int next; (next = at + Header.frameBytes(chunk.bytes, at)) <= position; ) {
            at = next;
        }
        return at;
    }
}
