package io.rds4j.trials.sim;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A {@link Party}'s port. Unless it is left unread, it is read empty whenever it says that it is readable. */
final class Sink {
    final Party party;
    final int limit;
    final List<Feed> feeds = new ArrayList<>();

    /** For a party that only dials, null until a datagram from it has shown its address. */
    RdsAddress address;

    boolean unread;
    long unreadAt;

    /** When a datagram last arrived, or a burst began. */
    long movedAt;

    private final World world;
    private final int port;
    private RdsSocket socket;
    private boolean readable;

    Sink(World world, Party party, int limit) {
        this.world = world;
        this.party = party;
        this.limit = limit;
        port = 10 + party.sinks.size();
        address = party.onlyDials ? null : NodeAddress.parse(party.name).port(port);
    }

    void bind() throws RdsException {
        socket = party.node.bind(port);
        socket.setReceiveLimit(limit);
        readable = true;
    }

    /** Returns whether it had been woken. */
    boolean act() throws RdsException {
        if (!readable || unread) {
            return false;
        }
        readable = false;
        readAll();
        socket.onReady(RdsSelector.Interest.READ, () -> readable = true);
        return true;
    }

    /** Returns the charge of what it took. */
    long readAll() throws RdsException {
        long[] charge = {0};
        try {
            socket.poll(
                    view -> {
                        charge[0] += view.length() + RdsSocket.DATAGRAM_OVERHEAD_BYTES;
                        feeds.get(view.getInt(0)).onArrival(view.getInt(Integer.BYTES), view.source());
                    },
                    Integer.MAX_VALUE);
        } catch (IOException impossible) {
            world.fail(this + " could not be read", impossible);
        }
        return charge[0];
    }

    void learnAddress(RdsAddress source) {
        address = source.node().port(port);
    }

    @Override
    public String toString() {
        return party + ":" + port;
    }
}
