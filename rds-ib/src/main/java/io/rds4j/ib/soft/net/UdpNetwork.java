package io.rds4j.ib.soft.net;

import io.rds4j.AddressInUseException;
import io.rds4j.NoDeviceException;
import io.rds4j.RdsException;
import io.rds4j.core.transport.BindErrors;
import io.rds4j.ib.verbs.DeviceQuery;
import java.io.IOException;
import java.net.BindException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.DatagramChannel;
import java.security.SecureRandom;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** This machine's UDP. */
public final class UdpNetwork implements PacketNetwork {
    /** Linux grants at most {@code net.core.rmem_max}, and takes memory only for packets that wait. */
    private static final int BUFFER_BYTES = 4 << 20;

    /** What every system grants. Some refuse a larger request where Linux trims it. */
    private static final int SAFE_BUFFER_BYTES = 128 << 10;

    public UdpNetwork() {}

    @Override
    public PacketPort bind(InetAddress address, int port) throws RdsException {
        try {
            return new UdpPort(open(address, port));
        } catch (IOException failure) {
            String where = "UDP port " + port + " of " + address.getHostAddress();
            if (!canBind(address)) {
                throw new NoDeviceException(
                        "the soft adapter cannot use " + address.getHostAddress() + ": " + failure.getMessage(), null);
            }
            if (failure instanceof BindException && BindErrors.isInUse(address, failure)) {
                throw new AddressInUseException(
                        "the soft adapter cannot take " + where + " (" + failure.getMessage() + ")"
                                + (port == DeviceQuery.ROCE_PORT ? "; another node or Soft-RoCE may hold it" : ""),
                        failure);
            }
            throw new NoDeviceException("the soft adapter cannot take " + where + ": " + failure.getMessage(), failure);
        }
    }

    /** Tells a taken port from a foreign address, which Java reports alike. */
    private static boolean canBind(InetAddress address) {
        try {
            open(address, 0).close();
            return true;
        } catch (IOException failure) {
            return false;
        }
    }

    /**
     * The ICRC covers the IPv4 id, which Java cannot set. Linux sends 0 from a socket that forbids fragments and is never
     * connected.
     */
    private static DatagramChannel open(InetAddress address, int port) throws IOException {
        DatagramChannel channel = openFor(address);
        try {
            channel.configureBlocking(false);
            SocketOption<Boolean> dontFragment = dontFragment(channel);
            if (dontFragment != null) {
                channel.setOption(dontFragment, true);
            }
            enlarge(channel, StandardSocketOptions.SO_RCVBUF);
            enlarge(channel, StandardSocketOptions.SO_SNDBUF);
            return channel.bind(new InetSocketAddress(address, port));
        } catch (IOException failure) {
            channel.close();
            throw failure;
        }
    }

    static DatagramChannel openFor(InetAddress address) throws IOException {
        try {
            return DatagramChannel.open(
                    address instanceof Inet4Address ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6);
        } catch (UnsupportedOperationException noIpv6) {
            throw new IOException(noIpv6.getMessage(), noIpv6);
        }
    }

    private static void enlarge(DatagramChannel channel, SocketOption<Integer> buffer) throws IOException {
        try {
            channel.setOption(buffer, BUFFER_BYTES);
        } catch (SocketException refused) {
            channel.setOption(buffer, SAFE_BUFFER_BYTES);
        }
    }

    @SuppressWarnings("unchecked") // Found by name, since JDK 17 lacks the constant.
    private static @Nullable SocketOption<Boolean> dontFragment(DatagramChannel channel) {
        return (SocketOption<Boolean>) channel.supportedOptions().stream()
                .filter(option -> option.name().equals("IP_DONTFRAGMENT"))
                .findFirst()
                .orElse(null);
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    /** RoCEv2 has no authentication, so keys and sequence numbers must not be guessable. */
    @Override
    public RandomGenerator newRandom() {
        return new SecureRandom();
    }

    @Override
    public @Nullable String obstacle() {
        int jdk = Runtime.version().feature();
        if (jdk < 19) {
            return "JDK 19 or later, and this is JDK " + jdk;
        }
        try (DatagramChannel channel = DatagramChannel.open()) {
            return dontFragment(channel) == null ? "the socket option IP_DONTFRAGMENT, from the module jdk.net" : null;
        } catch (IOException failure) {
            return "a UDP socket: " + failure.getMessage();
        }
    }
}
