package io.rds4j.core.loop;

import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.WorkQueue;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides which I/O loop each lane belongs to. A lane with a new link goes to the loop that has least to do. A loop that is
 * overloaded gives about half its traffic to one that is not, or to a new one. Under the control lock.
 */
public final class LoadBalancer {
    private static final Logger LOG = LoggerFactory.getLogger(LoadBalancer.class);

    /** Both loops stand still during a move, so a review moves no more lanes than this. */
    private static final int MOVES_PER_REVIEW = 256;

    /** A move of less than this part of a loop's traffic is not worth a thread. */
    private static final int LEAST_MOVED_PART = 8;

    /** Loads closer than this many percent count as equal. */
    private static final int LOAD_STEP = 20;

    /** A lane that has a link. */
    public interface Movable {
        /** Returns a measure of its traffic since the last call. */
        long takeTraffic();

        /** Moves to another loop, and returns whether it could. The caller holds the locks of both. */
        boolean moveTo(IoLoop loop);
    }

    private record Weighed(Movable lane, long traffic) {}

    private final IoLoops loops;
    private final int leastLoops;
    private final Map<IoLoop, Set<Movable>> lanes = new HashMap<>();
    private final Map<Movable, IoLoop> homes = new HashMap<>();
    private final WorkQueue.Work placeNewcomers;
    private final WorkQueue.Work review;
    private volatile int mostLoops;

    LoadBalancer(IoLoops loops, int leastLoops, int mostLoops) {
        this.loops = loops;
        this.leastLoops = leastLoops;
        this.mostLoops = mostLoops;
        placeNewcomers = loops.control().newWork(this::placeNewcomers);
        review = loops.control().newWork(this::review);
    }

    /** Takes a lane that is on the control loop. It is moved soon, once the read that ended its handshake is over. */
    public void add(Movable lane) {
        homes.put(lane, loops.control());
        lanesOf(loops.control()).add(lane);
        placeNewcomers.queue();
    }

    public void remove(Movable lane) {
        IoLoop home = homes.remove(lane);
        if (home != null) {
            lanesOf(home).remove(lane);
        }
    }

    /** Returns a live view of a loop's lanes. */
    public Set<Movable> lanesOf(IoLoop loop) {
        return lanes.computeIfAbsent(loop, unused -> new LinkedHashSet<>());
    }

    /** Moves lanes of one loop to another. A lane that cannot move stays, and works where it is. */
    public void move(List<Movable> moving, IoLoop from, IoLoop to) {
        from.lock()
                .run(() -> to.lock().run(() -> {
                    for (Movable lane : moving) {
                        if (lane.moveTo(to)) {
                            lanesOf(from).remove(lane);
                            homes.put(lane, to);
                            lanesOf(to).add(lane);
                        }
                    }
                }));
    }

    /** Any thread may call this. */
    void requestReview() {
        if (mostLoops > 1) {
            review.queue();
        }
    }

    private void placeNewcomers() {
        for (Movable lane : List.copyOf(lanesOf(loops.control()))) {
            IoLoop least = leastLoaded();
            IoLoop added = loops.io().size() < leastLoops && !lanesOf(least).isEmpty() ? addLoop() : null;
            move(List.of(lane), loops.control(), added != null ? added : least);
        }
    }

    private void review() {
        long now = loops.control().now();
        IoLoop busiest = loops.io().stream()
                .filter(loop -> loop.load.isOverloaded(now) && lanesOf(loop).size() > 1)
                .max(Comparator.comparingInt(loop -> loop.load.percent(now)))
                .orElse(null);
        if (busiest == null) {
            return;
        }
        IoLoop least = leastLoaded();
        boolean hasRoom = 2 * least.load.percent(now) < busiest.load.percent(now) && !least.load.isOverloaded(now);
        List<Movable> moving = hasRoom || loops.io().size() < mostLoops ? halfOf(busiest) : List.of();
        IoLoop target = moving.isEmpty() ? null : hasRoom ? least : addLoop();
        if (target != null) {
            LOG.debug("Moving {} lanes from the loop {} to {}", moving.size(), busiest, target);
            move(moving, busiest, target);
            target.load.expect(busiest.load.percent(now) / 2, now);
        }
    }

    /** Picks lanes with up to half of a loop's traffic. The busiest stays. */
    private List<Movable> halfOf(IoLoop loop) {
        List<Weighed> active = lanesOf(loop).stream()
                .map(lane -> new Weighed(lane, lane.takeTraffic()))
                .filter(each -> each.traffic > 0)
                .sorted(Comparator.comparingLong(Weighed::traffic).reversed())
                .toList();
        List<Movable> moving = new ArrayList<>();
        long staying = 0;
        long moved = 0;
        for (Weighed each : active) {
            if (moved < staying && moving.size() < MOVES_PER_REVIEW) {
                moving.add(each.lane);
                moved += each.traffic;
            } else {
                staying += each.traffic;
            }
        }
        return moving.size() == MOVES_PER_REVIEW || moved * LEAST_MOVED_PART >= moved + staying ? moving : List.of();
    }

    private IoLoop leastLoaded() {
        long now = loops.control().now();
        return Collections.min(
                loops.io(),
                Comparator.<IoLoop>comparingInt(loop -> loop.load.percent(now) / LOAD_STEP)
                        .thenComparingInt(loop -> lanesOf(loop).size()));
    }

    private @Nullable IoLoop addLoop() {
        try {
            return loops.io().size() < mostLoops ? loops.add() : null;
        } catch (OutOfMemoryError noThread) {
            if (Heap.hasRoom()) {
                mostLoops = loops.io().size();
                LOG.warn(
                        "Staying with {} I/O threads, since no other could be started: {}",
                        mostLoops,
                        noThread.getMessage());
            }
            return null;
        }
    }
}
