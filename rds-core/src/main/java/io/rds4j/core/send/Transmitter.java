package io.rds4j.core.send;

import io.rds4j.Counter;
import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.concurrent.BitFlags;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.concurrent.WaitQueue;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.flow.Progress;
import io.rds4j.core.flow.Resources;
import io.rds4j.core.loop.Burst;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.wire.Bundle;
import io.rds4j.core.wire.Header;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Writes a queue's frames to its link. Whichever thread holds the in-transmit bit does it: a sender after a quiet spell,
 * the loop's thread in a burst, or a reader that owes an ack. The write does not hold the queue's lock, so senders go on appending.
 */
public final class Transmitter {
    private static final int WRITES_PER_TURN = 8;

    private static final int IN_TRANSMIT = 0;

    /** Someone found the bit taken. Its holder passes the work on when it lets go. */
    private static final int WANTED = 1;

    /** An edit of the log is waiting for the bit, so nobody else should take it. */
    private static final int HALT = 2;

    /** A hint that writing is useless now. Whatever ends that state calls {@link #transmit}. */
    private static final int STALLED = 3;

    /** A datagram came since the last write, so the next send is likely its answer. */
    private static final int REPLY_EXPECTED = 4;

    final Runnable write = this::transmit;

    private final BitFlags flags = new BitFlags();
    private final WaitQueue bitReleased = new WaitQueue();
    private final Resources resources;
    private final BriefLock lock;
    private final SendLog log;
    private final OperationQueue operations;
    private final Progress progress;

    /** Made in advance, so that a full heap cannot come between setting HALT and taking the bit. */
    private final BooleanSupplier takeBit = this::tryTakeBit;

    // The lane's loop, and the item that has its thread transmit. They change under the control lock and the loop's.
    private volatile IoLoop loop;
    private volatile WorkQueue.Work flush;

    private volatile long lastWriteAt;

    // Guarded by the in-transmit bit.
    private volatile @Nullable LinkWriter writer;
    private @Nullable ByteBuffer unfinished;

    /** What {@link #unfinished} is a view of, unless that is the log's pinned chunk. */
    private @Nullable Chunk scratch;

    private boolean freshClaim;

    /** Whether the log has yet to learn how much of {@link #unfinished} the last write took. */
    private boolean writeUnaccounted;

    private boolean rdmaWentLast;

    Transmitter(Resources resources, BriefLock lock, SendLog log, OperationQueue operations, Progress progress) {
        this.progress = progress;
        this.operations = operations;
        this.resources = resources;
        this.lock = lock;
        this.log = log;
        loop = resources.loops().control();
        flush = loop.newUnlockedWork(write);
        flags.set(STALLED);
    }

    IoLoop loop() {
        return loop;
    }

    /** A flush that is queued on the old loop still runs there, which does no harm. */
    void moveTo(IoLoop next) {
        flush = next.newUnlockedWork(write);
        loop = next;
    }

    /** Has the loop's thread write what there is. */
    public void transmitSoon() {
        flush.queue();
    }

    /** Sees to it that what a sender has appended goes out. */
    void onAppended(boolean bulky) {
        if (flags.test(STALLED) || (!bulky && flush.isPending())) {
            return;
        }
        if (bulky || flags.test(REPLY_EXPECTED) || isQuiet()) {
            transmit();
        } else {
            flush.queue();
        }
    }

    private boolean isQuiet() {
        long now = loop.now();
        return now - lastWriteAt >= Burst.QUIET_NANOS && !loop.burst().includes(now);
    }

    public boolean isWritingTo(LinkWriter link) {
        return link.equals(writer);
    }

    public boolean isTransmitting() {
        return flags.test(IN_TRANSMIT);
    }

    /** See {@link RdmaExecutor#abandon}. Needs the control lock. */
    boolean abandon(Operation operation) {
        return exclusively(() -> {
            LinkWriter current = writer;
            return current != null && current.rdma().abandon(operation);
        });
    }

