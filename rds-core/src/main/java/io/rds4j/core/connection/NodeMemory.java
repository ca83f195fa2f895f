package io.rds4j.core.connection;

import io.rds4j.core.buffer.Budget;
import io.rds4j.core.buffer.ChunkPool;
import io.rds4j.core.concurrent.BriefLock;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A node's limits on queued datagrams, and the senders that wait on something node-wide. Thread-safe. */
public final class NodeMemory {
    private final ChunkPool pool;
    private final Budget sending;
    private final Budget receiving;
    private final Set<SendAccount> stalled = ConcurrentHashMap.newKeySet();
    private final BriefLock levelLock = new BriefLock();
    private volatile Level level = Level.NORMAL;
    private volatile Runnable onLevelChange = () -> {};

    /** How full the receive queues are. A level ends well below where it began, so that it does not flap. */
    private enum Level {
        NORMAL,
        HIGH,
        FULL
    }

    public NodeMemory(long limit) {
        pool = new ChunkPool(limit);
        sending = new Budget(pool, limit / 2, this::wakeStalled);
        receiving = new Budget(pool, limit / 2, this::updateLevel);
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

    /** Returns whether receive queues are past the high-water mark, where every non-empty port counts as congested. */
    public boolean isHigh() {
        return level != Level.NORMAL;
    }

    /** Returns whether receive queues are at the hard limit. */
    public boolean isFull() {
        return level == Level.FULL;
    }

    /** Sets what runs when the level changes. It runs under sockets' locks, so it should only queue work. */
    public void onLevelChange(Runnable action) {
        onLevelChange = action;
    }

    /** Tells an account when memory is next freed or a local port clears. Check the cause again afterwards. */
    public void stall(SendAccount account) {
        stalled.add(account);
    }

    void unstall(SendAccount account) {
        stalled.remove(account);
    }

    void wakeStalled() {
        // Checked first, since a copy for each chunk would be garbage on the hot path.
        if (!stalled.isEmpty()) {
            // A copy, because an account that is told may stall itself again at once.
            for (SendAccount account : List.copyOf(stalled)) {
                stalled.remove(account);
                account.roomChanged();
            }
        }
    }

    private void updateLevel() {
        while (dueLevel() != level) {
            levelLock.run(() -> level = dueLevel());
            onLevelChange.run();
            wakeStalled();
        }
    }

    private Level dueLevel() {
        long eighths = receiving.used() * 8 / receiving.limit();
        Level current = level;
        if (eighths >= (current == Level.FULL ? 7 : 8)) {
            return Level.FULL;
        }
        return eighths >= (current == Level.NORMAL ? 6 : 5) ? Level.HIGH : Level.NORMAL;
    }
}
