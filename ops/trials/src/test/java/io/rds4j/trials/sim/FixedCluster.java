package io.rds4j.trials.sim;

import io.rds4j.Delivery;
import io.rds4j.RdsException;
import io.rds4j.SendSummary;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Nodes that keep their addresses. Applications and faults take turns for a while. Then all is
 * mended, everything pending must settle, every socket must reach every port, and the nodes close.
 */
final class FixedCluster extends Scenario {
    private static final Duration SETTLING_TIME = Duration.ofMinutes(3);

    /** A restart or a forgetting that a node learns of only now may still cost a datagram or two. */
    private static final int MOST_LATE_FAILURES = 10;

    private final Promises promises;
    private final Counters counters;
    private final Workload workload;
    private final Mischief mischief;

    FixedCluster(World world, Roce roce) {
        super(world, roce);
        promises = new Promises(world);
        counters = new Counters(world);
        workload = new Workload(world, promises, counters);
        mischief = new Mischief(world);
    }

    @Override
    protected void run() throws RdsException {
        for (int i = 0; i < world.plan.nodes(); i++) {
            world.hosts.add(new Host(world, promises, roce, "n" + i));
        }
        mendAll();
        for (int i = 0; i < world.plan.actions(); i++) {
            act();
        }
        calm();
        mendAll();
        settle("every node to be back", () -> world.hosts.stream().allMatch(Host::isActive));
        settle(
                "all that is pending to get its outcome",
                () -> sockets().stream().allMatch(FixedCluster::isDrained));
        reachEveryPort();
        settle(
                "listeners to hear that all are up",
                () -> world.hosts.stream()
                        .allMatch(host -> host.incarnation.reportedUp.size() == world.hosts.size() - 1));
        for (Host host : world.hosts) {
            host.leave();
            while (host.incarnation != null) {
                step();
            }
        }
        promises.atTheEnd();
        counters.atTheEnd();
    }

    private void act() throws RdsException {
        int choice = world.random.nextInt(100);
        if (choice < 6) {
            mischief.strike();
        } else if (choice < 12) {
            mischief.mend(world.pick(world.hosts));
        } else if (choice < 20) {
            // From microseconds up to about the silence limit and the shortest forget times.
            pass(1000L * world.anySize(25));
        } else {
            workload.act();
        }
        stepBriefly();
    }

    /** They go in turn from a random one on. */
    @Override
    protected long stepNodes() {
        int count = world.hosts.size();
        int first = world.random.nextInt(count);
        long wait = Long.MAX_VALUE;
        long digest = world.digest;
        for (int i = 0; i < count; i++) {
            Host host = world.hosts.get((first + i) % count);
            long own = host.step();
            wait = Math.min(wait, own);
            if ((own == 0 || digest != world.digest) && host.incarnation != null) {
                promises.afterStep(host.incarnation);
            }
        }
        return wait;
    }

    @Override
    void onTimePassed(long nanos) {
        for (Host host : world.hosts) {
            if (host.isActive()) {
                promises.onTimePassed(host.incarnation, nanos);
            }
        }
    }

    private interface Goal {
        boolean isMet() throws RdsException;
    }

    private void settle(String what, Goal goal) throws RdsException {
        settle(() -> what, goal);
    }

    private void settle(Supplier<String> what, Goal goal) throws RdsException {
        long end = world.now() + SETTLING_TIME.toNanos();
        while (!goal.isMet()) {
            world.check(world.now() - end < 0, () -> "with no fault left, waited in vain for " + what.get());
            if (!world.hosts.stream().allMatch(Host::isActive)) {
                mendAll();
            }
            for (Socket socket : sockets()) {
                socket.incarnation.host.read(socket.slot, Integer.MAX_VALUE);
            }
            step();
        }
    }

    /** A stale congestion bit, or a link that nobody dials, would show only now. */
    private void reachEveryPort() throws RdsException {
        Map<Flow, Integer> failures = new HashMap<>();
        Map<Flow, Message> latest = new LinkedHashMap<>();
        for (Socket from : sockets()) {
            for (Socket to : sockets()) {
                if (to.incarnation != from.incarnation) {
                    latest.put(from.flowTo(to.slot), null);
                }
            }
        }
        settle(() -> "a delivery on " + latest.keySet(), () -> {
            latest.values().removeIf(sent -> sent != null && sent.arrived && sent.outcome == Delivery.DELIVERED);
            for (Map.Entry<Flow, Message> entry : latest.entrySet()) {
                Message sent = entry.getValue();
                if (sent == null || (sent.outcome != null && sent.outcome != Delivery.DELIVERED)) {
                    Flow flow = entry.getKey();
                    int failed = sent == null ? 0 : failures.merge(flow, 1, Integer::sum);
                    world.check(failed < MOST_LATE_FAILURES, () -> "with no fault left, sends keep failing on " + flow);
                    entry.setValue(workload.send(flow, Integer.BYTES, true));
                }
            }
            return latest.isEmpty();
        });
    }

    private void mendAll() throws RdsException {
        for (Host host : world.hosts) {
            mischief.mend(host);
        }
    }

    private List<Socket> sockets() {
        List<Socket> sockets = new ArrayList<>();
        world.hosts.forEach(host ->
                host.slots.stream().filter(slot -> slot.socket != null).forEach(slot -> sockets.add(slot.socket)));
        return sockets;
    }

    private static boolean isDrained(Socket socket) {
        SendSummary summary = socket.real.sendSummary();
        return summary.pending() == 0 && summary.pendingOperations() == 0;
    }
}