    /** Breaks the link, if there is one. Needs the control lock. */
    void resetLink() {
        loop.lock().run(() -> {
            LinkWriter current = writer;
            if (current != null) {
                current.reset();
            }
        });
    }

    /** Has the next send written at once, since it probably answers a datagram that has just come. */
    public void expectReply() {
        flags.set(REPLY_EXPECTED);
    }

    /** Writes what there is, or leaves that to the thread that is writing. It never blocks or throws. */
    public void transmit() {
        // A virtual thread can lose its carrier at any lock in a write, and the control thread would then wait for the
        // bit.
        if (Threads.isVirtual() && !resources.loops().control().lock().isHeldByCurrentThread()) {
            flush.queue();
            return;
        }
        flags.set(WANTED);
        if (flags.test(HALT) || flags.testAndSet(IN_TRANSMIT)) {
            return;
        }
        try {
            flags.clear(WANTED);
            if (pump()) {
                flags.set(WANTED);
            }
        } catch (RuntimeException | Error failure) {
            // Frames may be claimed and not written, so this link must carry no more. The next starts from the log.
            LinkWriter broken = writer;
            writer = null;
            if (broken != null) {
                broken.onSendFailed(failure);
            }
        } finally {
            releaseBit();
        }
    }

    /** Starts on a new link from the oldest frame, or with null stops. The old link gets no write after this. */
    void attach(@Nullable LinkWriter next) {
        exclusively(() -> {
            finish();
            writer = next;
            operations.open = next != null && next.startsOperationsAtOnce();
            if (next != null) {
                log.setBundling(next.takesBundles());
                goBack();
            }
            return 0L;
        });
    }

    /** Goes back to the oldest frame on the same link. {@code announce} runs under the queue's lock before any is sent. */
    public void rewind(Runnable announce) {
        exclusively(() -> {
            moveUnfinishedOutOfLog();
            goBack();
            announce.run();
            return 0L;
        });
        transmit();
    }

    private void goBack() {
        resources.counters().add(Counter.RETRANSMISSIONS, log.rewind());
        operations.onRewind();
    }

    /** Removes frames from the log, and returns how many. */
    long edit(SendLog.Filter filter) {
        return whileHalted(() -> log.remove(filter));
    }

    /** Runs an action that may remove frames, under the queue's lock, while nothing is being written. */
    <T> T whileHalted(Supplier<T> action) {
        return exclusively(() -> {
            moveUnfinishedOutOfLog();
            return action.get();
        });
    }

    /** A frame that is partly written must be finished whatever happens to the log, so it goes on from a copy. */
    private void moveUnfinishedOutOfLog() {
        if (unfinished != null && scratch == null) {
            int size = unfinished.remaining();
            scratch = loop.memory().scratch().take(size);
            scratch.bytes.put(0, unfinished, unfinished.position(), size);
            unfinished = scratch.view(0, size);
            log.unpin();
        }
    }

    /**
     * Runs with the loop's lock, the bit and the queue's lock. The loop's lock ensures that only one thread sets HALT.
     * The caller must hold that lock or the control lock.
     */
    private <T> T exclusively(Supplier<T> action) {
        return loop.lock().get(() -> {
            flags.set(HALT);
            // A holder only makes a few writes that do not block, so this needs no deadline.
            bitReleased.awaitUninterruptibly(takeBit, Deadlines.after(Deadlines.FOREVER));
            lock.lock();
            try {
                afterWrite();
                return action.get();
            } finally {
                lock.unlock();
                flags.clear(HALT);
                releaseBit();
            }
        });
    }

    private boolean tryTakeBit() {
        return !flags.testAndSet(IN_TRANSMIT);
    }

    private void releaseBit() {
        flags.clear(IN_TRANSMIT);
        if (flags.test(HALT)) {
            bitReleased.wakeAll();
        } else if (flags.test(WANTED)) {
            flush.queue();
        }
    }

