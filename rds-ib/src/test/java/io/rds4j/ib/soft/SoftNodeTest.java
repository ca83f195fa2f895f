package io.rds4j.ib.soft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.AddressInUseException;
import io.rds4j.Counter;
import io.rds4j.NoDeviceException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import io.rds4j.ib.adapter.AdapterRegistry;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.soft.net.Faults;
import io.rds4j.ib.soft.net.MemoryNetwork;
import io.rds4j.ib.soft.net.PacketNetwork;
import io.rds4j.ib.soft.net.PacketPort;
import io.rds4j.ib.soft.net.UdpNetwork;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Whole nodes on the soft adapter. */
class SoftNodeTest {
    @RegisterExtension
    final Rig rig = new Rig();

    private static RdsNode.Builder node(String address, String adapter) {
        return RdsNode.builder().address(address).transport(TransportKind.IB).adapter(adapter);
    }

    @Test
    void aFileArrivesIdenticalThoughOnePacketInTwentyIsLost() throws Exception {
        MemoryNetwork network = new MemoryNetwork(3, System::nanoTime);
        network.setFaults(new Faults(0.05, 0.01, Duration.ZERO, 0.01));
        rig.own(AdapterRegistry.standard().register("lossy", new SoftProvider("lossy", network)));
        RdsSocket sender = Rig.bind(rig.open(node("127.0.0.1@0", "lossy")));
        RdsSocket receiver = Rig.bind(rig.open(node("127.0.0.1@0", "lossy")));
        byte[] file = Traffic.random(8 << 20, 3);

        Task sending = rig.start(() -> {
            Random sizes = new Random(3);
            for (int at = 0, size; at < file.length; at += size) {
                size = Math.min(sizes.nextInt(1 << sizes.nextInt(21)), file.length - at);
                sender.send(ByteBuffer.wrap(file, at, size), receiver.localAddress());
            }
        });
        ByteBuffer copy = ByteBuffer.allocate(file.length);
        while (copy.hasRemaining()) {
            receiver.receive(copy);
        }
        sending.join();

        assertThat(Arrays.mismatch(copy.array(), file)).isEqualTo(-1);
        assertThat(network.lost()).isGreaterThan(50);
    }

    @Test
    void aBatchOfSmallDatagramsTakesFewCallsToTheAdapter() throws Exception {
        RdsNode from = rig.open(node("127.0.0.1@0", "soft"));
        RdsSocket sender = Rig.bind(from);
        RdsSocket receiver = Rig.bind(rig.open(node("127.0.0.1@0", "soft")));
        Traffic.pass(sender, receiver.localAddress(), receiver);
        long before = from.statistics().get(Counter.VERBS_POSTS);
        ByteBuffer[] batch = new ByteBuffer[1000];
        Arrays.setAll(batch, i -> ByteBuffer.allocate(64).putInt(0, i));

        assertThat(sender.sendBatch(batch, 0, batch.length, receiver.localAddress()))
                .isEqualTo(batch.length);

        for (int i = 0; i < batch.length; i++) {
            assertThat(ByteBuffer.wrap(receiver.receive().bytes()).getInt()).isEqualTo(i);
        }
        assertThat(from.statistics().get(Counter.VERBS_POSTS) - before).isBetween(1L, 50L);
        assertThat(from.statistics().get(Counter.VERBS_POLLS)).isPositive();
    }

    @Test
    void aLargeDatagramTravelsInFullPackets() throws Exception {
        MemoryNetwork network = new MemoryNetwork(3, System::nanoTime);
        Set<Integer> opcodes = ConcurrentHashMap.newKeySet();
        rig.own(AdapterRegistry.standard().register("tapped", new SoftProvider("tapped", network)));
        RdsSocket sender = Rig.bind(rig.open(node("127.0.0.1@0", "tapped")));
        RdsSocket receiver = Rig.bind(rig.open(node("127.0.0.1@0", "tapped")));
        network.setTap((from, to, packet) -> {
            if (packet.length > 4096) {
                opcodes.add((int) packet[0]);
            }
            return true;
        });
        sender.send(ByteBuffer.allocate(65_536), receiver.localAddress());
        receiver.receive(ByteBuffer.allocate(65_536));
        assertThat(opcodes).containsExactly(Opcode.SEND_ONLY);
    }

    @Test
    void theNodePortIsTheUdpPort() throws Exception {
        RdsNode node = rig.open(node("127.0.0.1@0", "soft"));
        int port = Rig.bind(node).localAddress().node().nodePort();
        try (DatagramChannel other = DatagramChannel.open()) {
            assertThatThrownBy(() -> other.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), port)))
                    .isInstanceOf(BindException.class);
        }
    }

    @Test
    void aFreePortIsOneThatBothTransportsCanHave() throws Exception {
        List<Integer> asked = new ArrayList<>();
        PacketNetwork udp = new UdpNetwork();
        PacketNetwork crowded = (PacketNetwork) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {PacketNetwork.class}, (self, method, arguments) -> {
                    if (method.getName().equals("bind") && asked.add((Integer) arguments[1]) && asked.size() < 3) {
                        throw new AddressInUseException("taken", null);
                    }
                    try {
                        return method.invoke(udp, arguments);
                    } catch (InvocationTargetException failure) {
                        throw failure.getCause();
                    }
                });
        rig.own(AdapterRegistry.standard().register("crowded", new SoftProvider("crowded", crowded)));
        RdsNode node = rig.open(RdsNode.builder().address("127.0.0.1@0").adapter("crowded"));
        assertThat(asked)
                .hasSizeGreaterThanOrEqualTo(3)
                .endsWith(Rig.bind(node).localAddress().node().nodePort());
    }

    @Test
    void aTakenUdpPortIsNamed() throws Exception {
        try (DatagramChannel other =
                DatagramChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))) {
            int port = other.socket().getLocalPort();
            assertThatThrownBy(() -> rig.open(node("127.0.0.1@" + port, "soft")))
                    .isInstanceOf(AddressInUseException.class)
                    .hasMessageContaining("UDP port " + port);
        }
    }

    @Test
    void aWildcardOrForeignAddressIsRefusedWithTheReason() {
        assertThatThrownBy(() -> rig.open(node("0.0.0.0@0", "soft").dialOnly()))
                .isInstanceOf(NoDeviceException.class)
                .hasMessageContaining("one of this machine's addresses");
        assertThatThrownBy(() -> rig.open(node("203.0.113.9@0", "soft")))
                .isInstanceOf(NoDeviceException.class)
                .hasMessageContaining("cannot use 203.0.113.9");
    }

    @Test
    void onlyAnOldJdkStandsInTheWayOfKernels() {
        List<String> obstacles = new SoftProvider().obstacles();
        if (Runtime.version().feature() < 19) {
            assertThat(obstacles).singleElement().asString().contains("Soft-RoCE", "JDK 19 or later");
        } else {
            assertThat(obstacles).isEmpty();
        }
    }

    @Test
    void aUdpPortTellsAPacketThatIsTooLongFromOtherFailures() throws Exception {
        try (PacketPort port = new UdpNetwork().bind(InetAddress.getLoopbackAddress(), 0)) {
            assertThat(port.send(ByteBuffer.allocate(65_520), port.address())).isEqualTo(PacketPort.Outcome.TOO_LONG);
            assertThatThrownBy(() -> port.send(
                            ByteBuffer.allocate(1), new InetSocketAddress(InetAddress.getLoopbackAddress(), 0)))
                    .isInstanceOf(SocketException.class);
        }
    }
}
