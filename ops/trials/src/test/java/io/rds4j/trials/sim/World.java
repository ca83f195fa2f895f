package io.rds4j.trials.sim;

import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.core.identity.Resolver;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.loop.IoLoops;
import io.rds4j.core.loop.LoadBalancer;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.wire.Hello;
import io.rds4j.spi.Builders;
import io.rds4j.testkit.net.Conditions;
import io.rds4j.testkit.net.MemoryPlatform;
import io.rds4j.testkit.net.StreamNetwork;
import java.io.PrintStream;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/** What one run's parts share: the random source, time, the networks, the hosts and the record of what happened. */
public final class World implements Conditions {
    private static final long HOUR_MILLIS = Duration.ofHours(1).toMillis();

    public final SplittableRandom random;
    public final Plan plan;
    final List<Host> hosts = new ArrayList<>();
    public final StreamNetwork streams = new StreamNetwork(this::now, this);
    public final MemoryPlatform platform = new Virtual(this::now);
    final Map<String, Long> counts = new TreeMap<>();

    /** Whether the network has stopped making faults of its own. */
    public boolean calm;

    /** If not 0, every write takes this long, streams are wide and never cut, and look-ups take no time, so that a rate can be expected. */
    long steadyDelayNanos;

    /** What is added to the window of each new stream. */
    public int extraWindowBytes;

    /** A hash of all that has been noted. */
    long digest;

    /** Hears each IP address that a look-up gives. */
    BiConsumer<NodeAddress, InetAddress> onLookUp = (host, ip) -> {};
    /** Runs before a run is stopped. */
    Consumer<Run> beforeStop = run -> {};

    private final PrintStream trace;
    private final List<LookUp> lookUps = new ArrayList<>();
    private final Set<CoreNode> busy = new HashSet<>();
    private final long start;
    private long now;
    private long features;
    private AssertionError failure;

    private record LookUp(long due, Runnable finish) {}

    World(long seed, PrintStream trace) {
        this.trace = trace;
        random = new SplittableRandom(seed);
        plan = Plan.draw(seed, random);
        // The clock wraps during many runs, as System.nanoTime may.
        now = start = Long.MAX_VALUE - random.nextLong(Duration.ofSeconds(30).toNanos());
    }

    long now() {
        return now;
    }

    /** Returns the time since the run began, which does not wrap. */
    public long elapsed() {
        return now - start;
    }

    void advance(long nanos) {
        now += nanos;
    }

    /** Makes a node, which may be an older one if the plan has those. */
    CoreNode create(RdsNode.Builder builder) throws RdsException {
        return create(builder, random.nextInt(100) < plan.olderPercent());
    }

    CoreNode create(RdsNode.Builder builder, boolean older) throws RdsException {
        features = older ? Hello.FEATURES & ~Hello.CREDIT : Hello.FEATURES;
        note(older ? "makes a node without credit" : "makes a node", "");
        return CoreNode.create(Builders.read(builder), platform);
    }

    /** Makes a node that has every feature, and a clock of its own. */
    public CoreNode create(RdsNode.Builder builder, LongSupplier clock) throws RdsException {
        features = Hello.FEATURES;
        return CoreNode.create(Builders.read(builder), new Virtual(clock));
    }

    /** Gives out the answers of the look-ups whose time has come. */
    void finishLookUps() {
        if (!lookUps.isEmpty()) {
            List<LookUp> due =
                    lookUps.stream().filter(each -> now - each.due() >= 0).toList();
            lookUps.removeAll(due);
            due.forEach(each -> each.finish().run());
        }
    }

