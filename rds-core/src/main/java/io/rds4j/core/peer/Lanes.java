package io.rds4j.core.peer;

import io.rds4j.Delivery;
import io.rds4j.Errno;
import io.rds4j.RdsException;
import io.rds4j.core.dialect.Dialect;
import io.rds4j.core.send.Flow;
import io.rds4j.core.send.SendAccount;
import io.rds4j.core.send.SendQueue;
import io.rds4j.core.wire.LaneId;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A connection's lanes. Under the control lock. */
final class Lanes {
    static final int MOST = 64;

    private final Connection connection;

    /** Copied on write, since a lane may be added during an iteration. Most peers have one lane. */
    private List<Lane> all = List.of();

    private boolean peerDown;

    Lanes(Connection connection) {
        this.connection = connection;
    }

    List<Lane> all() {
        return all;
    }

    /** Returns the lane that carries the traffic for {@code wanted}, or null if there is none yet. */
    @Nullable
    Lane find(LaneId wanted) {
        LaneId id = connection.rules.fit(wanted);
        for (Lane lane : all) {
            if (lane.id.equals(id)) {
                return lane;
            }
        }
        return null;
    }

    boolean hasRoomFor(LaneId wanted) {
        return all.size() < MOST || find(wanted) != null;
    }

    Lane findOrAdd(LaneId wanted) {
        Lane lane = find(wanted);
        if (lane == null) {
            lane = new Lane(connection, connection.rules.fit(wanted));
            all = Stream.concat(all.stream(), Stream.of(lane)).toList();
        }
        return lane;
    }

    /** Returns a socket's lane. An existing flow keeps its lane for order, even one that a kernel's rules chose. */
    Lane forSocket(SendAccount account, int port) throws RdsException {
        int key = Flow.key(account.port(), port);
        for (Lane lane : all) {
            if (lane.queue.flows.find(key) != null) {
                return lane;
            }
        }
        LaneId id = account.fixLane();
        if (!hasRoomFor(id)) {
            throw new RdsException(
                    Errno.ENOBUFS, connection.name() + " already has " + MOST + " pairs of path and type of service");
        }
        return findOrAdd(id);
    }

    /** Returns a lane that has a link, or null. */
    @Nullable
    Lane anyUp() {
        for (Lane lane : all) {
            if (lane.isUp()) {
                return lane;
            }
        }
        return null;
    }

    boolean any(Predicate<Lane> test) {
        return all.stream().anyMatch(test);
    }

    void forEachLink(Consumer<Dialect> action) {
        all.forEach(lane -> lane.withLink(action));
    }

    /** Asks the peer to dial a lane, if it has dialled another. Returns whether it could be asked. */
    boolean askToOpen(LaneId id) {
        return any(lane -> lane.askToOpen(id));
    }

    /** Merges the lanes that the peer turns out not to support into those that it does. */
    void fold() {
        List<Lane> unfit = all.stream()
                .filter(lane -> !connection.rules.fit(lane.id).equals(lane.id))
                .toList();
        if (!unfit.isEmpty()) {
            all = all.stream().filter(lane -> !unfit.contains(lane)).toList();
            unfit.forEach(lane -> absorb(lane.id, lane.queue));
            unfit.forEach(lane -> lane.destroy(Delivery.CANCELLED));
        }
    }

    /** Takes over the datagrams of a send queue that has transmitted none of them. */
    void absorb(LaneId id, SendQueue other) {
        Lane lane = findOrAdd(id);
        lane.queue.absorb(other);
        lane.dialer.request();
    }

    /** Makes every socket ask for its route again before its next send. */
    void retireRoutes() {
        all.forEach(lane -> lane.queue.flows.retireRoutes());
    }

    /** Says whether the peer is known to be down, which ends the sends that wait only while it is up. */
    void setPeerDown(boolean down) {
        peerDown = down;
        all.forEach(lane -> lane.queues().forEach(queue -> queue.setPeerDown(down)));
    }

    boolean isPeerDown() {
        return peerDown;
    }
}
