package io.rds4j.ib.soft.engine;

import io.rds4j.ib.verbs.DeviceQuery;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.random.RandomGenerator;

/** Where a peer takes its packets. */
public final class UdpDestination {
    /**
     * The first three bytes of our GUIDs and of our transaction ids, by which two soft adapters know each other. It is a
     * locally administered prefix, so no vendor has it.
     */
    private static final long SOFT_PREFIX = 0x02_524AL;

    private static final int RANDOM_BITS = 40;

    public final InetSocketAddress socket;
    final byte[] ip;

    public UdpDestination(InetAddress address, int udpPort) {
        socket = new InetSocketAddress(address, udpPort);
        ip = address.getAddress();
    }

    /**
     * Returns where to answer the sender of a GUID or transaction id. A soft adapter sends from the port that it listens
     * on, and others from any.
     */
    public static UdpDestination answering(InetSocketAddress source, long id) {
        return new UdpDestination(source.getAddress(), isSoftId(id) ? source.getPort() : DeviceQuery.ROCE_PORT);
    }

    public static long newSoftId(RandomGenerator random) {
        return SOFT_PREFIX << RANDOM_BITS | random.nextLong(1L << RANDOM_BITS);
    }

    public static boolean isSoftId(long id) {
        return id >>> RANDOM_BITS == SOFT_PREFIX;
    }

    public InetAddress address() {
        return socket.getAddress();
    }

    @Override
    public String toString() {
        return "UDP port " + socket.getPort() + " of " + address().getHostAddress();
    }
}
