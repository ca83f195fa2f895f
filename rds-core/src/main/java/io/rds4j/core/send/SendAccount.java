package io.rds4j.core.send;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.SendSummary;
import io.rds4j.core.buffer.FairShare;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.flow.Counters;
import io.rds4j.core.flow.SendShares;
import io.rds4j.core.flow.Standing;
import io.rds4j.core.wire.LaneId;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One socket's pending datagrams and their outcomes. Thread-safe. */
public final class SendAccount {
    public static final int USUAL_LIMIT = 8 << 20;

    /** A destination's window on a short path is the limit divided by this. */
    private static final int DESTINATION_SHARE = 4;

    /** A destination may hold more than is free, if it leaves the others room to grow this many times. */
    private static final int ROOM_TO_GROW = 8;

    /** The socket's side of an account. Its methods run under any locks, and must not throw. */
    public interface Listener {
        Listener NONE = new Listener() {};

        /** A refused send to a destination might now succeed, or what was pending for it has ended. */
        default void onRoom(Destination destination) {}

        default void onPortGone(RdsAddress destination, Delivery outcome) {}
    }

    /** The count sits above the bytes in one word, so that a send costs one atomic add. The node's limit bounds both. */
    private static final int COUNT_SHIFT = 35;

    final Listener listener;

    private final int port;
    private final Counters counters;
    private final SendShares shares;
    private final AtomicLong held = new AtomicLong();
    private final AtomicLong stalled = new AtomicLong();
    private final AtomicInteger roomVersion = new AtomicInteger();
    private final BriefLock outcomeLock = new BriefLock();
    private final long[] outcomes = new long[Delivery.values().length];
    private long failedOperations;

    /** Datagrams that failed with no receipt, since the program last drained. */
    private long unreported;

    /** The thread whose cancel is giving up datagrams, and will tell the program how many. */
    private volatile @Nullable Thread cancelling;

    private LaneId lane = LaneId.FIRST;
    private boolean laneFixed;
    private volatile int limit;

    /** 0 unless the program has set one. */
    private volatile int destinationLimit;

    /** What any destination that is not stalled may hold, if the socket has room. */
    private volatile int usualWindow;

    private volatile boolean closed;

    /** The flows that are not retired. Guarded by the outcome lock. */
    private final Set<Flow> flows = new LinkedHashSet<>();

    /** The last flow that others' bytes kept out. Any ack wakes it, where the rest wait for their own. */
    private volatile @Nullable Flow crowdedOut;

    final AtomicLong pendingOperations = new AtomicLong();

    public SendAccount(int port, Counters counters, SendShares shares, int limit, Listener listener) {
        this.limit = limit;
        usualWindow = limit / DESTINATION_SHARE;
        this.port = port;
        this.counters = counters;
        this.shares = shares;
        this.listener = listener;
    }

    public int port() {
        return port;
    }

    public int limit() {
        return limit;
    }

    public void setLimit(int bytes) {
        limit = bytes;
        updateUsualWindow();
    }

    public void setDestinationLimit(int bytes) {
        destinationLimit = bytes;
        updateUsualWindow();
    }

    private void updateUsualWindow() {
        outcomeLock.run(() ->
                usualWindow = Math.min(limit / DESTINATION_SHARE, destinationLimit > 0 ? destinationLimit : limit));
    }

    /** Chooses the lane. It cannot change once it is used, or datagrams on two lanes could pass each other. */
    public void changeLane(UnaryOperator<LaneId> change) {
        outcomeLock.run(() -> {
            if (laneFixed) {
                throw new IllegalStateException("the path and the type of service must be set before the first send");
            }
            lane = change.apply(lane);
        });
    }

    public LaneId lane() {
        return outcomeLock.get(() -> lane);
    }

    public LaneId fixLane() {
        return outcomeLock.get(() -> {
            laneFixed = true;
            return lane;
        });
    }

    /** Returns a copy of its flows that are not retired. */
    public List<Flow> flows() {
        return outcomeLock.get(() -> List.copyOf(flows));
    }

