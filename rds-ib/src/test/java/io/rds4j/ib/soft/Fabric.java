package io.rds4j.ib.soft;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ib.packet.CmMessage;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.packet.UdRules;
import io.rds4j.ib.soft.net.MemoryNetwork;
import io.rds4j.ib.soft.net.PacketPort;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.Pump;
import io.rds4j.ib.verbs.Side;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Soft devices on a network in memory, with one thread and a clock that moves only when they are idle. */
final class Fabric implements AutoCloseable {
    private static final long STEP_NANOS = 250_000;

    final MemoryNetwork network;
    final Pump pump = new Pump(() -> this.now += STEP_NANOS);
    long now = Long.MAX_VALUE - TimeUnit.MILLISECONDS.toNanos(10); // It soon wraps, as System.nanoTime may.

    Fabric(long seed) {
        network = new MemoryNetwork(seed, () -> now);
    }

    static InetAddress host(int number) {
        return address(new byte[] {(byte) 192, 0, 2, (byte) number});
    }

    static InetAddress ipv6Host(int number) {
        return address(ByteBuffer.allocate(16)
                .putInt(0, 0x2001_0DB8)
                .putInt(12, number)
                .array());
    }

    private static InetAddress address(byte[] bytes) {
        try {
            return InetAddress.getByAddress(bytes);
        } catch (UnknownHostException impossible) {
            throw new AssertionError(impossible);
        }
    }

    Side open(int host) throws IOException {
        return open(host(host), DeviceQuery.ROCE_PORT);
    }

    Side open(InetAddress address, int udpPort) throws IOException {
        return pump.open(
                events -> new SoftProvider("memory", network).open(new DeviceQuery(null, 0, address, udpPort), events));
    }

    void setMtus(int host, int link, int route) {
        network.setHost(
                host(host),
                new MemoryNetwork.Host(link, route, MemoryNetwork.Host.USUAL.capacity(), PacketPort.Health.UP));
    }

    void pass(Duration time) throws IOException {
        long start = now;
        pump.until("time passes", () -> now - start >= time.toNanos());
    }

    /** Collects the headers of the packets that are sent from now on. */
    List<TransportHeaders> watch() {
        List<TransportHeaders> seen = new ArrayList<>();
        network.setTap((from, to, packet) -> seen.add(headersOf(packet)));
        return seen;
    }

    static TransportHeaders headersOf(byte[] packet) {
        TransportHeaders headers = new TransportHeaders();
        assertThat(headers.read(ByteBuffer.wrap(packet), 0, packet.length - 4)).isNull();
        return headers;
    }

    /** Returns the type of the CM message in a packet, if it has one. */
    static CmMessage.Type cmTypeOf(byte[] packet) {
        TransportHeaders headers = headersOf(packet);
        return headers.destinationQp != UdRules.GSI_QP
                ? null
                : CmMessage.parse(ByteBuffer.wrap(packet), headers.payloadAt, headers.payloadLength)
                        .type();
    }

    @Override
    public void close() {
        pump.close();
    }
}
