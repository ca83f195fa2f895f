package io.rds4j.trials.sim.calls;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.trials.sim.Roce;
import io.rds4j.trials.sim.Scenario;
import io.rds4j.trials.sim.World;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * Machines that call each other. First they do so under faults. Then all is mended, and calls must succeed while others are given up,
 * and while servers restart in good order. After each part, and after closing under load, nothing may be held.
 */
public final class CallCluster extends Scenario {
    /** For silence to be noticed, the slowest dial to end, and aliases to be checked again. */
    private static final Duration QUIET_TIME = Duration.ofSeconds(25);

    /** Longer than any deadline, and than any handle may linger after one. */
    private static final Duration SETTLING_TIME = Duration.ofMinutes(2);

    private static final Duration AMPLE = Duration.ofSeconds(60);

    /** A client waits a second for a closed server's successor. */
    private static final Duration MOST_RESTART_GAP = Duration.ofMillis(500);

    /** Too short for silence to be noticed. */
    private static final Duration MOST_STALL = Duration.ofSeconds(4);

    private static final Duration SILENCE_NOTICED = Duration.ofSeconds(12);

    private static final int RESTARTS = 2;

    private final List<Machine> machines = new ArrayList<>();
    private final Holdings holdings = new Holdings();
    private final Ledger ledger;
    private final CallFaults faults;

    public CallCluster(World world, Roce roce) {
        super(world, roce);
        world.extraWindowBytes = 32 << 10; // Or a burst of long calls would outlast any deadline.
        ledger = new Ledger(world, this::otherServer);
        for (int i = 0; i < world.plan.nodes(); i++) {
            machines.add(new Machine(world, roce, ledger, holdings, "m" + i));
        }
        faults = new CallFaults(world, machines);
    }

    @Override
    protected void run() throws RdsException {
        try {
            mendAll();
            for (int i = 0; i < world.plan.actions() / 3; i++) {
                actUnderFaults();
            }
            recover();
            giveUpCalls();
            for (int i = 0; i < RESTARTS; i++) {
                restartInGoodOrder();
            }
            restartBehindAStall();
            restartAfterADeath();
            settle("after orderly restarts");
            closeUnderLoad();
        } finally {
            machines.forEach(Machine::kill);
        }
    }

    @Override
    protected long stepNodes() {
        int first = world.random.nextInt(machines.size());
        long wait = Long.MAX_VALUE;
        for (int i = 0; i < machines.size(); i++) {
            wait = Math.min(wait, machines.get((first + i) % machines.size()).step());
        }
        return wait;
    }

    private void actUnderFaults() throws RdsException {
        int choice = world.random.nextInt(100);
        if (choice < 9) {
            faults.strike();
        } else if (choice < 24) {
            faults.mend(world.pick(machines));
        } else if (choice < 36) {
            pass(1000L * world.anySize(24));
        } else if (choice < 44) {
            cancelOne();
        } else {
            callSome(null);
        }
        stepBriefly();
    }

    private void recover() throws RdsException {
        world.streams.reroute(Set.of(), Map.of());
        mendAll();
        await("calls to end", ledger.open::isEmpty);
        calm();
        machines.stream().filter(Machine::isLimited).forEach(Machine::leave);
        mendAll();
        machines.forEach(machine -> machine.node.resetConnections()); // Older streams may be due to be cut.
        pass(QUIET_TIME.toNanos());
        settle("after the faults");
        callEveryServer();
    }

    private void giveUpCalls() {
        world.note("begins to give up calls", "");
        pass(Duration.ofSeconds(1).toNanos());
        long disconnects = disconnects();
        for (int i = 0; i < 25; i++) {
            callSome(world.random.nextInt(3) == 0 ? "only other calls are given up" : null);
            stepBriefly();
            if (world.random.nextBoolean()) {
                pass(1000L * world.anySize(15));
                cancelOne();
            }
        }
        settle("after calls were given up");
        world.check(disconnects() == disconnects, () -> "giving up a call broke a link");
    }

    private long disconnects() {
        return machines.stream().mapToLong(Machine::disconnects).sum();
    }

