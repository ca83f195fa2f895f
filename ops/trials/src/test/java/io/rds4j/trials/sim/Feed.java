package io.rds4j.trials.sim;

import io.rds4j.Delivery;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.SendStatus;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToLongFunction;

/** Numbered datagrams from a {@link Source} to a {@link Sink}. */
final class Feed {
    /** A peer that has fallen silent is known to be stalled after two heartbeats. */
    private static final long NOTICE_NANOS = Duration.ofMillis(4500).toNanos();

    enum Wait {
        NOTHING,
        WRITE_READINESS,
        CONGESTION_UPDATE
    }

    final Source from;
    final Sink to;

    /** The size of its next datagrams. */
    int size;

    int largest;
    int unsent;
    int sent;
    int arrived;
    Wait waitsFor = Wait.NOTHING;

    /** Whether a node at either end has ended, which may cost datagrams. */
    boolean broken;

    private final World world;
    private final ByteBuffer payload;
    private final int id;

    /** Of every four sends, how many are asynchronous. */
    private final int asyncQuarters;

    /** The payloads that await their receipts. */
    private long awaited;

    private long awaitedSince;

    /** Whether its port is unread, and has refused a send as congested. */
    private boolean congested;

    Feed(World world, Source from, Sink to, ByteBuffer payload) {
        this.world = world;
        this.from = from;
        this.to = to;
        this.payload = payload;
        id = to.feeds.size();
        asyncQuarters = List.of(0, 0, 1, 4).get(world.random.nextInt(4));
    }

    boolean isHealthy() {
        return !broken
                && !to.unread
                && from.party.trouble == Party.Trouble.NONE
                && to.party.trouble == Party.Trouble.NONE;
    }

    boolean isDone() {
        return unsent == 0 && (broken || arrived == sent);
    }

    void offer(int count, int bytesEach) {
        world.trace("offers", count + " of " + bytesEach + " bytes on " + this);
        unsent = count;
        size = bytesEach;
        largest = Math.max(largest, size);
        to.movedAt = world.now();
    }

    void wake(Wait by) {
        if (waitsFor == by) {
            world.note("wakes by " + by, this);
            waitsFor = Wait.NOTHING;
        }
    }

    SendStatus sendUntilRefused() throws RdsException {
        for (; unsent > 0; unsent--, sent++) {
            boolean held = awaited > 0;
            SendStatus status = send();
            if (status != SendStatus.QUEUED) {
                world.note("sends " + status, this);
                congested |= to.unread && status == SendStatus.CONGESTED && world.now() - to.unreadAt > NOTICE_NANOS;
                return status;
            }
            if (held && isStalled()) {
                checkShares();
            }
        }
        return SendStatus.QUEUED;
    }

    private SendStatus send() throws RdsException {
        payload.clear().putInt(0, id).putInt(Integer.BYTES, sent).limit(size);
        boolean async = world.random.nextInt(4) < asyncQuarters;
        if (!async && isHealthy()) {
            return from.socket.trySend(payload, to.address);
        }
        CompletableFuture<Delivery> receipt;
        try {
            receipt = async
                    ? from.socket.sendAsync(payload, to.address)
                    : from.socket.sendWithReceipt(payload, to.address);
        } catch (RdsTimeoutException refused) {
            return refused.getMessage().contains("congested") ? SendStatus.CONGESTED : SendStatus.FULL;
        }
        if (receipt.isCompletedExceptionally()) {
            return SendStatus.FULL;
        }
        int bytes = size;
        awaitedSince = awaited == 0 ? world.now() : awaitedSince;
        awaited += bytes;
        var unused = receipt.thenAccept(outcome -> {
            awaited -= bytes;
            world.check(
                    outcome == Delivery.DELIVERED || broken, () -> "a datagram on " + this + " ended as " + outcome);
        });
        return SendStatus.QUEUED;
    }

    /** Returns whether its node must know by now that it is stalled. */
    private boolean isStalled() {
        Party peer = to.party;
        return (congested && to.unread)
                || (peer.trouble != Party.Trouble.NONE
                        && world.now() - peer.troubledAt > NOTICE_NANOS
                        && world.now() - awaitedSince > NOTICE_NANOS);
    }

    /** What was moving when it stalled may be above the share, so this runs only when a stalled destination takes more. */
    private void checkShares() {
        world.note("adds to a stalled destination", this);
        ToLongFunction<Source> stalled = source -> source.feeds.stream()
                .filter(Feed::isStalled)
                .mapToLong(feed -> feed.awaited)
                .sum();
        long ofSocket = stalled.applyAsLong(from);
        world.check(
                ofSocket <= from.socket.sendLimit() / 2,
                () -> this + " took its socket's stalled destinations past their share, to " + ofSocket + " of "
                        + from.socket.sendLimit());
        long ofNode = from.party.sources.stream().mapToLong(stalled).sum();
        world.check(
                ofNode <= from.party.memoryLimit / 4,
                () -> this + " took its node's stalled destinations past their share, to " + ofNode);
    }

    void onArrival(int number, RdsAddress source) {
        world.check(
                number == arrived || (broken && number > arrived),
                () -> "datagram " + number + " arrived on " + this + ", where " + arrived + " was next");
        arrived = number + 1;
        to.movedAt = world.now();
        world.note("arrives", this);
        if (from.party.onlyDials) {
            from.party.sinks.forEach(sink -> sink.learnAddress(source));
        }
    }

    long charge() {
        return (long) size + RdsSocket.DATAGRAM_OVERHEAD_BYTES;
    }

    /** Says where it stands, for a failure. */
    String describe() {
        return "%s (%d bytes each, %d unsent, %d sent, %d arrived, waits for %s; limits %d and %d)"
                .formatted(this, size, unsent, sent, arrived, waitsFor, from.socket.sendLimit(), to.limit);
    }

    @Override
    public String toString() {
        return from + " to " + to;
    }
}
