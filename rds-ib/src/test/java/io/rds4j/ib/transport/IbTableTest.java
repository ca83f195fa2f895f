package io.rds4j.ib.transport;

import static io.rds4j.core.info.Bean.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import io.rds4j.core.info.Bean;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import io.rds4j.ib.transport.ring.ReceiveRing;
import io.rds4j.ib.transport.ring.SendRing;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Queue pairs as JMX shows them. */
class IbTableTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void eachTypeOfServiceHasAQueuePair() throws Exception {
        RdsNode node = open();
        RdsNode peer = open();
        RdsSocket receiver = Rig.bind(peer);
        for (int typeOfService : new int[] {0, 16}) {
            RdsSocket socket = Rig.bind(node);
            socket.setTypeOfService(typeOfService);
            Traffic.pass(socket, receiver.localAddress(), receiver);
        }
        Bean bean = Bean.of(node);

        assertThat(bean.rows(
                        "IbConnections",
                        "localAddress remoteAddress typeOfService device sendDepth receiveDepth maxRegions"))
                .containsExactly(
                        row(node.address(), peer.address(), 0, "soft", SendRing.DEPTH, ReceiveRing.DEPTH, 1 << 20),
                        row(node.address(), peer.address(), 16, "soft", SendRing.DEPTH, ReceiveRing.DEPTH, 1 << 20));
        assertThat(bean.rows("Connections", "typeOfService transport")).containsExactly("0 ib", "16 ib");
        assertThat(bean.rows("TcpConnections", "path")).isEmpty();
    }

    private RdsNode open() throws Exception {
        return rig.open(RdsNode.builder()
                .address("127.0.0.1@0")
                .transport(TransportKind.IB)
                .adapter("soft"));
    }
}
