package io.rds4j.ib.soft.net;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.PriorityQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A port of a {@link MemoryNetwork}. Its lock comes after the network's. */
final class MemoryPort implements PacketPort {
    private static final int IP_AND_UDP_BYTES = 28;

    private final MemoryNetwork network;
    private final InetSocketAddress address;
    private final PriorityQueue<Packet> queue = new PriorityQueue<>(
            (a, b) -> a.dueNanos == b.dueNanos ? Long.compare(a.order, b.order) : Long.signum(a.dueNanos - b.dueNanos));

    MemoryPort(MemoryNetwork network, InetSocketAddress address) {
        this.network = network;
        this.address = address;
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public Outcome send(ByteBuffer packet, InetSocketAddress to) throws IOException {
        MemoryNetwork.Host host = host();
        if (host.health() != Health.UP) {
            throw new IOException("Network is unreachable");
        }
        if (packet.remaining() + IP_AND_UDP_BYTES > host.routeMtu()) {
            return Outcome.TOO_LONG;
        }
        if (host.capacity() == 0) {
            return Outcome.BLOCKED;
        }
        byte[] bytes = new byte[packet.remaining()];
        packet.get(bytes);
        network.carry(address, to, bytes);
        return Outcome.SENT;
    }

    boolean offer(Packet packet) {
        int capacity = host().capacity();
        synchronized (this) {
            notifyAll();
            return queue.size() < capacity && queue.add(packet);
        }
    }

    @Override
    public synchronized @Nullable InetSocketAddress receive(ByteBuffer into) {
        if (nanosToNext() > 0) {
            return null;
        }
        Packet packet = queue.remove();
        into.put(packet.bytes, 0, Math.min(packet.bytes.length, into.remaining()));
        return packet.from;
    }

    private long nanosToNext() {
        Packet first = queue.peek();
        return first == null ? Long.MAX_VALUE : first.dueNanos - network.nanoTime();
    }

    @Override
    public int capacity(int payloadBytes) {
        return host().capacity();
    }

    @Override
    public int linkMtu(InetAddress remote) {
        return linkMtu();
    }

    @Override
    public int linkMtu() {
        return host().linkMtu();
    }

    @Override
    public Health health() {
        return host().health();
    }

    private MemoryNetwork.Host host() {
        return network.host(address.getAddress());
    }

    @Override
    public Waiter newWaiter() {
        return new Waiter() {
            private boolean woken;

            @Override
            @SuppressWarnings("WaitNotInLoop") // It may return early.
            public void await(long millis) {
                synchronized (MemoryPort.this) {
                    long limit = millis == 0 ? Long.MAX_VALUE : TimeUnit.MILLISECONDS.toNanos(millis);
                    try {
                        TimeUnit.NANOSECONDS.timedWait(MemoryPort.this, woken ? 0 : Math.min(limit, nanosToNext()));
                    } catch (InterruptedException interrupt) {
                        Thread.currentThread().interrupt();
                    }
                    woken = false;
                }
            }

            @Override
            public void wake() {
                synchronized (MemoryPort.this) {
                    woken = true;
                    MemoryPort.this.notifyAll();
                }
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public void close() {
        network.unbind(this);
    }

    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    record Packet(long dueNanos, long order, InetSocketAddress from, byte[] bytes) {}
}
