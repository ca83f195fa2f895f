package io.rds4j.testkit.net;

import io.rds4j.TransportKind;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.loop.IoLoops;
import io.rds4j.core.transport.Acceptor;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.stream.StreamLinks;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** Stands in for the TCP sockets of one local address. */
final class MemoryTransport implements Transport {
    final StreamNetwork network;
    final InetSocketAddress address;
    final List<MemoryStream> streams = new CopyOnWriteArrayList<>();

    private final int nodePort;
    private final StreamLinks links;
    private final Queue<MemoryStream> backlog = new ConcurrentLinkedQueue<>();
    private @Nullable MemoryPoller control;
    private volatile WorkQueue.@Nullable Work accept;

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
        WorkQueue.Work listening = accept;
        if (listening != null) {
            listening.queue();
        }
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
    public void start(IoLoops loops) {
        control = MemoryPoller.of(loops.control(), network);
    }

    @Override
    public void listen(Acceptor acceptor) {
        WorkQueue.Work listening = Objects.requireNonNull(control).loop.newWork(() -> accept(acceptor));
        accept = listening;
        listening.queue();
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
        stream.joinPoller(Objects.requireNonNull(control));
        return links.dial(stream, handler);
    }

    private void accept(Acceptor acceptor) {
        for (MemoryStream stream; (stream = backlog.poll()) != null; ) {
            if (acceptor.admits(stream.remote().getAddress())) {
                stream.joinPoller(Objects.requireNonNull(control));
                links.accept(stream, acceptor);
            } else {
                stream.close(false);
            }
        }
    }

    void wakeup() {
        streams.forEach(MemoryStream::wakeup);
    }

    @Override
    public void close() {
        network.remove(this);
        streams.forEach(stream -> stream.close(false));
    }
}
