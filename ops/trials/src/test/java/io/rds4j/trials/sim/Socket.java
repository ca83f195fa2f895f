package io.rds4j.trials.sim;

import io.rds4j.RdsSocket;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One binding of a port. */
final class Socket {
    final Incarnation incarnation;
    final Slot slot;
    final RdsSocket real;
    /** 0 if it has none. */
    final int destinationLimit;

    final List<Message> sent = new ArrayList<>();
    final Map<Slot, Flow> flows = new LinkedHashMap<>();

    Socket(Incarnation incarnation, Slot slot, RdsSocket real, int destinationLimit) {
        this.destinationLimit = destinationLimit;
        this.incarnation = incarnation;
        this.slot = slot;
        this.real = real;
    }

    Flow flowTo(Slot to) {
        return flows.computeIfAbsent(to, same -> new Flow(this, to));
    }

    @Override
    public String toString() {
        return incarnation + ":" + slot.address.port();
    }
}
