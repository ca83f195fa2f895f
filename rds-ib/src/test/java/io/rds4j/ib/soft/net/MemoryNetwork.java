package io.rds4j.ib.soft.net;

import io.rds4j.AddressInUseException;
import io.rds4j.RdsException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.LongSupplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * A network in memory, on which any address can be bound. Given one seed, one thread and a clock that the caller moves,
 * it does the same to the same packets in every run.
 */
public final class MemoryNetwork implements PacketNetwork {
    private static final int FIRST_FREE_PORT = 32_768;
    private static final int LAST_PORT = 65_535;

    private final SplittableRandom random;
    private final LongSupplier clock;
    private final Map<InetSocketAddress, MemoryPort> ports = new HashMap<>();
    private final Map<InetAddress, Host> hosts = new HashMap<>();
    private Faults faults = Faults.NONE;
    private Tap tap = (from, to, packet) -> true;
    private long packets;
    private long lost;
    private long overruns;

    public MemoryNetwork(long seed, LongSupplier clock) {
        this.random = new SplittableRandom(seed);
        this.clock = clock;
    }

    public synchronized void setFaults(Faults newFaults) {
        faults = newFaults;
    }

    public synchronized void setTap(Tap newTap) {
        tap = newTap;
    }

    public synchronized void setHost(InetAddress address, Host host) {
        hosts.put(address, host);
    }

    /** Returns how many packets the faults have taken. */
    public synchronized long lost() {
        return lost;
    }

    /** Returns how many packets found their port full. */
    public synchronized long overruns() {
        return overruns;
    }

    @Override
    public synchronized PacketPort bind(InetAddress address, int port) throws RdsException {
        for (int tried = port == 0 ? FIRST_FREE_PORT : port; tried <= (port == 0 ? LAST_PORT : port); tried++) {
            MemoryPort bound = new MemoryPort(this, new InetSocketAddress(address, tried));
            if (ports.putIfAbsent(bound.address(), bound) == null) {
                return bound;
            }
        }
        throw new AddressInUseException("port " + port + " of " + address.getHostAddress() + " is taken", null);
    }

    @Override
    public long nanoTime() {
        return clock.getAsLong();
    }

    @Override
    public synchronized RandomGenerator newRandom() {
        return random.split();
    }

    @Override
    public @Nullable String obstacle() {
        return null;
    }

    synchronized Host host(InetAddress address) {
        return hosts.getOrDefault(address, Host.USUAL);
    }

    synchronized void unbind(MemoryPort port) {
        ports.remove(port.address(), port);
    }

    synchronized void carry(InetSocketAddress from, InetSocketAddress to, byte[] packet) {
        MemoryPort port = ports.get(to);
        if (!tap.passes(from, to, packet) || port == null) {
            return;
        }
        if (random.nextDouble() < faults.loss()) {
            lost++;
            return;
        }
        for (int copies = random.nextDouble() < faults.duplication() ? 2 : 1; copies > 0; copies--) {
            long held = random.nextDouble() < faults.reordering() ? random.nextLong(Faults.MAX_HELD.toNanos()) : 0;
            if (!port.offer(
                    new MemoryPort.Packet(nanoTime() + faults.delay().toNanos() + held, packets++, from, packet))) {
                overruns++;
            }
        }
    }

    /** Sees each packet as it is sent. */
    public interface Tap {
        /** Returns whether it goes on, with any changes that were made to it. */
        boolean passes(InetSocketAddress from, InetSocketAddress to, byte[] packet);
    }

    /**
     * What the ports of one address are like.
     *
     * @param routeMtu the longest IP packet that can really be sent, which may be below the interface's MTU
     * @param capacity how many packets a port holds, counting those on their way. With 0 it has no room to send either.
     */
    public record Host(int linkMtu, int routeMtu, int capacity, PacketPort.Health health) {
        public static final Host USUAL = new Host(9000, 9000, 512, PacketPort.Health.UP);
    }
}
