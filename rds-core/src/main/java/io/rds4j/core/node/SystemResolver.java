package io.rds4j.core.node;

import io.rds4j.NodeAddress;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.connection.Resolver;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;

/** Asks the system for names on a few threads that exist only while there are look-ups. */
final class SystemResolver implements Resolver {
    private static final int THREADS = 4;

    /** Its queue holds at most one look-up for each connection's round. */
    private final ExecutorService lookups;

    SystemResolver(String threadName) {
        lookups = Threads.onDemand(threadName, THREADS);
    }

    @Override
    public void resolve(NodeAddress address, Consumer<List<InetAddress>> callback) {
        if (address.isLiteral()) {
            callback.accept(lookUp(address.host()));
        } else {
            lookups.execute(() -> callback.accept(lookUp(address.host())));
        }
    }

    /** Ends the threads. One that is inside the system's resolver cannot be interrupted, and ends when that returns. */
    @Override
    public void close() {
        lookups.shutdownNow();
    }

    private static List<InetAddress> lookUp(String host) {
        try {
            return List.of(InetAddress.getAllByName(host));
        } catch (UnknownHostException unknown) {
            return List.of();
        }
    }
}
