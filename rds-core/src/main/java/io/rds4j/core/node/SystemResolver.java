package io.rds4j.core.node;

import io.rds4j.NodeAddress;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.identity.Resolver;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;

/** Runs the system's DNS look-ups on a few threads that exist only while there is work. */
final class SystemResolver implements Resolver {
    private static final int THREADS = 16;

    /** The callbacks that wait for each name. They share one look-up, so a name that hangs holds only one thread. */
    private final Map<String, List<Consumer<List<InetAddress>>>> waiting = new ConcurrentHashMap<>();

    private final ExecutorService lookups;

    SystemResolver(String threadName) {
        lookups = Threads.onDemand(threadName, THREADS);
    }

    @Override
    public void resolve(NodeAddress address, Consumer<List<InetAddress>> callback) {
        if (address.isLiteral()) {
            callback.accept(lookUp(address.host()));
            return;
        }
        waiting.compute(address.host(), (host, earlier) -> {
            List<Consumer<List<InetAddress>>> all = earlier == null ? new ArrayList<>() : earlier;
            all.add(callback);
            if (earlier == null) {
                lookups.execute(() -> answer(host));
            }
            return all;
        });
    }

    private void answer(String host) {
        while (true) {
            try {
                Heap.awaitRoom();
                tellWaiters(host);
                return;
            } catch (OutOfMemoryError full) {
                Heap.pause(); // Giving up would leave the entry, and no later look-up of this name would start.
            }
        }
    }

    private void tellWaiters(String host) {
        List<InetAddress> found = lookUp(host);
        // Unlike remove, this waits for a caller that is still adding the entry.
        waiting.compute(host, (unused, all) -> {
            for (Objects.requireNonNull(all); !all.isEmpty(); all.remove(all.size() - 1)) {
                all.get(all.size() - 1).accept(found);
            }
            return null;
        });
    }

    /** Ends the threads. One that is inside the system's resolver cannot be interrupted, and ends when that returns. */
    @Override
    public void close() {
        lookups.shutdownNow();
    }

    private static List<InetAddress> lookUp(String host) {
        try {
            return List.of(InetAddress.getAllByName(host));
        } catch (UnknownHostException | RuntimeException unknown) {
            return List.of();
        }
    }
}
