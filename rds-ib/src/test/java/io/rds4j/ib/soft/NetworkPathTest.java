package io.rds4j.ib.soft;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.soft.net.Faults;
import io.rds4j.ib.soft.net.MemoryNetwork;
import io.rds4j.ib.soft.net.PacketPort;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.CompletionStatus;
import io.rds4j.ib.verbs.DatagramQueuePair;
import io.rds4j.ib.verbs.Memory;
import io.rds4j.ib.verbs.SendList;
import io.rds4j.ib.verbs.Side;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The packets and the pace fit the route and the peer. */
class NetworkPathTest {
    private static final int BYTES = 1 << 20;

    private final Fabric fabric = new Fabric(1);

    @AfterEach
    void close() {
        fabric.close();
    }

    private void postWrite(Side from, Side to) throws IOException {
        Memory source = from.memory(BYTES);
        Memory sink = to.memory(BYTES, Side.ALL_RIGHTS);
        from.post(list -> list.addWrite(1, source.region, 0, BYTES, sink.address(0), sink.key(), SendList.SIGNALLED));
    }

    private int largestPayload(Side from, Side to) throws IOException {
        List<TransportHeaders> seen = fabric.watch();
        postWrite(from, to);
        from.expect(1);
        return seen.stream().mapToInt(headers -> headers.payloadLength).max().orElseThrow();
    }

    @ParameterizedTest
    @CsvSource({
        "9000, 9000, 4096",
        "4192, 4192, 4096",
        "4191, 9000, 2048",
        "1500, 1500, 1024",
        "9000, 1500, 1024",
        "9000, 352, 256"
    })
    void theMtuIsTheLargestThatBothInterfacesAllow(int dialler, int listener, int mtu) throws IOException {
        fabric.setMtus(1, dialler, dialler);
        fabric.setMtus(2, listener, listener);
        Side one = fabric.open(1);
        Side two = fabric.open(2);
        one.connectTo(two);
        assertThat(largestPayload(one, two)).isEqualTo(mtu);
    }

    @Test
    void aRouteThatRefusesPacketsLowersTheNextConnectionsMtu() throws IOException {
        fabric.setMtus(1, 9000, 3000);
        Side one = fabric.open(1);
        Side two = fabric.open(2);
        one.connectTo(two);
        postWrite(one, two);
        assertThat(one.awaitFailure()).hasMessageContaining("does not carry an MTU of 4096");
        one.expect(1, CompletionStatus.FLUSHED);

        Side again = one.sibling(false);
        Side other = two.sibling(false);
        other.connectTo(again);
        assertThat(largestPayload(again, other)).isEqualTo(2048);

        fabric.setMtus(1, 9000, 9000);
        fabric.now += TimeUnit.MINUTES.toNanos(11);
        Side later = one.sibling(false);
        Side partner = two.sibling(false);
        later.connectTo(partner);
        assertThat(largestPayload(later, partner)).isEqualTo(4096);
    }

    @Test
    void aDatagramThatTheRouteRefusesFails() throws IOException {
        fabric.setMtus(1, 9000, 1500);
        Side one = fabric.open(1);
        DatagramQueuePair queuePair = one.context.createDatagramQueuePair(one.domain, one.queue, 1, 1, 7);
        SendList list = new SendList();
        list.addSend(1, one.memory(4096).region, 0, 4096, 0);
        queuePair.post(queuePair.destination(Fabric.host(2), 1, 99, 7), list);
        one.expect(1, CompletionStatus.LOCAL_LENGTH_ERROR);
    }

