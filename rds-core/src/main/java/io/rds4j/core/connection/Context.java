package io.rds4j.core.connection;

import io.rds4j.NodeAddress;
import io.rds4j.PeerEvent;
import io.rds4j.core.transport.Reactor;
import java.net.InetAddress;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.random.RandomGenerator;

/**
 * What all of a node's connections share. Time, chance and names come in through here, so that a test can supply them.
 *
 * @param random used only under the protocol lock
 * @param firstSequence where a new path starts numbering. It must grow across restarts, or a kernel that remembers
 *     our old numbers would drop retransmissions as duplicates.
 */
public record Context(
        Reactor reactor,
        NodeMemory memory,
        Counters counters,
        Consumer<PeerEvent> events,
        Resolver resolver,
        RandomGenerator random,
        LongSupplier firstSequence,
        UUID incarnation,
        Policy policy) {

    /** Looks a host up, and gives the result to an action that runs later, under the protocol lock. */
    void resolve(NodeAddress address, Consumer<List<InetAddress>> action) {
        resolver.resolve(
                address, found -> reactor.newWork(() -> action.accept(found)).queue());
    }
}
