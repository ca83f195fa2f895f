package io.rds4j.trials.sim;

import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.RdsStatistics;
import io.rds4j.core.wire.Credit;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Nodes on a steady network, of which some die, freeze or leave, and ports that stop being read. Senders push at those for as
 * long as they are let. Meanwhile healthy pairs send bursts, each of which must keep moving and end in time.
 */
final class IsolatedCluster extends Scenario {
    private static final int ROUNDS = 8;

    /** Two turns of the timer on which a port retries when its node is short of memory. */
    private static final long TIMERS_NANOS = Duration.ofMillis(45).toNanos();

    /** Enough to dial, to ask for credit, to wait for a recall and for the other bursts' turns. */
    private static final int ROUND_TRIPS_TO_MOVE = 14;

    private static final int ROUND_TRIPS_PER_WINDOW = 3;

    /** A port waits this long for the credit that a silent peer holds. Nothing else may take so long. */
    private static final long WRITE_OFF_NANOS = Duration.ofMillis(550).toNanos();

    /** Until it is seen to be silent or idle, a peer may hold the room that a full window needs. */
    private static final long NOTICE_NANOS = Duration.ofMillis(300).toNanos();

    /** A node may wait this long for its peer to dial a new lane. */
    private static final long DIAL_NANOS = Duration.ofMillis(200).toNanos();

    private static final Duration SETTLING_TIME = Duration.ofSeconds(60);

    private final ByteBuffer payload = ByteBuffer.allocate(RdsSocket.MAX_DATAGRAM_BYTES);
    private final List<Party> parties = new ArrayList<>();
    private final List<Party> doomed = new ArrayList<>();
    private final List<Feed> feeds = new ArrayList<>();
    private final long roundTrip;
    private final long memoryLimit;

    IsolatedCluster(World world) {
        super(world, null);
        world.steadyDelayNanos = 50_000L << world.random.nextInt(8);
        roundTrip = 3 * world.steadyDelayNanos; // Each way is rounded up to a step.
        memoryLimit = Plan.MEMORY_LIMIT << Math.max(0, world.random.nextInt(6) - 2);
    }

    @Override
    protected void run() throws RdsException {
        world.trace("has", "round trip " + roundTrip + " ns, memory " + memoryLimit);
        build();
        for (int i = 0; i < ROUNDS; i++) {
            runRound();
            pass(1000L * world.anySize(world.random.nextInt(4) == 0 ? 23 : 16));
            if (world.random.nextInt(4) == 0) {
                pass(Duration.ofSeconds(5).toNanos());
                // A program may try again unasked, and must then find the shares as firm.
                feeds.stream().filter(feed -> !feed.isHealthy()).forEach(feed -> feed.wake(feed.waitsFor));
            }
        }
        pass(Duration.ofSeconds(1).toNanos());
        mendAll();
        settle(
                () -> feeds.stream().allMatch(Feed::isDone),
                () -> feeds.stream()
                        .filter(feed -> !feed.isDone())
                        .map(Feed::describe)
                        .toList());
        for (Party party : parties) {
            settle(() -> holdsNothing(party), () -> party + " to hold nothing");
        }
        for (Party party : parties) {
            if (party.node != null) {
                party.kill();
            }
        }
    }

    private void build() throws RdsException {
        int healthy = 2 + world.random.nextInt(3);
        for (int i = healthy + world.random.nextInt(5); i > 0; i--) {
            boolean lasts = parties.size() < healthy;
            Party party = new Party(world, "n" + parties.size(), !lasts && world.random.nextInt(5) == 0, memoryLimit);
            for (int left = lasts ? 2 + world.random.nextInt(4) : 2; left > 0; left--) {
                party.sinks.add(new Sink(world, party, 32 << 10 << world.random.nextInt(8)));
            }
            parties.add(party);
            if (lasts || party.onlyDials || world.random.nextInt(4) > 0) {
                party.start();
            }
            if (!lasts && party.node != null) {
                doomed.add(party);
            }
        }
        List<Party> lasting = parties.subList(0, healthy);
        for (Party party : parties) {
            boolean sends = lasting.contains(party) || party.onlyDials || world.random.nextInt(3) == 0;
            for (int left = sends && party.node != null ? 1 + world.random.nextInt(3) : 0; left > 0; left--) {
                addSource(party, lasting.contains(party) ? parties : lasting);
            }
        }
    }

    private void addSource(Party party, List<Party> reachable) throws RdsException {
        Source source = new Source(world, party);
        party.sources.add(source);
        for (int left = 1 + world.anySize(3); left > 0; left--) {
            Party peer = world.pick(reachable.stream()
                    .filter(other -> other != party && !other.onlyDials)
                    .toList());
            addFeed(source, world.pick(peer.sinks));
        }
    }

