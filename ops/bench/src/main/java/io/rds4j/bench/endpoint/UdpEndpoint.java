package io.rds4j.bench.endpoint;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;

/**
 * A connected UDP socket that spins, with packets as long as the soft adapter's. It has a window, since UDP without one
 * would lose packets, and no checksum of its own or recovery. It is a ceiling.
 */
final class UdpEndpoint implements Endpoint {
    private static final int PAYLOAD_BYTES = 4096;

    /** Where RoCE has its base transport header and its CRC. */
    private static final int HEADER_BYTES = 16;

    private static final int SOCKET_BUFFER_BYTES = 4 << 20;
    private static final int ACKS_PER_WINDOW = 4;

    private final DatagramChannel channel = DatagramChannel.open(StandardProtocolFamily.INET);
    private final ByteBuffer packet = ByteBuffer.allocateDirect(HEADER_BYTES + PAYLOAD_BYTES);
    private final Setup setup;
    private final int window;
    private long sent;
    private long acked;
    private long received;

    UdpEndpoint(Setup setup) throws IOException {
        this.setup = setup;
        channel.setOption(StandardSocketOptions.SO_RCVBUF, SOCKET_BUFFER_BYTES)
                .bind(new InetSocketAddress(setup.host(), 0))
                .configureBlocking(false);
        window = channel.getOption(StandardSocketOptions.SO_RCVBUF) / (2 * PAYLOAD_BYTES);
    }

    @Override
    public String ports() {
        return Integer.toString(channel.socket().getLocalPort());
    }

    @Override
    public void connect(String peerPorts) throws IOException {
        channel.connect(new InetSocketAddress(setup.host(), Integer.parseInt(peerPorts)));
    }

    @Override
    public void send(ByteBuffer message) throws IOException {
        while (message.hasRemaining()) {
            while (sent - acked == window) {
                if (read()) {
                    throw new IOException("both ends sent at once");
                }
            }
            write(packet.clear().put(HEADER_BYTES, message, message.position(), PAYLOAD_BYTES));
            message.position(message.position() + PAYLOAD_BYTES);
            sent++;
        }
    }

    @Override
    public boolean receive() throws IOException {
        ByteBuffer into = setup.sink().emptyBuffer().limit(LARGE_BYTES);
        while (into.hasRemaining()) {
            if (read()) {
                into.put(packet.flip().position(HEADER_BYTES));
                if (++received % (window / ACKS_PER_WINDOW) == 0) {
                    write(packet.clear().limit(HEADER_BYTES));
                }
            }
        }
        return setup.sink().take(into, this);
    }

    /** Every packet tells how many have been received. */
    private void write(ByteBuffer bytes) throws IOException {
        bytes.putLong(0, received);
        while (bytes.hasRemaining()) {
            channel.write(bytes);
        }
    }

    /** Waits for a packet, and returns whether it has a payload. */
    @SuppressWarnings("ThreadPriorityCheck") // The other end may need this core.
    private boolean read() throws IOException {
        while (channel.read(packet.clear()) == 0) {
            Thread.yield();
        }
        acked = packet.getLong(0);
        return packet.position() > HEADER_BYTES;
    }
}
