package io.rds4j.ib.soft;

import io.rds4j.ib.packet.Drop;
import io.rds4j.ib.packet.UdRules;
import io.rds4j.ib.soft.net.Network;
import io.rds4j.ib.soft.net.Port;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.IoAddresses;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Runs a device: takes its packets to their queue pairs, and fires its timers. It is the device's lock. */
final class Engine {
    static final int MAX_QUEUE_PAIRS = 65_536;
    static final int MAX_REGIONS = 1 << 20;

    private static final int PACKETS_PER_PASS = 32;
    private static final int PAGE_BYTES = 4096;

    /**
     * One pass can use up a queue pair's receives before its user has seen any of them. The next packet then waits for up
     * to this many passes, since refusing it would cost a delay and a whole window sent again.
     */
    private static final int MOST_PASSES_HELD = 64;

    final Network network;
    final Port port;
    final RandomGenerator random;
    /** Cheap, and for nothing that must be secret. */
    final RandomGenerator jitter;

    final DeviceClock clock;
    final PortWatch watch;
    final Wire wire;
    final Intake intake;
    final Mtus mtus;
    final KeyTable<Receiver> queuePairs;
    final KeyTable<SoftRegion> regions;
    final IoAddresses addresses;
    final Consumer<AsyncEvent> events;
    final CmAgent agent;

    /** The contexts that are blocked in {@code await}. */
    final List<SoftContext> sleepers = new ArrayList<>();

    private final Arrival arrival;
    private final ArrayDeque<ReliableQueuePair> touched = new ArrayDeque<>(PACKETS_PER_PASS);
    private final Map<Drop, long[]> drops = new EnumMap<>(Drop.class);
    private int passesHeld;

    Engine(Network network, Port port, Consumer<AsyncEvent> events) {
        this.network = network;
        this.port = port;
        this.events = events;
        random = network.newRandom();
        jitter = new SplittableRandom(random.nextLong());
        clock = new DeviceClock(network::nanoTime, this::wakeSleepersAfter);
        watch = new PortWatch(port, clock, events);
        wire = new Wire(port, watch::onFailure);
        intake = new Intake(port, clock);
        mtus = new Mtus(port, clock);
        queuePairs = new KeyTable<>(random, Psn.MASK, MAX_QUEUE_PAIRS, "queue pairs");
        regions = new KeyTable<>(random, -1, MAX_REGIONS, "regions");
        addresses = new IoAddresses(random, PAGE_BYTES);
        arrival = new Arrival(port);
        agent = new CmAgent(this, new Interop(network, port.address()));
    }

    /** Handles a bounded number of packets and the timers that are due, and returns whether there were any. */
    boolean run() {
        clock.tick();
        int taken = 0;
        while (taken < PACKETS_PER_PASS && take()) {
            taken++;
        }
        // Answering once for the whole pass merges the acks.
        for (ReliableQueuePair queuePair = touched.poll(); queuePair != null; queuePair = touched.poll()) {
            queuePair.endPass();
        }
        return clock.expire() || taken > 0;
    }

    /** Returns how long a context may sleep before {@link #run} has work that no packet announces. */
    long nanosToWork() {
        clock.tick();
        return passesHeld > 0 ? 0 : clock.nanosToNext();
    }

    /** Has {@code endPass} called on a queue pair. */
    void touch(ReliableQueuePair queuePair) {
        touched.add(queuePair);
    }

    Map<String, Long> drops() {
        Map<String, Long> counts = new LinkedHashMap<>();
        for (Drop reason : Drop.values()) {
            counts.put(reason.name().toLowerCase(Locale.ROOT), dropsFor(reason)[0]);
        }
        return counts;
    }

    private boolean take() {
        if (passesHeld == 0) {
            try {
                if (!arrival.next()) {
                    return false;
                }
            } catch (IOException failure) {
                watch.onFailure(failure);
                return false;
            }
            Drop malformed = arrival.parse();
            if (malformed != null) {
                count(malformed);
                return true;
            }
        }
        int number = arrival.headers.destinationQp;
        Receiver receiver = number == UdRules.GSI_QP ? agent : queuePairs.get(number);
        if (receiver != null && passesHeld < MOST_PASSES_HELD && receiver.isAboutToTake(arrival)) {
            passesHeld++;
            wakeSleepersAfter(clock.now());
            return false;
        }
        passesHeld = 0;
        count(receiver == null ? Drop.NO_SUCH_QUEUE_PAIR : receiver.receive(arrival));
        return true;
    }

    private void count(@Nullable Drop reason) {
        if (reason != null) {
            dropsFor(reason)[0]++;
        }
    }

    private long[] dropsFor(Drop reason) {
        return drops.computeIfAbsent(reason, unused -> new long[1]);
    }

    /** Every sleeper wakes by the first deadline, so no timer depends on one user staying. */
    private void wakeSleepersAfter(long deadlineNanos) {
        for (int i = 0; i < sleepers.size(); i++) {
            sleepers.get(i).wakeBy(deadlineNanos);
        }
    }
}