    private void addFeed(Source source, Sink sink) {
        if (source.feeds.stream().noneMatch(feed -> feed.to == sink)) {
            Feed feed = new Feed(world, source, sink, payload);
            source.feeds.add(feed);
            sink.feeds.add(feed);
            feeds.add(feed);
        }
    }

    private void runRound() throws RdsException {
        List<Feed> healthy = feeds.stream().filter(Feed::isHealthy).toList();
        Set<Feed> bursts = new LinkedHashSet<>();
        for (int left = healthy.isEmpty() ? 0 : 1 + world.random.nextInt(3); left > 0; left--) {
            bursts.add(world.pick(healthy));
        }
        long start = world.now();
        long roundTrips = ROUND_TRIPS_TO_MOVE;
        for (Feed feed : bursts) {
            int size = anySize();
            feed.offer(1 + world.random.nextInt(Math.min(300, (3 << 20) / size)), size);
            roundTrips += ROUND_TRIPS_PER_WINDOW * windowsOf(feed);
        }
        pass(world.random.nextLong(4 * roundTrip));
        strike();
        for (boolean crowded = false; ; step()) {
            bursts.removeIf(feed -> !feed.isHealthy());
            if (bursts.stream().allMatch(Feed::isDone)) {
                bursts.forEach(feed -> world.note("ends a burst", feed));
                return;
            }
            for (Feed feed : bursts) {
                // Unread ports may fill most of a node's receive memory, and what they leave may be too little for a
                // window.
                crowded |= feed.to.party.node.statistics().receiveMemory() > memoryLimit / 32 * 10;
                long grace = TIMERS_NANOS
                        + WRITE_OFF_NANOS * silentSenders(feed.to.party)
                        + (feed.arrived == 0 ? DIAL_NANOS : 0);
                world.check(
                        feed.isDone() || world.now() - feed.to.movedAt <= grace + ROUND_TRIPS_TO_MOVE * roundTrip,
                        () -> late("has stopped", feed));
                world.check(
                        feed.isDone()
                                || crowded
                                || world.now() - start <= grace + NOTICE_NANOS + roundTrips * roundTrip,
                        () -> late("is too slow", feed));
            }
        }
    }

    private String late(String how, Feed feed) {
        world.trace("fails", feed);
        return "a healthy pair %s: %s, with %d bytes of send memory and %d of receive memory in use"
                .formatted(
                        how,
                        feed.describe(),
                        feed.from.party.node.statistics().sendMemory(),
                        feed.to.party.node.statistics().receiveMemory());
    }

    /** Returns how many windows a burst fills, of the least size that its limits should leave it. */
    private long windowsOf(Feed feed) {
        long window = Math.min(Math.min(feed.from.socket.sendLimit() / 4, feed.to.limit / 2), memoryLimit / 32);
        return 1 + (feed.unsent - 1) / Math.max(1, window / feed.charge());
    }

    private static long silentSenders(Party party) {
        long count = 0;
        for (Sink sink : party.sinks) {
            for (Feed feed : sink.feeds) {
                count += feed.sent > 0 && feed.from.party.isSilent() ? 1 : 0;
            }
        }
        return count;
    }

    private int anySize() {
        return Math.min(
                RdsSocket.MAX_DATAGRAM_BYTES, Long.BYTES + world.random.nextInt(80 << world.random.nextInt(15)));
    }

    /** Makes more trouble, and has every sender push at all that is in trouble. */
    private void strike() throws RdsException {
        if (!doomed.isEmpty() && world.random.nextBoolean()) {
            afflict(doomed.remove(world.random.nextInt(doomed.size())));
        }
        Party party = world.pick(parties);
        Sink sink = world.pick(party.sinks);
        if (party.trouble == Party.Trouble.NONE && !party.onlyDials && sink != party.sinks.get(0)) {
            world.note("stops reading", sink);
            sink.unreadAt = sink.unread ? sink.unreadAt : world.now();
            sink.unread = true;
            if (world.random.nextInt(3) == 0) {
                crowd(sink);
            }
        }
        for (Feed feed : feeds) {
            if (!feed.isHealthy()
                    && feed.unsent == 0
                    && feed.to.party.trouble != Party.Trouble.DEPARTED
                    && feed.from.party.sources.contains(feed.from)
                    && feed.from.party.trouble != Party.Trouble.DEPARTED) {
                feed.offer(200, Math.max(anySize(), anySize()));
            }
        }
    }

