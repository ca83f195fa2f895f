package io.rds4j.trials.sim;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.NodeAddress;
import io.rds4j.PeerStatus;
import io.rds4j.RdmaException;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsStatistics;
import io.rds4j.RdsTimeoutException;
import io.rds4j.trials.sim.AddressRules.Sent;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Nodes move, swap and inherit addresses and change names, while DNS lags and fails, and programs send to every address
 * that they ever knew. Then all is mended: each address with a live holder must become reachable, and a replacement
 * must be reached within a second.
 */
final class MovingCluster extends Scenario {
    /** For silence to be noticed, the slowest dial to end, and aliases to be checked again. */
    private static final Duration QUIET_TIME = Duration.ofSeconds(25);

    private static final Duration REACHING_TIME = Duration.ofSeconds(30);
    /** A dial, a handshake and a datagram, each way, in pieces. */
    private static final int DELAYS_TO_REACH = 10;
    /** A peer that has forgotten its sender costs a datagram. */
    private static final int MOST_LATE_FAILURES = 10;

    private final Moves moves;
    private final AddressRules rules;
    private final ByteBuffer buffer = ByteBuffer.allocate(Integer.BYTES);
    private int openAdds;
    private int succeededAdds;
    private int droppedAdds;

    MovingCluster(World world, Roce roce) {
        super(world, roce);
        moves = new Moves(world, roce);
        rules = new AddressRules(world, moves);
        world.beforeStop = run -> read(run, false);
    }

    @Override
    protected void run() throws RdsException {
        mendAll();
        for (int i = 0; i < world.plan.actions() / 3; i++) {
            act();
        }
        calm();
        moves.calm();
        mendAll();
        pass(QUIET_TIME.toNanos());
        reachEveryHolder();
        replaceOne();
        for (Pod pod : moves.pods) {
            moves.stop(pod);
        }
        while (moves.pods.stream().anyMatch(pod -> pod.run != null)) {
            step();
        }
        atTheEnd();
    }

    private void act() throws RdsException {
        int choice = world.random.nextInt(100);
        Pod pod = world.pick(moves.pods);
        if (choice < 10) {
            moves.strike();
        } else if (choice < 35) {
            moves.mend(pod);
        } else if (choice < 47) {
            pass(1000L * world.anySize(24));
        } else if (pod.isActive() && choice < 51) {
            add(pod.run, world.pick(moves.pods));
        } else if (pod.isActive()) {
            NodeAddress to = choice < 75 ? world.pick(moves.pods).advertised() : null;
            to = to == null ? world.pick(moves.addresses) : to;
            for (int left = 1 + world.anySize(2); left > 0; left--) {
                send(pod.run, to);
            }
        }
        stepBriefly();
    }

    @Override
    protected long stepNodes() {
        int first = world.random.nextInt(moves.pods.size());
        long wait = Long.MAX_VALUE;
        for (int i = 0; i < moves.pods.size(); i++) {
            Pod pod = moves.pods.get((first + i) % moves.pods.size());
            long own = pod.run == null ? Long.MAX_VALUE : moves.step(pod);
            wait = Math.min(wait, own);
            if (own == 0 && pod.isActive()) {
                read(pod.run, !world.calm);
                rules.look(pod.run);
            }
        }
        return wait;
    }

    private Sent send(Run from, NodeAddress to) throws RdsException {
        Sent sent = rules.next(from, to);
        world.note("sends", sent);
        try {
            var unused = from.socket
                    .sendWithReceipt(ByteBuffer.allocate(Integer.BYTES).putInt(0, sent.id), to.port(Run.PORT))
                    .thenAccept(outcome -> rules.onReceipt(sent, outcome));
        } catch (RdsTimeoutException refused) {
            world.fail(sent + " found no room", refused);
        }
        return sent;
    }

