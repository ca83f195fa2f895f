package io.rds4j.ib.soft.engine;

import io.rds4j.ib.soft.net.PacketPort;
import java.io.IOException;
import java.net.InetAddress;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Finds the largest MTU towards a peer: what the interface allows, less what the route has lately refused. */
public final class PathMtus {
    public static final int MIN_MTU = 256;

    /** What Linux sets aside for the IP, UDP and InfiniBand headers. */
    private static final int HEADER_BYTES = 96;

    private static final int MAX_CEILINGS = 4096;

    /** As long as Linux remembers a path's MTU. */
    private static final long CEILING_NANOS = TimeUnit.MINUTES.toNanos(10);

    private record Ceiling(int mtu, long sinceNanos) {}

    private final PacketPort port;
    private final DeviceClock clock;

    /** Oldest first. */
    private final Map<InetAddress, Ceiling> ceilings = new LinkedHashMap<>();

    PathMtus(PacketPort port, DeviceClock clock) {
        this.port = port;
        this.clock = clock;
    }

    /** Returns the bytes of an MTU code from 1 to 5. */
    public static int bytes(int code) {
        return MIN_MTU << (code - 1);
    }

    public static int code(int bytes) {
        return Integer.numberOfTrailingZeros(bytes / MIN_MTU) + 1;
    }

    public int towards(InetAddress remote) throws IOException {
        if (remote.getAddress().length != port.address().getAddress().getAddress().length) {
            throw new IOException("an IPv4 address cannot reach an IPv6 address, nor the reverse");
        }
        int mtu = fitting(port.linkMtu(remote));
        Ceiling ceiling = ceilings.get(remote);
        return ceiling == null || clock.now() - ceiling.sinceNanos > CEILING_NANOS ? mtu : Math.min(mtu, ceiling.mtu);
    }

    /** Returns the MTU of the interface that has the device's address. */
    public int ofInterface() throws IOException {
        return fitting(port.linkMtu());
    }

    private static int fitting(int link) throws IOException {
        if (link < MIN_MTU + HEADER_BYTES) {
            throw new IOException("the interface's MTU is " + link + ", and RoCE needs " + (MIN_MTU + HEADER_BYTES));
        }
        return Math.min(Integer.highestOneBit(link - HEADER_BYTES), PacketWriter.MAX_MTU);
    }

    /** Keeps later connections to a peer at or below this MTU. */
    public void limit(InetAddress remote, int mtu) {
        ceilings.remove(remote);
        if (ceilings.size() == MAX_CEILINGS) {
            ceilings.remove(ceilings.keySet().iterator().next());
        }
        ceilings.put(remote, new Ceiling(Math.max(mtu, MIN_MTU), clock.now()));
    }
}
