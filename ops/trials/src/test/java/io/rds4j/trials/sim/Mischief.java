package io.rds4j.trials.sim;

import io.rds4j.RdsException;
import java.util.List;

/** Makes the plan's faults, and undoes them. */
final class Mischief {
    private final World world;
    private final List<Plan.Fault> faults;

    Mischief(World world) {
        this.world = world;
        faults = List.copyOf(world.plan.faults());
    }

    void strike() throws RdsException {
        Host host = world.pick(world.hosts);
        Host other = world.pick(host.others());
        Slot slot = world.pick(host.slots);
        if (faults.isEmpty() || !host.isActive()) {
            return;
        }
        switch (world.pick(faults)) {
            case CUT -> {
                if (world.streams.hasStream(host.ip, other.ip)) {
                    int bytes = world.anySize(14);
                    world.note("cuts", host + " to " + other + " after " + bytes);
                    world.streams.cut(host.ip, other.ip, bytes);
                }
            }
            case RESET -> world.note("resets", host + " " + host.incarnation.node.resetConnections());
            case PARTITION -> {
                block(host, other);
                if (world.random.nextBoolean()) {
                    block(other, host);
                }
            }
            case PAUSE -> {
                world.note("pauses", host);
                host.paused = true;
            }
            case CRASH -> host.crash();
            case CLOSE -> host.leave();
            case REBIND -> {
                if (slot.socket != null) {
                    world.note("unbinds", slot);
                    host.unbind(slot);
                }
            }
            case CANCEL -> {
                if (slot.socket != null && !slot.socket.flows.isEmpty()) {
                    cancel(world.pick(List.copyOf(slot.socket.flows.values())));
                }
            }
            case SLOW_READER -> slot.unread = true;
        }
    }

    /** Undoes all that is wrong with one host. */
    void mend(Host host) throws RdsException {
        world.trace("mends", host);
        host.paused = false;
        world.hosts.forEach(other -> world.streams.unblock(host.ip, other.ip));
        if (host.incarnation == null) {
            host.start();
        }
        for (Slot slot : host.slots) {
            slot.unread = false;
            if (slot.socket == null && host.isActive()) {
                host.bind(slot);
            }
        }
    }

    private void block(Host from, Host to) {
        world.note("partitions", from + " to " + to);
        world.streams.block(from.ip, to.ip);
    }

    private void cancel(Flow flow) throws RdsException {
        world.note("cancels", flow);
        flow.unsettled.forEach(message -> message.cancelled = true);
        flow.unsettled.clear();
        flow.from.real.cancelSentTo(flow.to.address);
    }
}