    /** Retires its flows that have nothing pending. */
    public void retireIdleFlows() {
        flows().forEach(flow -> flow.queue.flows.retireIfIdle(flow));
    }

    void add(Flow flow) {
        outcomeLock.run(() -> flows.add(flow));
    }

    /** It allocates nothing. */
    void remove(Flow flow) {
        outcomeLock.lock();
        try {
            flows.remove(flow);
        } finally {
            outcomeLock.unlock();
        }
    }

    public long pending() {
        return held.get() >>> COUNT_SHIFT;
    }

    /** Returns whether no datagram and no operation is pending. */
    public boolean isDrained() {
        return pending() == 0 && pendingOperations.get() == 0;
    }

    /** Returns a number that changes whenever room may have come free at any destination. Read it before an offer. */
    public int roomVersion() {
        return roomVersion.get();
    }

    /** Makes every route refuse this account. A send that got past that is seen by a cancel that comes after. */
    public void close() {
        closed = true;
    }

    public boolean isClosed() {
        return closed;
    }

    public SendSummary summary() {
        return outcomeLock.get(() -> {
            Map<Delivery, Long> counts = new EnumMap<>(Delivery.class);
            for (Delivery outcome : Delivery.values()) {
                if (outcomes[index(outcome)] > 0) {
                    counts.put(outcome, outcomes[index(outcome)]);
                }
            }
            return new SendSummary(pending(), counts, pendingOperations.get(), failedOperations);
        });
    }

    /** Returns the summary for a drain, which tells the program of every failure so far. */
    public SendSummary report(LongSupplier takeUnreadReceipts) {
        return outcomeLock.get(() -> {
            takeUnreported(takeUnreadReceipts);
            return summary();
        });
    }

    /**
     * Returns how many failures the program has been told of. The caller must tell it of the others.
     *
     * @param takeUnreadReceipts counts, once, the failures whose receipts the program has not taken
     */
    public long countReported(LongSupplier takeUnreadReceipts) {
        return outcomeLock.get(() -> summary().failed() + failedOperations - takeUnreported(takeUnreadReceipts));
    }

    private long takeUnreported(LongSupplier takeUnreadReceipts) {
        long count = unreported + takeUnreadReceipts.getAsLong();
        unreported = 0;
        return count;
    }

    /** Runs a cancel whose count goes to the program. Needs the control lock. */
    public long cancel(LongSupplier giveUp) {
        cancelling = Thread.currentThread();
        try {
            return giveUp.getAsLong();
        } finally {
            cancelling = null;
        }
    }

    /** Records the outcome of datagrams that were never pending. */
    public void record(int count, Delivery outcome, @Nullable Consumer<Delivery> receipt) {
        conclude(count, 0, outcome, receipt);
    }

    /** Reports the outcome of an operation that was never pending. */
    public void recordOperation(Operation operation, RdmaOutcome outcome, long oldValue) {
        outcomeLock.lock();
        try {
            operation.report(counters, outcome, oldValue);
            failedOperations += outcome == RdmaOutcome.SUCCESS ? 0 : 1;
        } finally {
            outcomeLock.unlock();
        }
    }

    /**
     * Says whether a destination that holds {@code pending} bytes may take more. Those that are stalled share half the limit, and
     * the unproven get what those leave of it. What is stalled beyond its share, as after a crash, takes nothing from the others.
     *
     * @param uncharged the part of {@code pending} that this account has not been charged yet
     * @param window what the destination needs, if that is more than the usual window
     */
    public boolean admits(Standing standing, long pending, long uncharged, int bytes, long window) {
        if (pending == 0) {
            return true;
        }
        int most = limit;
        int own = destinationLimit;
        if (pending + bytes > (own > 0 ? own : Math.max(window, most / DESTINATION_SHARE))) {
            return false;
        }
        long stuck = stalled.get();
        if (standing == Standing.STALLED) {
            return FairShare.allows(pending, bytes, most / 2 - stuck);
        }
        long active = heldBytes() + uncharged - stuck;
        if (standing == Standing.UNPROVEN) {
            return FairShare.allows(pending, bytes, most / 2 - Math.min(stuck, most / 8 * 3L) - active);
        }
        long free = most - Math.min(stuck, most / 2) - active;
        return FairShare.allows(Math.min(pending, ROOM_TO_GROW * Math.max(0, active - pending)), 1, free);
    }

