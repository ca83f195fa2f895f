package io.rds4j.ib.transport.ring;

import io.rds4j.ib.verbs.QueuePair;
import io.rds4j.ib.verbs.WorkQueues;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * The posted receives of one queue pair, a block at a time. They complete in order, so they need no ids. The ring
 * doubles when a peer keeps it half full. A posted receive cannot be taken back, so it shrinks only as slow traffic
 * passes through it.
 */
public final class ReceiveRing {
    /** The id of every receive. SENDs have positive ones. */
    public static final long ID = 0;

    public static final int MIN_BLOCKS = 2;
    public static final int MAX_BLOCKS = 32;
    public static final int DEPTH = MAX_BLOCKS * RegisteredBlock.SLOTS;

    /** A block that took longer than this to fill is one more than the peer needs. */
    public static final long SLOW_BLOCK_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final QueuePair queuePair;
    private final BlockPool pool;
    private final CallCounts calls;
    private final LongSupplier clock;
    private final int maxBlocks;
    private final ArrayDeque<Chain> posted = new ArrayDeque<>(MAX_BLOCKS);
    private final ArrayDeque<Chain> spent = new ArrayDeque<>(MAX_BLOCKS);
    private int slot;
    private int run;
    private long refilledNanos;
    private boolean deep;
    private boolean deepening;

    public ReceiveRing(QueuePair queuePair, BlockPool pool, CallCounts calls, int depth, LongSupplier clock) {
        this.queuePair = queuePair;
        this.pool = pool;
        this.calls = calls;
        this.clock = clock;
        maxBlocks = depth / RegisteredBlock.SLOTS;
    }

    /** Posts the first receives. */
    public void start() throws IOException {
        while (blocks() < MIN_BLOCKS) {
            add(pool.take());
        }
        refill();
    }

    /** Returns the buffer of the oldest posted receive. */
    public ByteBuffer buffer() {
        // The last handler may have moved its limit.
        return posted.getFirst().block.bytes.clear();
    }

    /** Returns where that receive lies in {@link #buffer}. */
    public int offset() {
        return slot * Fragment.SLOT_BYTES;
    }

    /** Moves past the oldest receive. Its bytes stay as they are until {@link #refill}. */
    public void advance() {
        run++;
        if (++slot == RegisteredBlock.SLOTS) {
            slot = 0;
            spent.add(posted.removeFirst());
        }
    }

    /** Notes that every completed receive has been handled. */
    public void caughtUp() {
        run = 0;
    }

    /** Has the next refill deepen the ring with what blocks can be spared. It then grows in one step, and never shrinks. */
    public void stayDeep() {
        deepening |= !deep;
        deep = true;
    }

    /** Posts the spent blocks again, and resizes the ring. */
    public void refill() throws IOException {
        if (deepening) {
            deepening = false;
            grow(Math.min(blocks() + pool.blocksToPrefill(), maxBlocks));
        }
        if (spent.isEmpty()) {
            return;
        }
        long now = clock.getAsLong();
        if (run >= blocks() * RegisteredBlock.SLOTS / 2) {
            grow(deep ? maxBlocks : Math.min(2 * blocks(), maxBlocks));
            run = 0;
        } else if (!deep && blocks() > MIN_BLOCKS && now - refilledNanos > SLOW_BLOCK_NANOS) {
            release(spent);
        }
        refilledNanos = now;
        while (!spent.isEmpty()) {
            posted.add(spent.removeFirst());
            calls.posts.increment();
            posted.getLast().receives.post();
        }
    }

    private void grow(int target) throws IOException {
        while (blocks() < target) {
            RegisteredBlock block = pool.borrow();
            if (block == null) {
                return;
            }
            add(block);
        }
    }

    private void add(RegisteredBlock block) throws IOException {
        try {
            spent.add(new Chain(
                    block,
                    queuePair.prepareReceives(
                            ID,
                            block.region,
                            block.offset,
                            Fragment.MAX_BYTES,
                            Fragment.SLOT_BYTES,
                            RegisteredBlock.SLOTS)));
        } catch (IOException | RuntimeException | Error failure) {
            pool.release(block, blocks() >= MIN_BLOCKS);
            throw failure;
        }
    }

    private void release(ArrayDeque<Chain> from) {
        Chain chain = from.removeFirst();
        chain.receives.close();
        pool.release(chain.block, blocks() >= MIN_BLOCKS);
    }

    private int blocks() {
        return posted.size() + spent.size();
    }

    /** Gives the blocks back. The queue pair must be destroyed. */
    public void close() {
        while (blocks() > 0) {
            release(spent.isEmpty() ? posted : spent);
        }
    }

    private record Chain(RegisteredBlock block, WorkQueues.Receives receives) {}
}