    /** Has every socket that can send to a port do so. */
    private void crowd(Sink sink) {
        for (Party party : parties) {
            if (party != sink.party && party.trouble == Party.Trouble.NONE) {
                party.sources.forEach(source -> addFeed(source, sink));
            }
        }
    }

    private void afflict(Party party) throws RdsException {
        if (party.onlyDials) {
            leaveRepliesUnread(party);
        }
        party.trouble = party.onlyDials
                ? Party.Trouble.DEPARTED
                : world.pick(List.of(Party.Trouble.DEAD, Party.Trouble.FROZEN, Party.Trouble.CUT_OFF));
        party.troubledAt = world.now();
        world.note("makes " + party.trouble, party);
        if (party.trouble == Party.Trouble.CUT_OFF) {
            for (Party other : parties) {
                world.streams.block(party.ip, other.ip);
                world.streams.block(other.ip, party.ip);
            }
        } else if (party.trouble != Party.Trouble.FROZEN) {
            for (Feed feed : feeds) {
                boolean ends = feed.from.party == party || (feed.to.party == party && party.onlyDials);
                feed.broken |= ends || feed.to.party == party;
                feed.unsent = ends ? 0 : feed.unsent;
            }
            if (party.onlyDials) {
                party.node.leave(Duration.ZERO);
            } else {
                party.kill();
            }
        }
    }

    /** Has the servers that a client has reached queue replies for it, which must end when it leaves. */
    private void leaveRepliesUnread(Party client) throws RdsException {
        Sink sink = client.sinks.get(0);
        sink.unread = true;
        sink.unreadAt = world.now();
        for (Feed request : List.copyOf(feeds)) {
            if (request.from.party == client && request.arrived > 0) {
                addFeed(world.pick(request.to.party.sources), sink);
            }
        }
        for (Feed reply : sink.feeds) {
            world.note("replies to a client", reply);
            reply.offer(200, anySize());
            reply.from.act();
        }
    }

    private void mendAll() throws RdsException {
        for (Party party : parties) {
            for (Sink sink : party.sinks) {
                if (sink.unread && party.trouble == Party.Trouble.NONE) {
                    checkHeld(sink);
                }
                sink.unread = false;
            }
            for (Source source : party.sources) {
                if (party.trouble == Party.Trouble.NONE && world.random.nextInt(3) == 0) {
                    source.closeAsync();
                }
            }
        }
        world.note("mends all", "");
        feeds.forEach(feed -> feed.unsent = Math.min(feed.unsent, 2));
        for (Party party : parties) {
            parties.forEach(other -> world.streams.unblock(party.ip, other.ip));
            if (party.trouble == Party.Trouble.DEAD) {
                party.start();
            } else if (party.trouble != Party.Trouble.DEPARTED) {
                party.trouble = Party.Trouble.NONE;
            }
        }
    }

    /** No time passes while it reads, so it takes only what the port held. */
    private void checkHeld(Sink sink) throws RdsException {
        long links = sink.feeds.stream()
                .map(feed -> List.of(feed.from.party, feed.from.path))
                .distinct()
                .count();
        int largest = sink.feeds.stream().mapToInt(feed -> feed.largest).max().orElse(0);
        long most = sink.limit + largest + RdsSocket.DATAGRAM_OVERHEAD_BYTES + links * Credit.INITIAL_BYTES;
        long held = sink.readAll();
        world.note(held > sink.limit ? "finds a port full" : "finds room in a port", sink);
        world.check(held <= most, () -> sink + " held " + held + " unread bytes, where its limit allows " + most);
    }

    private static boolean holdsNothing(Party party) {
        if (party.node == null) {
            return true;
        }
        RdsStatistics statistics = party.node.statistics();
        return statistics.sendMemory() + statistics.receiveMemory() + statistics.pendingDatagrams() == 0
                && statistics.congestedPorts() == 0
                && party.sources.stream().allMatch(source -> source.closing == null || source.closing.isDone());
    }

    private void settle(BooleanSupplier goal, Supplier<Object> what) {
        for (long end = world.now() + SETTLING_TIME.toNanos(); !goal.getAsBoolean(); step()) {
            world.check(world.now() - end < 0, () -> "with no trouble left, waited in vain for " + what.get());
        }
    }

    @Override
    protected long stepNodes() {
        int first = world.random.nextInt(parties.size());
        long wait = Long.MAX_VALUE;
        for (int i = 0; i < parties.size(); i++) {
            Party party = parties.get((first + i) % parties.size());
            try {
                long own = party.step();
                wait = Math.min(wait, own);
            } catch (RdsException failure) {
                world.fail(party + " got " + failure, failure);
            }
        }
        return wait;
    }
}
