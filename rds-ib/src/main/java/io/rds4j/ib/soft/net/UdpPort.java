package io.rds4j.ib.soft.net;

import io.rds4j.core.buffer.DirectMemory;
import io.rds4j.ib.verbs.DeviceQuery;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A UDP socket. It is never in blocking mode, so an interrupt does not close it. */
final class UdpPort implements PacketPort {
    private static final Logger LOG = LoggerFactory.getLogger(UdpPort.class);

    /** Linux charges a waiting packet about twice its size and more, against twice the buffer that Java reports. */
    private static final int PACKET_OVERHEAD_BYTES = 2048;

    private static final int OVER_ANY_MTU = 65_535;

    private final DatagramChannel channel;
    private final InetSocketAddress address;
    private final int bufferBytes;
    private @Nullable String tooLongMessage;

    UdpPort(DatagramChannel channel) throws IOException {
        this.channel = channel;
        try {
            address = (InetSocketAddress) channel.getLocalAddress();
            bufferBytes = channel.getOption(StandardSocketOptions.SO_RCVBUF);
        } catch (IOException failure) {
            channel.close();
            throw failure;
        }
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public Outcome send(ByteBuffer packet, InetSocketAddress to) throws IOException {
        try {
            return channel.send(packet, to) > 0 ? Outcome.SENT : Outcome.BLOCKED;
        } catch (SocketException failure) {
            if (tooLongMessage().equals(failure.getMessage())) {
                return Outcome.TOO_LONG;
            }
            throw failure;
        }
    }

    /** Java gives no errno, and the text depends on the locale. A packet that can never be sent shows it. */
    private String tooLongMessage() {
        if (tooLongMessage == null) {
            ByteBuffer packet = DirectMemory.tryAllocateUrgently(OVER_ANY_MTU);
            if (packet == null) {
                return ""; // The packet counts as lost, and a later one asks again.
            }
            tooLongMessage = "";
            try {
                channel.send(packet, address);
            } catch (IOException expected) {
                tooLongMessage = String.valueOf(expected.getMessage());
            }
        }
        return tooLongMessage;
    }

    @Override
    public @Nullable InetSocketAddress receive(ByteBuffer packet) throws IOException {
        return (InetSocketAddress) channel.receive(packet);
    }

    @Override
    public int capacity(int payloadBytes) {
        return bufferBytes / (payloadBytes + PACKET_OVERHEAD_BYTES);
    }

    @Override
    public int linkMtu(InetAddress remote) throws IOException {
        if (remote.isLoopbackAddress() || NetworkInterface.getByInetAddress(remote) != null) {
            return mtuOf(InetAddress.getLoopbackAddress());
        }
        if (address.getAddress().isLoopbackAddress()) {
            throw new IOException("a loopback address cannot reach another machine");
        }
        // Connecting sends nothing. It only looks the route up.
        try (DatagramChannel probe = UdpNetwork.openFor(remote)) {
            probe.configureBlocking(false);
            probe.connect(new InetSocketAddress(remote, DeviceQuery.ROCE_PORT));
            return mtuOf(((InetSocketAddress) probe.getLocalAddress()).getAddress());
        }
    }

    @Override
    public int linkMtu() throws IOException {
        return mtuOf(address.getAddress());
    }

    private static int mtuOf(InetAddress local) throws IOException {
        // The loopback interface has all of 127/8, and lists only one address.
        NetworkInterface owner =
                NetworkInterface.getByInetAddress(local.isLoopbackAddress() ? InetAddress.getLoopbackAddress() : local);
        if (owner == null) {
            throw new IOException("no interface has the address " + local.getHostAddress());
        }
        // Windows gives its loopback interface no MTU.
        return owner.getMTU() > 0 ? owner.getMTU() : OVER_ANY_MTU;
    }

    @Override
    public Health health() {
        try {
            if (address.getAddress().isLoopbackAddress()) {
                return Health.UP;
            }
            NetworkInterface owner = NetworkInterface.getByInetAddress(address.getAddress());
            return owner == null ? Health.ADDRESS_GONE : owner.isUp() ? Health.UP : Health.DOWN;
        } catch (SocketException vanished) {
            return Health.DOWN;
        }
    }

    @Override
    public Waiter newWaiter() throws IOException {
        Selector selector = Selector.open();
        try {
            channel.register(selector, SelectionKey.OP_READ);
        } catch (IOException failure) {
            selector.close();
            throw failure;
        }
        return new Waiter() {
            @Override
            public void await(long millis) {
                try {
                    selector.select(key -> {}, millis);
                } catch (IOException failure) {
                    throw new UncheckedIOException(failure);
                }
            }

            @Override
            public void wake() {
                selector.wakeup();
            }

            @Override
            public void close() {
                closeQuietly(selector);
            }
        };
    }

    @Override
    public void close() {
        closeQuietly(channel);
    }

    private void closeQuietly(Closeable resource) {
        try {
            resource.close();
        } catch (IOException failure) {
            LOG.debug("Closing the UDP port {} failed", address, failure);
        }
    }
}
