package io.rds4j.ib.adapter;

import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * How to open an adapter.
 *
 * @param address a local address that the device must have, or null for the one that the name leads to
 * @param udpPort where a software device takes its packets, or 0 for any free port
 * @param aware whether the caller relies on completions alone, and so copes with relaxed ordering
 * @param queueLength how many events the adapter's own dispatcher holds
 * @param dispatcher another adapter's dispatcher to use instead. The queue length is then ignored.
 */
public record AdapterRequest(
        @Nullable InetAddress address,
        int udpPort,
        boolean aware,
        int queueLength,
        @Nullable EventDispatcher dispatcher) {
    private static final int DEFAULT_QUEUE_LENGTH = 1024;

    /** Returns the request of an unaware caller, for a dispatcher of its own. */
    public static AdapterRequest on(@Nullable InetAddress address, int udpPort) {
        return new AdapterRequest(address, udpPort, false, DEFAULT_QUEUE_LENGTH, null);
    }

    public AdapterRequest awareOfRelaxedOrdering() {
        return new AdapterRequest(address, udpPort, true, queueLength, dispatcher);
    }

    public AdapterRequest withQueueLength(int length) {
        return new AdapterRequest(address, udpPort, aware, length, dispatcher);
    }

    public AdapterRequest sharing(EventDispatcher borrowed) {
        return new AdapterRequest(address, udpPort, aware, queueLength, borrowed);
    }
}
