package io.rds4j.trials.sim.calls;

import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.trials.sim.World;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Makes the faults that calls meet, and undoes them. Each seed leaves out some kinds. */
final class CallFaults {
    /** A name that leads to one machine after another. */
    static final NodeAddress SERVICE = NodeAddress.parse("service");

    private enum Kind {
        RESET,
        PARTITION,
        BLACK_HOLE,
        PAUSE,
        KILL,
        CLOSE_NODE,
        CLOSE_CLIENT,
        RESTART_SERVER,
        RESTART_NODE,
        MOVE,
        SWAP,
        RETARGET
    }

    private final World world;
    private final List<Machine> machines;
    private final List<Kind> kinds;
    private final List<InetAddress> ips = new ArrayList<>();
    private Machine backend;

    CallFaults(World world, List<Machine> machines) {
        this.world = world;
        this.machines = machines;
        Set<Kind> chosen = EnumSet.allOf(Kind.class);
        chosen.removeIf(kind -> kind != Kind.RESET && world.random.nextInt(5) < 2);
        kinds = List.copyOf(chosen);
        machines.forEach(machine -> ips.add(machine.ip));
        backend = world.pick(machines);
        publish();
    }

    void strike() {
        Machine machine = world.pick(machines);
        Machine other = world.pick(
                machines.stream().filter(each -> !each.equals(machine)).toList());
        if (!machine.isActive()) {
            return;
        }
        Kind kind = world.pick(kinds);
        world.note("makes " + kind, machine + ", with " + other);
        switch (kind) {
            case RESET -> machine.node.resetConnections();
            case PARTITION -> {
                world.streams.block(machine.ip, other.ip);
                if (world.random.nextBoolean()) {
                    world.streams.block(other.ip, machine.ip);
                }
            }
            case BLACK_HOLE -> {
                for (InetAddress ip : ips) {
                    world.streams.block(machine.ip, ip);
                    world.streams.block(ip, machine.ip);
                }
                if (world.random.nextBoolean()) {
                    machine.kill();
                }
            }
            case PAUSE -> machine.paused = true;
            case KILL -> machine.kill();
            case CLOSE_NODE -> machine.leave();
            case CLOSE_CLIENT -> machine.closeClient();
            case RESTART_SERVER -> machine.closeServer(anyGrace(), false);
            case RESTART_NODE -> machine.closeServer(anyGrace(), true);
            case MOVE -> {
                ips.add(world.platform.newAddress());
                move(machine, ips.get(ips.size() - 1));
            }
            case SWAP -> {
                InetAddress first = machine.ip;
                move(machine, other.ip);
                move(other, first);
            }
            case RETARGET -> {
                backend = machine;
                publish();
            }
        }
    }

    private Duration anyGrace() {
        return world.random.nextInt(4) == 0 ? null : Duration.ofNanos(1000L * world.anySize(23));
    }

    private void move(Machine machine, InetAddress ip) {
        if (machine.isActive() && world.random.nextBoolean()) {
            machine.leave();
        } else {
            machine.kill();
        }
        machine.ip = ip;
        publish();
    }

    private void publish() {
        machines.forEach(machine -> world.platform.names().set(machine.host, List.of(machine.ip)));
        world.platform.names().set(SERVICE.host(), List.of(backend.ip));
    }

    /** Undoes all that is wrong with a machine, but for a close that is under way. */
    void mend(Machine machine) throws RdsException {
        machine.paused = false;
        for (InetAddress ip : ips) {
            world.streams.unblock(machine.ip, ip);
            world.streams.unblock(ip, machine.ip);
        }
        if (machine.node != null || machines.stream().noneMatch(other -> other.occupies(machine.ip))) {
            machine.open();
        }
    }
}