    /**
     * Runs a node's loops in a seeded order, at times leaving some behind as a busy processor would, and now and then moves a
     * lane. Returns 0 if there may be more to do, or else the time until the node's next timer.
     */
    public long step(CoreNode node) {
        IoLoops loops = node.loops();
        boolean wasBusy = busy.remove(node); // An idle node is left alone, so that time can pass in long steps.
        boolean moved = wasBusy && !calm && random.nextInt(10) == 0 && moveLane(loops);
        List<IoLoop> waiting = new ArrayList<>(loops.all());
        int leftBehind = wasBusy && random.nextInt(4) == 0 ? random.nextInt(waiting.size()) : 0;
        List<IoLoop> order = new ArrayList<>();
        while (waiting.size() > leftBehind) {
            order.add(waiting.remove(random.nextInt(waiting.size())));
        }
        long wait = node.step(order);
        if (wait == 0) {
            busy.add(node);
        }
        return moved || leftBehind > 0 ? 0 : wait;
    }

    private boolean moveLane(IoLoops loops) {
        IoLoop from = pick(loops.io());
        IoLoop to = pick(loops.io());
        List<LoadBalancer.Movable> lanes = List.copyOf(loops.balancer().lanesOf(from));
        if (from == to || lanes.isEmpty()) {
            return false;
        }
        note("moves a lane", from + " to " + to);
        loops.control().lock().run(() -> loops.balancer().move(List.of(pick(lanes)), from, to));
        return true;
    }

    public <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** Returns a number below 2 to the given power, with each order of magnitude as likely as the next. */
    public int anySize(int bits) {
        return random.nextInt(1 << (1 + random.nextInt(bits)));
    }

    public void note(String what, Object detail) {
        counts.merge(what, 1L, Long::sum);
        digest = 31 * digest + what.hashCode() + now;
        trace(what, detail);
    }

    public void trace(String what, Object detail) {
        if (trace != null) {
            trace.printf("%12.6f %s: %s%n", (now - start) / 1e9, what, detail);
        }
    }

    /** Keeps the first failure until the step ends, since a node would swallow one thrown in its callback. */
    public void check(boolean holds, Supplier<String> promise) {
        if (!holds) {
            fail(promise.get(), null);
        }
    }

    public void fail(String what, Throwable cause) {
        if (failure == null) {
            failure = new AssertionError(what, cause);
        }
    }

    void throwIfFailed() {
        if (failure != null) {
            throw failure;
        }
    }

    @Override
    public int window() {
        if (steadyDelayNanos > 0) {
            return 16 << 20;
        }
        return extraWindowBytes + (plan.bulky() ? (64 << 10) + anySize(21) : 2048 + anySize(18));
    }

    @Override
    public long lifetimeBytes() {
        boolean doomed =
                !calm && steadyDelayNanos == 0 && plan.faults().contains(Plan.Fault.CUT) && random.nextInt(8) == 0;
        return doomed ? 1 + anySize(16) : Long.MAX_VALUE;
    }

    @Override
    public long delayNanos() {
        return steadyDelayNanos > 0
                ? steadyDelayNanos
                : random.nextLong(plan.mostDelay().toNanos());
    }

    @Override
    public int readBytes() {
        return random.nextInt(4) == 0 ? 1 + anySize(14) : Integer.MAX_VALUE;
    }

    private final class Virtual extends MemoryPlatform {
        private final LongSupplier clock;

        Virtual(LongSupplier clock) {
            super(streams);
            this.clock = clock;
        }

        @Override
        public long nanoTime() {
            return clock.getAsLong();
        }

        /** The calendar jumps by an hour, one way or the other, between any two looks. */
        @Override
        public long wallMillis() {
            return 1_000_000 * HOUR_MILLIS / 2 + (random.nextInt(3) - 1) * HOUR_MILLIS;
        }

        /** An answer may be overtaken by a change, or by a later answer. */
        @Override
        public Resolver newResolver(String nodeName) {
            return (address, callback) -> {
                List<InetAddress> found = platform.names().lookUp(address);
                found.forEach(ip -> onLookUp.accept(address, ip));
                long wait = address.isLiteral() || calm || steadyDelayNanos > 0 ? 0 : 1000L * anySize(18);
                lookUps.add(new LookUp(now + wait, () -> callback.accept(found)));
            };
        }

        @Override
        public RandomGenerator newRandom() {
            return random.split();
        }

        @Override
        public long features() {
            return features;
        }

        @Override
        public boolean hasThreads() {
            return false;
        }
    }
}
