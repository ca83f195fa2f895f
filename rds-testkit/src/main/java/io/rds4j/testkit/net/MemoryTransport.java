package io.rds4j.testkit.net;

import io.rds4j.TransportKind;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.WaitQueue;
import io.rds4j.core.transport.Acceptor;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.stream.StreamLinks;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Stands in for the TCP sockets of one local address. */
final class MemoryTransport implements Transport {
    final StreamNetwork network;
    final InetSocketAddress address;
    final List<MemoryStream> streams = new CopyOnWriteArrayList<>();

    private final int nodePort;
    private final StreamLinks links;
    private final Queue<MemoryStream> backlog = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean woken = new AtomicBoolean();
    private final WaitQueue sleeper = new WaitQueue();
    private @Nullable Acceptor acceptor;

    MemoryTransport(StreamNetwork network, InetAddress host, int nodePort, StreamLinks links) {
        this.network = network;
        this.address = socketAddress(host, nodePort);
        this.nodePort = nodePort;
        this.links = links;
    }

    private static InetSocketAddress socketAddress(InetAddress host, int nodePort) {
        return new InetSocketAddress(host, nodePort < 0 ? KERNEL_PORT : nodePort);
    }

    void onDialled(MemoryStream accepted) {
        streams.add(accepted);
        backlog.add(accepted);
        wakeup();
    }

    void onClosed(MemoryStream stream) {
        streams.remove(stream);
    }

    @Override
    public TransportKind kind() {
        return TransportKind.TCP;
    }

    @Override
    public int nodePort() {
        return nodePort;
    }

    @Override
    public void listen(Acceptor given) {
        acceptor = given;
        wakeup();
    }

    @Override
    public Link connect(InetAddress remote, int remotePort, int typeOfService, LinkHandler handler) {
        MemoryStream stream = network.lock.get(() -> new MemoryStream(
                this,
                new InetSocketAddress(address.getAddress(), network.nextPort()),
                network.backendOf(socketAddress(remote, remotePort)),
                network.newPipe(),
                network.newPipe()));
        streams.add(stream);
        return links.dial(stream, handler);
    }

    @Override
    public boolean poll() {
        boolean worked = false;
        Acceptor to = acceptor;
        for (MemoryStream stream; to != null && (stream = backlog.poll()) != null; worked = true) {
            if (to.admits(stream.remote().getAddress())) {
                links.accept(stream, to);
            } else {
                stream.close(false);
            }
        }
        for (MemoryStream stream : streams) {
            worked |= stream.poll();
        }
        if (worked) {
            woken.set(true); // More work may be ready, and nothing else would wake the loop.
        }
        return worked;
    }

    @Override
    public void await() {
        long wait = network.lock.get(() ->
                streams.stream().mapToLong(MemoryStream::nanosUntilReadable).reduce(Deadlines.FOREVER, Math::min));
        sleeper.awaitUninterruptibly(() -> woken.getAndSet(false), Deadlines.after(Math.max(0, wait)));
    }

    @Override
    public void wakeup() {
        woken.set(true);
        sleeper.wakeAll();
    }

    @Override
    public void close() {
        network.remove(this);
        streams.forEach(stream -> stream.close(false));
    }
}
