package io.rds4j.trials.sim;

import io.rds4j.RdsException;
import io.rds4j.ib.adapter.AdapterRegistry;
import io.rds4j.ib.soft.SoftProvider;
import io.rds4j.ib.soft.net.Faults;
import io.rds4j.ib.soft.net.MemoryNetwork;
import io.rds4j.ib.soft.net.PacketNetwork;
import io.rds4j.ib.soft.net.PacketPort;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.random.RandomGenerator;

/** The soft adapter on a network that loses, repeats and reorders packets, and that shares the world's partitions. */
public final class Roce implements PacketNetwork, AutoCloseable {
    private static final AtomicLong RUNS = new AtomicLong();

    public final String adapter = "simulated" + RUNS.incrementAndGet();

    private final World world;
    private final MemoryNetwork packets;
    private final AdapterRegistry.Registration registration;

    Roce(World world) {
        this.world = world;
        packets = new MemoryNetwork(world.random.nextLong(), world::now);
        double loss = world.plan.packetLoss();
        packets.setFaults(new Faults(loss, loss / 2, world.plan.mostDelay().dividedBy(8), loss));
        packets.setTap((from, to, packet) -> !world.streams.isBlocked(from.getAddress(), to.getAddress()));
        registration = AdapterRegistry.standard().register(adapter, new SoftProvider(adapter, this));
    }

    void calm() {
        packets.setFaults(Faults.NONE);
        world.counts.merge("RoCE packets lost", packets.lost(), Long::sum);
    }

    @Override
    public PacketPort bind(InetAddress address, int port) throws RdsException {
        return new Unblocking(packets.bind(address, port));
    }

    @Override
    public long nanoTime() {
        return world.now();
    }

    @Override
    public RandomGenerator newRandom() {
        return packets.newRandom();
    }

    @Override
    public String obstacle() {
        return null;
    }

    @Override
    public void close() {
        registration.close();
    }

    /** A transport that closes waits for its last packets. Here that moves the clock instead. */
    private final class Unblocking implements PacketPort, AutoCloseable {
        private final PacketPort port;

        Unblocking(PacketPort port) {
            this.port = port;
        }

        @Override
        public Waiter newWaiter() {
            return new Waiter() {
                @Override
                public void await(long millis) {
                    world.advance(TimeUnit.MILLISECONDS.toNanos(millis));
                }

                @Override
                public void wake() {}

                @Override
                public void close() {}
            };
        }

        @Override
        public InetSocketAddress address() {
            return port.address();
        }

        @Override
        public Outcome send(ByteBuffer packet, InetSocketAddress to) throws IOException {
            return port.send(packet, to);
        }

        @Override
        public InetSocketAddress receive(ByteBuffer packet) throws IOException {
            return port.receive(packet);
        }

        @Override
        public int capacity(int payloadBytes) {
            return port.capacity(payloadBytes);
        }

        @Override
        public int linkMtu(InetAddress remote) throws IOException {
            return port.linkMtu(remote);
        }

        @Override
        public int linkMtu() throws IOException {
            return port.linkMtu();
        }

        @Override
        public Health health() {
            return port.health();
        }

        @Override
        public void close() {
            port.close();
        }
    }
}
