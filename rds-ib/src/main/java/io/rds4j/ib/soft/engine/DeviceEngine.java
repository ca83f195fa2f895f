package io.rds4j.ib.soft.engine;

import io.rds4j.ib.packet.DropReason;
import io.rds4j.ib.packet.UdRules;
import io.rds4j.ib.soft.net.PacketNetwork;
import io.rds4j.ib.soft.net.PacketPort;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.support.IoAddresses;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Runs a device: takes its packets to their queue pairs, and fires its timers. It is the device's lock. */
@SuppressWarnings("EnumOrdinal") // The ordinals only index an array here.
public final class DeviceEngine {
    public static final int MAX_QUEUE_PAIRS = 65_536;
    public static final int MAX_REGIONS = 1 << 20;

    /** A power of two, as Soft-RoCE needs. */
    public static final int MAX_READS = 16;

    /** Of completion queues, of protection domains and of destinations, in one context. */
    public static final int MAX_OBJECTS = 1 << 21;

    private static final int PACKETS_PER_PASS = 32;
    private static final int PAGE_BYTES = 4096;

    /**
     * One pass can use up a queue pair's receives before its user has seen any of them. The next packet then waits for up
     * to this many passes, since refusing it would cost a delay and a whole window sent again.
     */
    private static final int MAX_PASSES_HELD = 64;

    public final PacketNetwork network;
    public final PacketPort port;
    public final RandomGenerator random;
    /** Cheap, and for nothing that must be secret. */
    public final RandomGenerator jitter;

    public final DeviceClock clock;
    public final PortWatch watch;
    public final PacketWriter writer;
    public final SocketShares shares;
    public final PathMtus mtus;
    public final KeyTable<PacketHandler> queuePairs;
    final KeyTable<SoftRegion> regions;
    final IoAddresses addresses;
    public final Consumer<AsyncEvent> events;

    /** The contexts that are blocked in {@code await}. */
    final List<EngineContext> sleepers = new ArrayList<>();

    private final PacketReader reader;
    private final ArrayDeque<PacketHandler> touched = new ArrayDeque<>(PACKETS_PER_PASS);
    private final long[] drops = new long[DropReason.values().length];
    private @Nullable PacketHandler management;
    private int passesHeld;

    public DeviceEngine(PacketNetwork network, PacketPort port, Consumer<AsyncEvent> events) {
        this.network = network;
        this.port = port;
        this.events = events;
        random = network.newRandom();
        jitter = new SplittableRandom(random.nextLong());
        clock = new DeviceClock(network::nanoTime, this::wakeSleepersAfter);
        watch = new PortWatch(port, clock, events);
        writer = new PacketWriter(port, watch::onFailure);
        shares = new SocketShares(port, clock);
        mtus = new PathMtus(port, clock);
        queuePairs = new KeyTable<>(random, Psn.MASK, MAX_QUEUE_PAIRS, "queue pairs");
        regions = new KeyTable<>(random, -1, MAX_REGIONS, "regions");
        addresses = new IoAddresses(random, PAGE_BYTES);
        reader = new PacketReader(port);
    }

    /** Sets the receiver for queue pair 1, which is the connection manager. */
    public void setManagementQueuePair(PacketHandler receiver) {
        management = receiver;
    }

    /** Handles a bounded number of packets and the timers that are due, and returns whether there were any. */
    public boolean run() {
        clock.tick();
        int taken = 0;
        while (taken < PACKETS_PER_PASS && take()) {
            taken++;
        }
        // Answering once for the whole pass merges the acks.
        for (PacketHandler queuePair = touched.poll(); queuePair != null; queuePair = touched.poll()) {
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
    public void touch(PacketHandler queuePair) {
        touched.add(queuePair);
    }

    public Map<String, Long> drops() {
        Map<String, Long> counts = new LinkedHashMap<>();
        for (DropReason reason : DropReason.values()) {
            counts.put(reason.name().toLowerCase(Locale.ROOT), drops[reason.ordinal()]);
        }
        return counts;
    }

    private boolean take() {
        if (passesHeld == 0) {
            try {
                if (!reader.next()) {
                    return false;
                }
            } catch (IOException failure) {
                watch.onFailure(failure);
                return false;
            }
            DropReason malformed = reader.parse();
            if (malformed != null) {
                count(malformed);
                return true;
            }
        }
        int number = reader.headers.destinationQp;
        PacketHandler receiver = number == UdRules.GSI_QP ? management : queuePairs.get(number);
        if (receiver != null && passesHeld < MAX_PASSES_HELD && receiver.shouldDefer(reader)) {
            passesHeld++;
            wakeSleepersAfter(clock.now());
            return false;
        }
        passesHeld = 0;
        count(receiver == null ? DropReason.NO_SUCH_QUEUE_PAIR : receiver.receive(reader));
        return true;
    }

    private void count(@Nullable DropReason reason) {
        if (reason != null) {
            drops[reason.ordinal()]++;
        }
    }

    /** Every sleeper wakes by the first deadline, so no timer depends on one user staying. */
    private void wakeSleepersAfter(long deadlineNanos) {
        for (int i = 0; i < sleepers.size(); i++) {
            sleepers.get(i).wakeBy(deadlineNanos);
        }
    }
}