    @Test
    void aFullSocketDelaysARequestAndInTheEndFailsIt() throws IOException {
        Side one = fabric.open(1);
        Side two = fabric.open(2);
        one.connectTo(two);
        MemoryNetwork.Host full = new MemoryNetwork.Host(9000, 9000, 0, PacketPort.Health.UP);
        fabric.network.setHost(Fabric.host(1), full);
        postWrite(one, two);
        fabric.pass(Duration.ofSeconds(1));
        fabric.network.setHost(Fabric.host(1), MemoryNetwork.Host.USUAL);
        one.expect(1);

        fabric.network.setHost(Fabric.host(1), full);
        postWrite(one, two);
        one.expect(1, CompletionStatus.RETRIES_EXCEEDED);
    }

    @Test
    void twoDevicesTalkOverIpv6() throws IOException {
        Side one = fabric.open(Fabric.ipv6Host(1), 7001);
        Side two = fabric.open(Fabric.ipv6Host(2), 7002);
        one.connectTo(two);
        assertThat(largestPayload(one, two)).isEqualTo(4096);
    }

    @ParameterizedTest
    @CsvSource({"1, false", "3, false", "8, false", "1, true", "3, true", "8, true"})
    void aFewTransfersTogetherNeverOverrunASmallSocket(int peers, boolean reading) throws IOException {
        fillSmallSocket(peers, reading, BYTES);
        assertThat(fabric.network.overruns()).isZero();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCrowdThatOverrunsItAllGetsThrough(boolean reading) throws IOException {
        fillSmallSocket(100, reading, BYTES / 8);
        assertThat(fabric.network.overruns()).isPositive();
    }

    /** Moves bytes from every peer to one device at once, twice, by the peers' WRITEs or the device's READs. */
    private void fillSmallSocket(int peers, boolean reading, int bytes) throws IOException {
        Side hub = openSmallHub();
        Map<Side, Consumer<SendList>> transfers = new LinkedHashMap<>();
        for (int i = 0; i < peers; i++) {
            Side spoke = fabric.open(2 + i);
            Side end = hub.sibling(false);
            spoke.connectTo(end);
            Memory source = spoke.memory(bytes, Side.ALL_RIGHTS);
            Memory sink = end.memory(bytes, Side.ALL_RIGHTS);
            transfers.put(
                    reading ? end : spoke,
                    reading
                            ? list -> list.addRead(
                                    1, sink.region, 0, bytes, source.address(0), source.key(), SendList.SIGNALLED)
                            : list -> list.addWrite(
                                    1, source.region, 0, bytes, sink.address(0), sink.key(), SendList.SIGNALLED));
        }
        for (int round = 0; round < 2; round++) {
            for (var transfer : transfers.entrySet()) {
                transfer.getKey().post(transfer.getValue());
            }
            for (Side side : transfers.keySet()) {
                side.expect(1);
            }
            fabric.pass(Duration.ofMillis(50));
        }
    }

    /** As small as a socket is where Linux has its default limits. */
    private Side openSmallHub() throws IOException {
        fabric.network.setFaults(new Faults(0, 0, Duration.ofMillis(1), 0));
        fabric.network.setHost(Fabric.host(1), new MemoryNetwork.Host(9000, 9000, 34, PacketPort.Health.UP));
        return fabric.open(1);
    }

    @ParameterizedTest
    @CsvSource({"DOWN, PORT_DOWN", "ADDRESS_GONE, ADDRESS_CHANGED"})
    void anInterfaceThatFailsIsReportedAndSoIsItsReturn(PacketPort.Health health, AsyncEvent.Type type)
            throws IOException {
        Side one = fabric.open(1);
        Side two = fabric.open(2);
        one.connectTo(two);
        fabric.network.setHost(Fabric.host(1), new MemoryNetwork.Host(9000, 9000, 512, health));
        postWrite(one, two);
        fabric.pass(Duration.ofSeconds(2));
        assertThat(one.device.queryPort().active()).isFalse();
        fabric.network.setHost(Fabric.host(1), MemoryNetwork.Host.USUAL);
        fabric.pass(Duration.ofSeconds(2));
        assertThat(one.events).extracting(AsyncEvent::type).containsExactly(type, AsyncEvent.Type.PORT_ACTIVE);
    }
}