    private void restartInGoodOrder() throws RdsException {
        callEveryServer(); // A client that has never met a server does not wait for it to come back.
        Machine restarted = world.pick(machines);
        boolean nodeToo = world.random.nextBoolean();
        callAcrossARestart();
        restarted.closeServer(AMPLE, nodeToo);
        callAcrossARestart();
        await(restarted + " to close", () -> nodeToo ? restarted.node == null : restarted.server == null);
        long back = world.elapsed() + world.random.nextLong(MOST_RESTART_GAP.toNanos());
        callSome("a restart is orderly");
        pass(back - world.elapsed());
        restarted.open();
        callSome("a restart is orderly");
        await("calls to end", ledger.open::isEmpty);
        world.note("restarts in good order", restarted);
    }

    /** Replies are held up for one client, while the server turns away the calls of the others. */
    private void restartBehindAStall() throws RdsException {
        callEveryServer();
        Machine restarted = world.pick(machines);
        Machine slow = otherThan(restarted);
        startSlowCall(slow, restarted);
        world.streams.block(restarted.ip, slow.ip);
        restarted.closeServer(AMPLE, false);
        for (Machine quick : machines) {
            if (!quick.equals(slow)) {
                ledger.begin(promisedCall(quick, restarted.byName(), "a restart is orderly"));
            }
        }
        pass(world.random.nextLong(MOST_STALL.toNanos()));
        world.streams.unblock(restarted.ip, slow.ip);
        await(restarted + " to close", () -> restarted.server == null);
        restarted.open();
        await("calls to end", ledger.open::isEmpty);
        world.note("restarts behind a stall", restarted);
    }

    /** A reply stays pending for a client that has died. */
    private void restartAfterADeath() throws RdsException {
        Machine restarted = world.pick(machines);
        Machine dead = otherThan(restarted);
        startSlowCall(dead, restarted);
        dead.kill();
        pass(SILENCE_NOTICED.toNanos());
        long end = world.elapsed() + AMPLE.toNanos() / 2;
        restarted.closeServer(AMPLE, false);
        await(restarted + " to close", () -> restarted.server == null);
        world.check(world.elapsed() < end, () -> "a dead client held up the close of " + restarted);
        mendAll();
    }

    private void startSlowCall(Machine from, Machine to) {
        Call call = promisedCall(from, to.byName(), "its reply is only late");
        call.async = true;
        call.handlerNanos = Duration.ofMillis(200).toNanos();
        ledger.begin(call);
        await(call + " to start", () -> call.starts > 0);
    }

    private void callAcrossARestart() {
        for (int i = 0; i < 5; i++) {
            callSome("a restart is orderly");
            stepBriefly();
            pass(1000L * world.anySize(13));
        }
    }

    private void closeUnderLoad() {
        world.calm = false;
        for (Machine machine : machines) {
            callSome(null);
            pass(1000L * world.anySize(14));
            if (world.random.nextBoolean()) {
                machine.closeClient();
                machine.closeServer(Duration.ZERO, true);
            } else {
                machine.leave();
            }
        }
        await("nodes to close", () -> machines.stream().allMatch(machine -> machine.node == null));
        world.check(holdings.held().isEmpty(), () -> "after closing, these have not come back: " + holdings.held());
        ledger.buffers.checkAll();
    }

    private void callEveryServer() {
        for (Machine from : machines) {
            for (Machine to : machines) {
                for (NodeAddress address : List.of(to.byName(), to.byIp())) {
                    ledger.begin(promisedCall(from, address, "no fault is left"));
                }
            }
        }
        await("calls to end", ledger.open::isEmpty);
    }

    private Call promisedCall(Machine from, NodeAddress to, String promise) {
        Call call = ledger.newCall(from, to.port(Machine.PORT));
        call.timeoutNanos = AMPLE.toNanos();
        call.promise = promise;
        return call;
    }

    private Machine otherThan(Machine machine) {
        return world.pick(
                machines.stream().filter(other -> !other.equals(machine)).toList());
    }

    /** A handler that called its own server while that closed would wait for a successor that waits for the handler. */
    private RdsAddress otherServer(Machine own) {
        return anyAddressOf(otherThan(own));
    }

    private RdsAddress anyAddressOf(Machine machine) {
        int choice = world.random.nextInt(world.calm ? 4 : 5);
        return (choice < 3 ? machine.byName() : choice == 3 ? machine.byIp() : CallFaults.SERVICE).port(Machine.PORT);
    }

