package io.rds4j.testkit.net;

import io.rds4j.AddressInUseException;
import io.rds4j.TransportKind;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.TransportProvider;
import io.rds4j.core.transport.stream.StreamLinks;
import io.rds4j.core.transport.tcp.TcpProvider;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** TCP in memory. As with TCP, a blocked route delays bytes and loses none. Thread-safe. */
public final class StreamNetwork {
    private static final int FIRST_FREE_PORT = 32_768;

    final BriefLock lock = new BriefLock();
    final Conditions conditions;

    private final LongSupplier clock;
    private final List<MemoryTransport> transports = new ArrayList<>();
    private final Map<InetSocketAddress, MemoryTransport> listeners = new HashMap<>();
    private final Set<Route> blocked = new HashSet<>();
    private final Map<Route, Long> delays = new HashMap<>();
    private final Map<InetAddress, ArrayDeque<InetAddress>> proxies = new HashMap<>();
    private int portsTaken;

    /** One direction between two hosts. */
    public record Route(InetAddress from, InetAddress to) {}

    public StreamNetwork(LongSupplier clock, Conditions conditions) {
        this.clock = clock;
        this.conditions = conditions;
    }

    public TransportProvider provider(StreamLinks links) {
        return new TransportProvider() {
            @Override
            public TransportKind kind() {
                return TransportKind.TCP;
            }

            @Override
            public int rank() {
                return TcpProvider.RANK;
            }

            @Override
            public Transport open(Request request) throws AddressInUseException {
                return add(request, links);
            }
        };
    }

    public void block(InetAddress from, InetAddress to) {
        lock.run(() -> blocked.add(new Route(from, to)));
    }

    public void unblock(InetAddress from, InetAddress to) {
        lock.run(() -> {
            blocked.remove(new Route(from, to));
            transports.forEach(MemoryTransport::wakeup);
        });
    }

    /** Sends later dials to an address to the backends that listen, in turn. Open streams stay where they are. */
    public void proxy(InetAddress address, List<InetAddress> backends) {
        lock.run(() -> proxies.put(address, new ArrayDeque<>(backends)));
    }

    /** Replaces every block and every delay at once. */
    public void reroute(Set<Route> blocks, Map<Route, Long> delayNanos) {
        lock.run(() -> {
            blocked.clear();
            blocked.addAll(blocks);
            delays.clear();
            delays.putAll(delayNanos);
            transports.forEach(MemoryTransport::wakeup);
        });
    }

    /** Returns whether a node is open at an IP address. */
    public boolean isInUse(InetAddress host) {
        return lock.get(() -> transports.stream()
                .anyMatch(transport -> transport.address.getAddress().equals(host)));
    }

    public boolean isBlocked(InetAddress from, InetAddress to) {
        return lock.get(() -> blocked.contains(new Route(from, to)));
    }

    /** Resets each stream between two hosts once the first has written this many more bytes to it. */
    public void cut(InetAddress from, InetAddress to, long afterBytes) {
        lock.run(() -> streams(from, to).forEach(stream -> stream.cutAfter(afterBytes)));
    }

    /** Returns whether a host has a stream to another, or is dialling one. */
    public boolean hasStream(InetAddress from, InetAddress to) {
        return lock.get(() -> !streams(from, to).isEmpty());
    }

    private List<MemoryStream> streams(InetAddress from, InetAddress to) {
        return transports.stream()
                .filter(transport -> transport.address.getAddress().equals(from))
                .flatMap(transport -> transport.streams.stream())
                .filter(stream -> stream.remote().getAddress().equals(to))
                .toList();
    }

    private Transport add(TransportProvider.Request request, StreamLinks links) throws AddressInUseException {
        lock.lock();
        try {
            int nodePort = request.nodePort() == 0 ? nextPort() : request.nodePort();
            MemoryTransport transport = new MemoryTransport(this, request.address(), nodePort, links);
            if (request.listen() && listeners.putIfAbsent(transport.address, transport) != null) {
                throw new AddressInUseException(transport.address + " is in use", null);
            }
            transports.add(transport);
            return transport;
        } finally {
            lock.unlock();
        }
    }

    void remove(MemoryTransport transport) {
        lock.run(() -> {
            transports.remove(transport);
            listeners.remove(transport.address, transport);
        });
    }

    // The rest needs the lock.

    @Nullable
    MemoryTransport listenerAt(InetSocketAddress address) {
        return listeners.get(address);
    }

    InetSocketAddress backendOf(InetSocketAddress dialled) {
        ArrayDeque<InetAddress> backends = proxies.getOrDefault(dialled.getAddress(), new ArrayDeque<>(0));
        for (int left = backends.size(); left > 0; left--) {
            InetSocketAddress next = new InetSocketAddress(backends.getFirst(), dialled.getPort());
            backends.addLast(backends.removeFirst());
            if (listeners.containsKey(next)) {
                return next;
            }
        }
        return dialled;
    }

    boolean isOpen(InetSocketAddress from, InetSocketAddress to) {
        return blocked.isEmpty() || !blocked.contains(new Route(from.getAddress(), to.getAddress()));
    }

    int nextPort() {
        return FIRST_FREE_PORT + Math.floorMod(portsTaken++, FIRST_FREE_PORT);
    }

    Pipe newPipe() {
        Pipe pipe = new Pipe(conditions.window(), now());
        pipe.uncut = conditions.lifetimeBytes();
        return pipe;
    }

    long now() {
        return clock.getAsLong();
    }

    /** Returns when something that is sent now arrives. */
    long due(InetSocketAddress from, InetSocketAddress to) {
        return now() + conditions.delayNanos() + delays.getOrDefault(new Route(from.getAddress(), to.getAddress()), 0L);
    }
}