    /** Returns whether its turn ended with more to write. */
    private boolean pump() {
        LinkWriter current = writer;
        if (current == null) {
            flags.set(STALLED);
            return false;
        }
        flags.clear(STALLED); // Before the log is read, so that an append after that is not left behind.
        RdmaExecutor rdma = current.rdma();
        for (int writes = 0; ; writes++) {
            ByteBuffer frames = null;
            lock.lock();
            try {
                if (!afterWrite() && writes > 0) {
                    flags.set(STALLED);
                    return false;
                }
                if (writes == WRITES_PER_TURN) {
                    return true;
                }
                rdmaWentLast = isRdmasTurn(current);
                if (!rdmaWentLast && (frames = unfinished != null ? unfinished : next(current)) == null) {
                    return false;
                }
            } finally {
                lock.unlock();
            }
            if (frames == null) {
                rdma.transmit();
                if (rdma.isMidFrame()) {
                    flags.set(STALLED);
                    return false;
                }
            } else {
                unfinished = frames;
                flags.clear(REPLY_EXPECTED);
                current.write(frames);
                writeUnaccounted = true;
                lastWriteAt = loop.now();
                loop.burst().onWritten(lastWriteAt);
            }
        }
    }

    /** RDMA comes after a frame that has begun and after control frames, and takes turns with datagrams. */
    private boolean isRdmasTurn(LinkWriter current) {
        RdmaExecutor rdma = current.rdma();
        return rdma.isMidFrame()
                || (rdma.hasWork()
                        && unfinished == null
                        && !current.hasControl()
                        && !(rdmaWentLast && current.mayTransmit() && log.hasUnsent()));
    }

    /** Accounts for the last write, if that is still to do. Returns false if the link did not take all of it. */
    private boolean afterWrite() {
        if (!writeUnaccounted) {
            return true;
        }
        writeUnaccounted = false;
        ByteBuffer frames = Objects.requireNonNull(unfinished);
        boolean whole = !frames.hasRemaining();
        if (!whole && freshClaim) {
            log.takeBackUnwritten(frames);
        }
        freshClaim = false;
        if (!frames.hasRemaining()) {
            finish();
        }
        return whole;
    }

    /** Control frames go first, and the ack is stamped in the same hold of the lock, so it never overtakes them. */
    private @Nullable ByteBuffer next(LinkWriter current) {
        if (current.hasControl()) {
            scratch = loop.memory().scratch().take(LinkWriter.CONTROL_BYTES);
            ByteBuffer out = scratch.view(0, scratch.capacity());
            current.putControl(out);
            return out.flip();
        }
        if (!current.mayTransmit()) {
            flags.set(STALLED);
            return null;
        }
        if (!log.hasUnsent()) {
            return null;
        }
        boolean mustSpread = !current.takesBundles() && log.hasUnsentBundles();
        ByteBuffer frames = log.claim(mustSpread);
        progress.onTransmitting(Header.sequence(frames, frames.position()), frames.remaining());
        if (mustSpread && Bundle.count(frames, frames.position()) > 1) {
            return spread(frames, current);
        }
        freshClaim = true;
        current.stamp(frames, frames.position(), log.lastClaimedAt());
        return frames;
    }

    /** A peer that takes no bundles, such as a kernel, has replaced one that did. */
    private ByteBuffer spread(ByteBuffer bundle, LinkWriter current) {
        scratch = loop.memory().scratch().take(Bundle.spreadBytes(bundle, bundle.position()));
        ByteBuffer out = scratch.view(0, scratch.capacity());
        int last = Bundle.spread(bundle, bundle.position(), out);
        log.unpin();
        current.stamp(out, 0, last);
        return out.flip();
    }

    private void finish() {
        if (scratch != null) {
            loop.memory().scratch().release(scratch);
        }
        scratch = null;
        unfinished = null;
        log.unpin();
    }
}
