package io.rds4j.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.kernel.KernelStream;
import io.rds4j.core.kernel.OracleKernel;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Loopback;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Real nodes over TCP, with the service stepped by the test's thread. */
class EchoServiceTest {
    private static final int SIZE = 32 << 10;
    private static final int MIB = 1 << 20;
    private static final int PER_MIB = MIB / SIZE;

    private final List<RdsNode> nodes = new ArrayList<>();
    private RdsNode server;
    private RdsSocket serverSocket;
    private RdsAddress address;
    private EchoService service;

    @BeforeEach
    void openServer() throws IOException {
        server = open();
        serverSocket = server.bind(7);
        address = serverSocket.localAddress();
        service = new EchoService(serverSocket, EchoService.Limits.standard(), () -> {});
    }

    @AfterEach
    void closeNodes() {
        nodes.forEach(node -> node.close(Duration.ZERO));
    }

    @Test
    void aClientThatReadsLateGetsEveryEchoAndDelaysNobody() throws Exception {
        RdsNode clients = open();
        RdsSocket late = clients.bind(0);
        send(late, 20 * PER_MIB);
        assertThat(service.hasBacklog()).isTrue();
        assertEchoes(clients.bind(0), 100);
        receive(late, 20 * PER_MIB);
        assertThat(service.dropped()).isZero();
    }

    @Test
    void deadClientsDelayNobody() throws Exception {
        for (int i = 0; i < 6; i++) {
            RdsNode dying = open();
            RdsSocket socket = dying.bind(0);
            for (int j = 0; j < 3 * PER_MIB; j++) {
                socket.send(new byte[SIZE], address);
            }
            assertThat(dying.close(Await.TIMEOUT)).isZero();
            service.runOnce();
        }
        assertThat(service.hasBacklog()).isTrue();
        assertEchoes(open().bind(0), 100);
    }

    @Test
    void aClientLosesEchoesPastItsLimit() throws Exception {
        service = new EchoService(serverSocket, new EchoService.Limits(MIB, 64 * MIB), () -> {});
        RdsSocket stuck = open().bind(0);
        stuck.setReceiveLimit(1);
        send(stuck, 4 * PER_MIB);
        assertThat(service.dropped()).isPositive();
        receive(stuck, PER_MIB - 1);
    }

    @Test
    void theClientFurthestBehindPaysWhenAllBacklogsAreFull() throws Exception {
        service = new EchoService(serverSocket, new EchoService.Limits(64 * MIB, 4 * MIB), () -> {});
        RdsNode clients = open();
        RdsSocket stuck = clients.bind(0);
        RdsSocket late = clients.bind(0);
        stuck.setReceiveLimit(1);
        late.setReceiveLimit(1);
        send(stuck, 3 * PER_MIB + PER_MIB / 2);
        assertThat(service.dropped()).isZero();
        send(late, 2 * PER_MIB);
        assertThat(service.dropped()).isPositive();
        receive(late, 2 * PER_MIB);
    }

    @Test
    void aDatagramThatIsTooLongToSendBackIsCountedAndTheNextIsEchoed() throws Exception {
        try (OracleKernel kernel = new OracleKernel(new KernelStream(Loopback.subnet() + 1, server.address()))) {
            kernel.connect();
            kernel.send(address.port(), new byte[RdsSocket.MAX_RECEIVE_BYTES]);
            kernel.send(address.port(), new byte[3]);
            kernel.sync();

            service.runOnce();

            kernel.readUntil(() -> !kernel.delivered.isEmpty());
            assertThat(kernel.delivered.get(0).length()).isEqualTo(3);
            assertThat(service.dropped()).isEqualTo(1);
        }
    }

    @Test
    void aPongIsNotEchoed() throws Exception {
        RdsNode other = open();
        serverSocket.send(new byte[0], other.address().port(0));
        Await.until("the pong is queued", () -> server.statistics().get(Counter.DATAGRAMS_RECEIVED) == 1);
        assertEchoes(other.bind(0), 1);
        assertThat(other.statistics().get(Counter.PINGS)).isEqualTo(1);
    }

    private RdsNode open() throws IOException {
        RdsNode node = RdsNode.open("127.0.0.1@0");
        nodes.add(node);
        return node;
    }

    private void assertEchoes(RdsSocket client, int count) throws Exception {
        send(client, count);
        receive(client, count);
    }

    /** Returns once the service has taken them all. */
    private void send(RdsSocket client, int count) throws Exception {
        for (int i = 0; i < count; i++) {
            client.send(ByteBuffer.allocate(SIZE).putInt(0, i), address);
            if (i % PER_MIB == 0 || i == count - 1) {
                assertThat(client.drain(Await.TIMEOUT).allDelivered()).isTrue();
                service.runOnce();
            }
        }
    }

    private void receive(RdsSocket client, int count) throws Exception {
        ByteBuffer buffer = ByteBuffer.allocate(SIZE);
        for (int i = 0; i < count; i++) {
            Await.until("echo " + i + " comes", () -> {
                service.runOnce();
                return client.tryReceive(buffer.clear()) != null;
            });
            assertThat(buffer.getInt(0)).isEqualTo(i);
        }
    }
}
