package io.rds4j.core.node;

import io.rds4j.AddressNotAvailableException;
import io.rds4j.NodeAddress;
import io.rds4j.core.identity.Resolver;
import io.rds4j.core.transport.TransportProvider;
import io.rds4j.core.transport.stream.StreamLinks;
import io.rds4j.core.wire.Hello;
import java.net.InetAddress;
import java.util.random.RandomGenerator;

/** A node's external dependencies, apart from RDMA adapters. The test kit and the simulator have their own. */
public interface Platform {
    long nanoTime();

    /** Returns the calendar time in milliseconds. It only seeds sequences, so it may jump. */
    long wallMillis();

    RandomGenerator newRandom();

    Resolver newResolver(String nodeName);

    /** Returns the IP address of a local host. It may block. */
    InetAddress resolveLocal(NodeAddress address) throws AddressNotAvailableException;

    TransportProvider tcp(StreamLinks links);

    /** Returns whether the node has its own threads. If not, its owner calls {@link CoreNode#step} and never waits. */
    boolean hasThreads();

    /** Returns the features to offer peers. A test leaves some out, to play an older node. */
    default long features() {
        return Hello.FEATURES;
    }
}
