package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.core.testing.Traffic;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Both sides dial at once. Each goes through a proxy of its own, so that the connections can be counted. */
class SimultaneousConnectTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void simultaneousFirstDialsEndInOneConnection() throws Exception {
        for (int round = 0; round < 25; round++) {
            Side left = new Side(rig);
            Side right = new Side(rig);
            left.proxy.freeze();
            right.proxy.freeze();
            Traffic.send(left.socket, right.address, 0, 20);
            Traffic.send(right.socket, left.address, 0, 20);
            Await.until("both have dialled", () -> left.proxy.accepted() > 0 && right.proxy.accepted() > 0);

            left.proxy.heal();
            right.proxy.heal();

            Traffic.expect(left.socket, 0, 20);
            Traffic.expect(right.socket, 0, 20);
            assertSettled(left, right);
            left.node.close(Duration.ZERO);
            right.node.close(Duration.ZERO);
        }
    }

    @Test
    void aThousandResetsWhileBothSendAndDialEndInOneConnection() throws Exception {
        Side left = new Side(rig);
        Side right = new Side(rig);
        int resets = 0;
        for (int first = 0; resets < 1_000; first += 10) {
            Traffic.send(left.socket, right.address, first, first + 5);
            Traffic.send(right.socket, left.address, first, first + 5);
            resets += switch (first / 10 % 3) {
                case 0 -> left.node.resetConnections();
                case 1 -> right.node.resetConnections();
                default -> left.proxy.reset() + right.proxy.reset();
            };
            Traffic.send(left.socket, right.address, first + 5, first + 10);
            Traffic.send(right.socket, left.address, first + 5, first + 10);
            Traffic.expect(left.socket, first, first + 10);
            Traffic.expect(right.socket, first, first + 10);
        }
        assertSettled(left, right);
    }

    private static void assertSettled(Side left, Side right) throws Exception {
        Traffic.drain(left.socket);
        Traffic.drain(right.socket);
        Await.until("one connection is left", () -> left.proxy.connections() + right.proxy.connections() == 1);
        for (Side side : List.of(left, right)) {
            Traffic.expectNothing(side.socket);
            assertThat(side.node.peers()).hasSize(1);
            assertThat(side.node.statistics().get(Counter.PEER_RESTARTS)).isZero();
            assertThat(side.node.statistics().get(Counter.PROTOCOL_ERRORS)).isZero();
        }
    }

    private static final class Side {
        final RdsNode node;
        final TcpProxy proxy;
        final RdsSocket socket;
        final RdsAddress address;

        Side(Rig rig) throws IOException {
            node = rig.open(tcp());
            proxy = rig.proxy(node);
            socket = bind(node, 4000);
            address = proxy.address().port(4000);
        }
    }
}
