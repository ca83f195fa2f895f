package io.rds4j.core.peer;

import io.rds4j.NodeAddress;
import io.rds4j.PeerEvent;
import io.rds4j.core.flow.Counters;
import io.rds4j.core.flow.NodeMemory;
import io.rds4j.core.flow.Resources;
import io.rds4j.core.identity.Policy;
import io.rds4j.core.identity.Resolver;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.loop.IoLoops;
import java.net.InetAddress;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/**
 * What all of a node's connections share. The clock, the random source and the DNS resolver are injected, so that a test
 * can supply them.
 *
 * @param events makes the event at once, or not at all if nobody listens
 * @param random used only under the control lock
 * @param firstSequence where a new lane starts numbering. It must grow across restarts, or a kernel that remembers
 *     our old numbers would drop retransmissions as duplicates.
 */
public record Context(
        Resources resources,
        Consumer<Supplier<PeerEvent>> events,
        Resolver resolver,
        RandomGenerator random,
        LongSupplier firstSequence,
        UUID incarnation,
        Policy policy) {
    public IoLoops loops() {
        return resources.loops();
    }

    public IoLoop control() {
        return loops().control();
    }

    public NodeMemory memory() {
        return resources.memory();
    }

    public Counters counters() {
        return resources.counters();
    }

    /** Looks a host up, and gives the result to an action that runs later, under the control lock. */
    void resolve(NodeAddress address, Consumer<List<InetAddress>> action) {
        resolver.resolve(
                address, found -> control().newWork(() -> action.accept(found)).queue());
    }
}
