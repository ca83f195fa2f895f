package io.rds4j.rpc.client;

import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Threads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.concurrent.ExecutorService;

/** Resolves servers' names for the carriers that connect. It has its own threads, since a look-up has no deadline. */
public final class ServerResolver {
    private static final int THREADS = 4;

    /** Begins a connection. */
    public interface Dial {
        void to(InetAddress address) throws IOException;
    }

    private final ExecutorService lookUps = Threads.onDemand("rds4j-rpc-names", THREADS);
    private final BriefLock lock;

    public ServerResolver(BriefLock lock) {
        this.lock = lock;
    }

    /**
     * Resolves the name, and then dials under the lock if the link is still the queue's. Failures are reported to the
     * queue.
     */
    public void begin(CallQueue queue, ServerLink link, Dial dial) {
        lookUps.execute(() -> {
            try {
                lookUp(queue, link, dial);
            } catch (OutOfMemoryError full) {
                queue.calls().recover();
            }
        });
    }

    private void lookUp(CallQueue queue, ServerLink link, Dial dial) {
        String host = queue.server().node().host();
        try {
            InetAddress address = InetAddress.getByName(host);
            lock.run(() -> dial(queue, link, dial, address));
        } catch (UnknownHostException unknown) {
            lock.run(() -> queue.onClosed(link, "no address is known for " + host));
        }
    }

    private static void dial(CallQueue queue, ServerLink link, Dial dial, InetAddress address) {
        try {
            if (address.isMulticastAddress()) {
                queue.onClosed(link, "a multicast address is no server");
            } else if (link.equals(queue.link())) {
                dial.to(address);
            }
        } catch (IOException | RuntimeException failure) {
            queue.onClosed(link, describe(failure));
        }
    }

    /** Returns why a dial failed, for a caller to read. */
    public static String describe(Exception failure) {
        return failure.getMessage() == null ? failure.toString() : failure.getMessage();
    }

    public void close() {
        lookUps.shutdownNow();
    }
}
