package io.rds4j.trials.sim;

import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.TransportKind;
import io.rds4j.core.node.CoreNode;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;

/** A node of an {@link IsolatedCluster}, with a program that acts only when it is woken. */
final class Party {
    enum Trouble {
        NONE,
        /** It is not running, and dials to it are refused. */
        DEAD,
        /** Its process has stopped, and its streams stay open. */
        FROZEN,
        /** It runs, and nothing gets through either way. */
        CUT_OFF,
        /** It only dialled, had no name, and has said goodbye. */
        DEPARTED
    }

    final String name;
    final InetAddress ip;
    final boolean onlyDials;
    final long memoryLimit;
    final List<Sink> sinks = new ArrayList<>();
    final List<Source> sources = new ArrayList<>();

    /** Null while it is not running. */
    CoreNode node;

    Trouble trouble = Trouble.DEAD;
    long troubledAt;

    private final World world;

    Party(World world, String name, boolean onlyDials, long memoryLimit) {
        this.world = world;
        this.name = name;
        this.onlyDials = onlyDials;
        this.memoryLimit = memoryLimit;
        ip = world.platform.addHost(name);
        troubledAt = world.now();
    }

    void start() throws RdsException {
        RdsNode.Builder builder = RdsNode.builder()
                .address(NodeAddress.parse(name))
                .ioThreads(world.plan.ioThreads())
                .memoryLimit(memoryLimit)
                .transport(TransportKind.TCP);
        node = world.create(onlyDials ? builder.dialOnly() : builder, false);
        trouble = Trouble.NONE;
        for (Sink sink : sinks) {
            sink.bind();
        }
        node.start();
    }

    boolean isSilent() {
        return trouble == Trouble.FROZEN || trouble == Trouble.CUT_OFF;
    }

    void kill() {
        node.kill();
        node = null;
        sources.clear();
    }

    /** Returns 0 if it did something, or else the time until its next timer. */
    long step() throws RdsException {
        if (node == null || trouble == Trouble.FROZEN) {
            return Long.MAX_VALUE;
        }
        long wait = world.step(node);
        if (trouble == Trouble.DEPARTED) {
            if (node.isGoodbyeConfirmed()) {
                kill();
            }
            return wait;
        }
        boolean acted = false;
        for (Sink sink : sinks) {
            acted |= sink.act();
        }
        for (Source source : sources) {
            acted |= source.act();
        }
        return acted ? 0 : wait;
    }

    @Override
    public String toString() {
        return name;
    }
}
