package io.rds4j.trials.sim;

import io.rds4j.RdsAddress;

/** One port of a host, across the sockets and the incarnations that have it. */
final class Slot {
    final Host host;
    final RdsAddress address;
    final int receiveLimit;

    Socket socket;
    int unboundSpells = 1;
    boolean unread;

    Slot(Host host, int port, int receiveLimit) {
        this.host = host;
        this.receiveLimit = receiveLimit;
        address = host.address.port(port);
    }

    @Override
    public String toString() {
        return address.toString();
    }
}