    private void read(Run run, boolean mayReply) {
        try {
            List<RdsAddress> replies = new ArrayList<>();
            for (RdsAddress source; (source = run.socket.tryReceive(buffer.clear())) != null; ) {
                rules.onArrival(run, source, buffer.getInt(0));
                if (mayReply && world.random.nextInt(3) == 0) {
                    replies.add(source);
                }
            }
            for (RdsAddress source : replies) {
                send(run, source.node());
            }
        } catch (RdsException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private void add(Run from, Pod owner) throws RdsException {
        if (owner.isActive() && owner.run.advertised != null) {
            openAdds++;
            var unused = from.socket
                    .remote(owner.run.advertised.port(Run.PORT), owner.run.cookie)
                    .fetchAndAddAsync(0, 1)
                    .whenComplete((value, failure) -> {
                        RdmaOutcome outcome =
                                failure == null ? RdmaOutcome.SUCCESS : ((RdmaException) failure).outcome();
                        world.note("add ends " + outcome, from + " to " + owner);
                        openAdds--;
                        succeededAdds += outcome == RdmaOutcome.SUCCESS ? 1 : 0;
                        droppedAdds += outcome == RdmaOutcome.DROPPED ? 1 : 0;
                    });
        }
    }

    /** Own addresses go first, so that each sender has learned of every move when it tries the aliases. */
    private void reachEveryHolder() throws RdsException {
        List<Pod> listeners = listeners();
        for (Pod from : moves.pods) {
            for (Pod to : listeners) {
                reach(from.run, Pod.addressOf(to.ip), List.of(to));
            }
            for (Pod to : listeners) {
                reach(from.run, NodeAddress.parse(to.host), List.of(to));
            }
            reach(from.run, Moves.SERVICE, moves.serviceBackends);
            if (roce == null) {
                reach(from.run, Moves.PROXY, listeners); // It stays with an earlier backend while that is up.
            }
        }
    }

    private void reach(Run from, NodeAddress to, List<Pod> allowed) throws RdsException {
        if (isReserved(from, to)) {
            return;
        }
        for (int tries = 0; tries < MOST_LATE_FAILURES; tries++) {
            Sent sent = send(from, to);
            await(sent, REACHING_TIME.toNanos(), "with no fault left, the address is unreachable");
            if (sent.outcome == Delivery.DELIVERED) {
                world.check(
                        allowed.stream().anyMatch(pod -> pod.run == sent.receiver),
                        () -> "with no fault left, " + sent + " reached the wrong node, " + sent.receiver);
                return;
            }
        }
        world.fail("with no fault left, " + to + " is unreachable from " + from + ": sends keep failing", null);
    }

    /** Returns whether a host name stays with a node that advertised it and has ended. */
    private boolean isReserved(Run from, NodeAddress to) {
        rules.look(from);
        PeerStatus holder = from.holders.get(to);
        return holder != null
                && !to.isLiteral()
                && holder.address().equals(to)
                && moves.pods.stream().noneMatch(pod -> pod.run.advertises(to) || pod.run.name.equals(holder.name()));
    }

    /** What is sent while the holder is down must reach its replacement, which has another name, within a second. */
    private void replaceOne() throws RdsException {
        Pod replaced = world.pick(listeners());
        Run from = world.pick(moves.pods.stream().filter(pod -> pod != replaced).toList()).run;
        boolean inherits = world.random.nextBoolean();
        NodeAddress to = inherits ? Pod.addressOf(replaced.ip) : Moves.SERVICE;
        moves.setBackends(List.of(replaced), List.of(replaced));
        pass(QUIET_TIME.toNanos() / 5);
        if (isReserved(from, to)) {
            return;
        }
        reach(from, to, List.of(replaced));
        String name = replaced.run.name;
        moves.rename(replaced, true);
        boolean vanishes = roce == null && !inherits && world.random.nextBoolean();
        if (vanishes) {
            world.streams.block(from.ip, replaced.ip);
        }
        while (replaced.run != null || from.reportedUp.contains(name)) {
            step();
        }
        Sent sent = send(from, to);
        pass(1000L * world.anySize(20));
        if (!inherits) {
            moves.move(replaced, moves.newIp());
        }
        moves.mend(replaced);
        long slack = DELAYS_TO_REACH * world.plan.mostDelay().toNanos();
        long limit = Duration.ofSeconds(1).toNanos() + slack;
        await(sent, limit, "a replacement is unreachable for too long");
        world.check(
                sent.receiver == replaced.run || (world.plan.forgets() && sent.outcome == Delivery.EXPIRED),
                () -> sent + " ended as " + sent.outcome + ", so the replacement was unreachable");
        world.note("reaches a replacement", sent);
    }

    private void await(Sent sent, long nanos, String complaint) {
        long end = world.now() + nanos;
        while (sent.outcome == null) {
            world.check(world.now() - end < 0, () -> complaint + ": " + sent + ", with " + sent.from.node.peers());
            step();
        }
        moves.pods.stream().filter(Pod::isActive).forEach(pod -> read(pod.run, false));
    }

    private List<Pod> listeners() {
        return moves.pods.stream()
                .filter(pod -> pod.style != Pod.Style.ONLY_DIALS)
                .toList();
    }

    private void mendAll() throws RdsException {
        while (!moves.pods.stream().allMatch(Pod::isActive)) {
            for (Pod pod : moves.pods) {
                moves.mend(pod);
            }
            step();
        }
    }

    private void atTheEnd() {
        rules.atTheEnd();
        long added = 0;
        for (Run run : moves.runs) {
            added += run.word.getLong(0);
            RdsStatistics statistics = run.node.statistics();
            world.check(
                    statistics.sendMemory() + statistics.receiveMemory() + statistics.get(Counter.PROTOCOL_ERRORS) == 0,
                    () -> run + " has ended and holds memory, or saw the protocol broken: " + statistics);
        }
        long sum = added;
        world.check(
                openAdds == 0 && succeededAdds <= sum && sum <= succeededAdds + droppedAdds,
                () -> "of the adds, " + openAdds + " are open, " + succeededAdds + " succeeded and " + sum + " ran");
    }
}