    /** A quicker test than {@link #admits}, which implies that it admits an unproven destination. */
    boolean hasAmpleRoom(long pending, long uncharged, int bytes) {
        long after = pending + bytes;
        return after <= usualWindow && heldBytes() + uncharged + after <= limit >> 1;
    }

    /** Returns whether other destinations hold bytes that do not count as stalled. */
    boolean isSharedWithOthers(long pending) {
        return heldBytes() - stalled.get() > pending;
    }

    void onCrowdedOut(Flow flow) {
        crowdedOut = flow;
    }

    /** Called when a flow's datagrams have ended. */
    void wakeCrowdedOut() {
        Flow flow = crowdedOut;
        if (flow != null) {
            crowdedOut = null;
            flow.wakeSenders();
        }
    }

    /** Says whether a sender may soon have to wait, so that an ack should not be delayed. */
    boolean isPressed(long pending) {
        return pending >= usualWindow >> 1 || heldBytes() - stalled.get() >= limit / DESTINATION_SHARE;
    }

    /** Takes note of pending bytes that have become stalled, or with a negative count, that no longer are. */
    public void addStalled(long bytes) {
        stalled.addAndGet(bytes);
        if (bytes < 0) {
            shares.forStalledRoom.onRelease();
        }
    }

    public void charge(int count, long bytes) {
        held.addAndGet(((long) count << COUNT_SHIFT) + bytes);
    }

    public void settle(int count, long bytes, Delivery outcome, @Nullable Consumer<Delivery> receipt) {
        conclude(count, ((long) count << COUNT_SHIFT) + bytes, outcome, receipt);
    }

    /** Reports an operation's outcome. Whoever has that sees it in the summary, and whoever sees nothing pending has it. */
    void settleOperation(RdmaOutcome outcome, Runnable report) {
        outcomeLock.run(() -> {
            report.run();
            failedOperations += outcome == RdmaOutcome.SUCCESS ? 0 : 1;
            pendingOperations.decrementAndGet();
        });
    }

    /** Tells selectors and callbacks that a refused send is worth another try, whatever its destination. */
    public void onRoom() {
        roomVersion.incrementAndGet();
    }

    void onRoom(Destination destination) {
        onRoom();
        listener.onRoom(destination);
    }

    private void conclude(int count, long release, Delivery outcome, @Nullable Consumer<Delivery> receipt) {
        switch (outcome) {
            case NO_SUCH_PORT -> counters.add(Counter.SEND_REFUSED, count);
            case CANCELLED -> counters.add(Counter.SEND_CANCELLED, count);
            case EXPIRED -> counters.add(Counter.SEND_EXPIRED, count);
            case UNKNOWN -> counters.add(Counter.SEND_UNKNOWN, count);
            case OPERATION_FAILED -> counters.add(Counter.SEND_OPERATION_FAILED, count);
            case DELIVERED, REACHED_NODE -> {}
        }
        // Whoever has the receipt sees it in the summary, and whoever sees nothing pending finds the receipt.
        outcomeLock.lock();
        try {
            if (receipt != null) {
                receipt.accept(outcome);
            } else if (isNews(outcome)) {
                unreported += count;
            }
            outcomes[index(outcome)] += count;
            held.addAndGet(-release);
        } finally {
            outcomeLock.unlock();
        }
    }

    /** A datagram that failed with its operation is reported by that operation's outcome. */
    private boolean isNews(Delivery outcome) {
        return !outcome.isSuccess()
                && outcome != Delivery.OPERATION_FAILED
                && !Thread.currentThread().equals(cancelling);
    }

    private long heldBytes() {
        return held.get() & ((1L << COUNT_SHIFT) - 1);
    }

    @SuppressWarnings("EnumOrdinal") // Only an index, never stored or sent.
    private static int index(Delivery outcome) {
        return outcome.ordinal();
    }
}