    /** Makes a few calls, or at times more than a window holds. With a promise, each must get its handler's answer. */
    private void callSome(String promise) {
        Machine from = world.pick(machines);
        RdsAddress to = anyAddressOf(world.pick(machines));
        boolean flood = world.random.nextInt(300) == 0;
        for (int left = flood ? 600 : 1 + world.anySize(2);
                left > 0 && from.isActive() && from.client != null;
                left--) {
            Call call = ledger.newCall(from, to);
            call.promise = promise;
            chooseConduct(call, flood);
            chooseSizes(call, flood);
            ledger.begin(call);
        }
    }

    private void chooseConduct(Call call, boolean flood) {
        int kind = world.random.nextInt(10);
        call.kind = kind < 6 ? Call.Kind.PLAIN : kind < 9 || flood ? Call.Kind.IDEMPOTENT : Call.Kind.ONE_WAY;
        call.async = world.random.nextBoolean();
        // Later calls wait for a one-way call, so a slow one would excuse their failure.
        boolean brief = call.promise != null || (world.calm && call.kind == Call.Kind.ONE_WAY);
        call.handlerNanos = 1000L * world.anySize(brief ? 18 : 23);
        call.conduct = switch (world.random.nextInt(16)) {
            case 0 -> Call.Conduct.REFUSES;
            case 1 -> Call.Conduct.THROWS;
            case 2, 3 -> call.async && call.kind != Call.Kind.ONE_WAY ? Call.Conduct.FORWARDS : Call.Conduct.ANSWERS;
            case 4 -> call.async && !brief ? Call.Conduct.NEVER_ENDS : Call.Conduct.ANSWERS;
            default -> Call.Conduct.ANSWERS;
        };
        call.failsFast = call.promise == null && world.random.nextInt(6) == 0;
        call.timeoutNanos = call.promise != null
                ? AMPLE.toNanos()
                : world.random.nextBoolean()
                        ? 1000L * world.anySize(22)
                        : world.random.nextLong(
                                Duration.ofSeconds(world.calm ? 5 : 30).toNanos());
    }

    private void chooseSizes(Call call, boolean flood) {
        call.argumentBytes = anyLength(flood, 32 << 10, Call.MOST_BYTES / 2);
        boolean direct = !flood && world.random.nextBoolean() && call.argumentBytes > 512;
        call.argumentMemory = direct ? Call.Memory.DIRECT : Call.Memory.HEAP;
        if (call.kind != Call.Kind.ONE_WAY) {
            call.resultBytes = anyLength(flood, 120 << 10, Call.MOST_BYTES);
            if (call.resultBytes > 512 && !flood && world.random.nextBoolean()) {
                call.resultMemory = world.pick(List.of(Call.Memory.values()));
            }
        }
    }

    private int anyLength(boolean small, int leastBulk, int mostBulk) {
        return !small && world.random.nextInt(7) == 0 ? world.random.nextInt(leastBulk, mostBulk) : world.anySize(11);
    }

    /** The newest calls are the likeliest to be half way. */
    private void cancelOne() {
        List<Call> open = List.copyOf(ledger.open);
        if (!open.isEmpty()) {
            Call call = open.get(Math.max(0, open.size() - 1 - world.anySize(3)));
            if (call.from.isActive()) {
                ledger.cancel(call);
            }
        }
    }

    private void mendAll() throws RdsException {
        long end = world.elapsed() + SETTLING_TIME.toNanos();
        do {
            world.check(world.elapsed() < end, () -> "waited in vain for every machine to be back");
            for (Machine machine : machines) {
                faults.mend(machine);
            }
            step();
        } while (!machines.stream().allMatch(Machine::isWhole));
    }

    private void settle(String when) {
        await("calls to end", ledger.open::isEmpty);
        long end = world.elapsed() + SETTLING_TIME.toNanos();
        while (!holdings.held().isEmpty()) {
            world.check(world.elapsed() < end, () -> when + ", these have not come back: " + holdings.held());
            pass(Duration.ofMillis(250).toNanos());
        }
    }

    private void await(String what, BooleanSupplier done) {
        long end = world.elapsed() + SETTLING_TIME.toNanos();
        while (!done.getAsBoolean()) {
            world.check(world.elapsed() < end, () -> "waited in vain for " + what);
            step();
        }
    }
}
