package io.rds4j.core.flow;

import io.rds4j.core.buffer.Budget;
import io.rds4j.core.buffer.FairShare;
import io.rds4j.core.loop.IoLoop;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Shares a node's send memory among its lanes, in whole chunks. What is stalled or unproven gets half, so that the other half
 * is always there for what moves. Within its part, each lane has its {@link FairShare}. Thread-safe.
 */
public final class SendShares {
    /**
     * A peer that dies keeps what it had in flight. Once such peers have taken the stalled past their half, a lane gets only this
     * part of what is free, or a few more deaths would each halve the rest.
     */
    private static final int SCARCE_PARTS = 32;

    private static final int RESERVE_PARTS = 8;

    /** The reserve is this much less, so that a small node, which has no room for one, can still pass the longest datagram. */
    private static final int RESERVE_DISCOUNT_BYTES = 1 << 20;

    /** Woken when memory comes free that was not stalled, or a lane stalls, which opens part of the reserve. */
    public final Waiters forRoom;

    /** Woken when stalled bytes leave, of the node or of any socket. */
    public final Waiters forStalledRoom;

    private final Budget budget;
    private final AtomicLong stalled = new AtomicLong();
    private volatile Runnable onPressure = () -> {};

    SendShares(Budget budget, IoLoop control) {
        this.budget = budget;
        forRoom = new Waiters(control);
        forStalledRoom = new Waiters(control);
    }

    /**
     * Says whether a lane may take a chunk for datagrams that cannot be transmitted yet. The last quarter of the stalled half is
     * kept for a destination's first datagram, and the last eighth for ports that only await their credit.
     *
     * @param laneBytes the stalled memory that the lane has already
     * @param first whether the datagram's destination has nothing pending
     */
    public boolean admitsDeferred(Standing standing, boolean first, long laneBytes, int size) {
        if (!budget.hasRoom(size)) {
            return false;
        }
        long held = stalled.get();
        long half = budget.currentLimit() / 2;
        int eighths = standing != Standing.STALLED ? 8 : first ? 7 : 6;
        return held == 0 || (held + size <= half / 8 * eighths && FairShare.allows(laneBytes, size, half - held));
    }

    /** Says whether a lane that has a link, and whose send log holds {@code laneBytes}, may take a chunk for that log. */
    public boolean admits(Standing standing, long laneBytes, int size) {
        if (standing == Standing.MOVING && laneBytes == 0) {
            int needed = size + reserve(budget.limit());
            return budget.isWithinLimit(needed) || budget.hasRoom(needed); // Even while the JVM is short of memory.
        }
        if (!budget.hasRoom(size)) {
            return false;
        }
        long limit = budget.currentLimit();
        long used = budget.used();
        long stuck = stalled.get();
        if (stuck > limit / 2 && laneBytes >= (limit - used) / SCARCE_PARTS) {
            return false; // Whatever the chunk's size, so that short datagrams cannot keep a long one out.
        }
        long free = standing == Standing.MOVING
                ? limit - used - reserve(limit)
                : limit / 2 - used + Math.max(0, stuck - limit / 16 * 7);
        return used == 0 || FairShare.allows(laneBytes, size, free);
    }

    /** Returns what moving lanes must leave free. Their peers may all die at once, and the others then still have this. */
    private int reserve(long limit) {
        long bytes = (limit - stalled.get()) / RESERVE_PARTS - RESERVE_DISCOUNT_BYTES;
        return (int) Math.max(0, Math.min(bytes, Integer.MAX_VALUE / 2));
    }

    /** Takes note of chunks that have become stalled, or with a negative count, that no longer are. */
    public void addStalled(long bytes) {
        stalled.addAndGet(bytes);
        if (bytes < 0) {
            forStalledRoom.onRelease();
        }
    }

    /** Sets what runs, under any locks, when a lane that seems to work is refused. It should look for stalled lanes soon. */
    public void whenPressed(Runnable action) {
        onPressure = action;
    }

    public void onPressure() {
        onPressure.run();
    }

    /** Has every refused sender try again, since a limit has moved. */
    public void wakeAll() {
        forRoom.wakeAll();
        forStalledRoom.wakeAll();
    }
}
