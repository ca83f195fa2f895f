package io.rds4j.core.flow;

import io.rds4j.core.buffer.Budget;
import io.rds4j.core.buffer.ChunkPool;
import io.rds4j.core.buffer.DirectMemory;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.loop.LoopMemory;
import io.rds4j.spi.NodeSettings;
import java.util.concurrent.atomic.AtomicInteger;

/** A node's limits on queued datagrams, and how full its receive queues are. Thread-safe. */
public final class NodeMemory {
    private static final long USUAL_LIMIT = 256 << 20;

    /** The send and receive halves must each hold more than the longest datagram, even if on the heap. */
    private static final long LEAST_LIMIT = 4 << 20;

    private final long defaultLimit;
    private final ChunkPool pool;
    private final Budget sending;
    private final Budget receiving;
    private final MetadataBudget metadata;
    private final BriefLock levelLock = new BriefLock();
    private volatile Level level = Level.NORMAL;
    private final AtomicInteger highPeriod = new AtomicInteger();
    private volatile boolean filling;
    private volatile Runnable onLevelChange = () -> {};
    private volatile Runnable onShortage = () -> {};

    /** How full the receive queues are. The thresholds have hysteresis, so that the level does not flap. */
    private enum Level {
        NORMAL,
        HIGH,
        FULL
    }

    /** Makes limits that do not depend on the JVM, so that a simulated run repeats. */
    public NodeMemory(long limit) {
        this(limit, USUAL_LIMIT, false);
    }

    private NodeMemory(long wanted, long defaultLimit, boolean followsJvm) {
        this.defaultLimit = defaultLimit;
        long limit = wanted == NodeSettings.DEFAULT_MEMORY_LIMIT ? defaultLimit : wanted;
        Runnable shortage = followsJvm ? () -> onShortage.run() : null;
        pool = new ChunkPool(limit);
        sending = new Budget(pool, limit / 2, () -> {}, shortage);
        receiving = new Budget(pool, limit / 2, this::review, shortage);
        metadata = new MetadataBudget(receiving.limit() / 8);
    }

    /** Makes limits that shrink while the JVM is short of direct memory, and whose defaults follow its size. */
    public static NodeMemory withinJvm(long limit) {
        return new NodeMemory(limit, Math.max(LEAST_LIMIT, DirectMemory.defaultLimit(USUAL_LIMIT, 2)), true);
    }

    public long limit() {
        return sending.limit() + receiving.limit();
    }

    /** Returns a socket's default limit: {@code usualBytes}, but at most 1/{@code parts} of the node's default. */
    public int socketLimit(int usualBytes, int parts) {
        return (int) Math.min(usualBytes, defaultLimit / parts);
    }

    public ChunkPool pool() {
        return pool;
    }

    public Budget sending() {
        return sending;
    }

    public Budget receiving() {
        return receiving;
    }

    /** Makes the caches of one loop. */
    public LoopMemory newCaches() {
        return new LoopMemory(pool.newCache(null), pool.newCache(sending), pool.newCache(receiving));
    }

    public MetadataBudget metadata() {
        return metadata;
    }

    /** Returns whether receive queues are past the high-water mark, where only ports that are being read may fill. */
    public boolean isHigh() {
        return level != Level.NORMAL;
    }

    /** Returns a number that changes each time the receive queues pass the high-water mark. */
    public int highPeriod() {
        return highPeriod.get();
    }

    /** Returns whether receive queues have taken a quarter of their limit. */
    public boolean isFilling() {
        return filling;
    }

    /** Returns whether receive queues are at the hard limit. */
    public boolean isFull() {
        return level == Level.FULL;
    }

    /** Sets the callback for a level change. It runs under sockets' locks, so it should only queue work. */
    public void onLevelChange(Runnable action) {
        onLevelChange = action;
    }

    /** Sets the callback for a shortage of JVM memory. It runs under any lock, and must schedule {@link #review}. */
    public void onShortage(Runnable action) {
        onShortage = action;
    }

    /** Brings the level up to date. It depends on the JVM's memory too. */
    public void review() {
        while (dueLevel() != level) {
            levelLock.lock();
            try {
                Level next = dueLevel();
                highPeriod.addAndGet(level == Level.NORMAL && next != Level.NORMAL ? 1 : 0);
                level = next;
            } finally {
                levelLock.unlock();
            }
            onLevelChange.run();
        }
    }

    private Level dueLevel() {
        long used = receiving.used();
        long eighths = used < Budget.LEAST_MINIMUM_BYTES / 2 ? 0 : used * 8 / receiving.currentLimit();
        if (filling != eighths >= 2) {
            filling = eighths >= 2;
        }
        if (eighths >= 4) {
            receiving.suspendCaching(); // Near the high-water mark, the level must follow every chunk.
        }
        Level current = level;
        if (eighths >= (current == Level.FULL ? 7 : 8)) {
            return Level.FULL;
        }
        return eighths >= (current == Level.NORMAL ? 6 : 5) ? Level.HIGH : Level.NORMAL;
    }
}
