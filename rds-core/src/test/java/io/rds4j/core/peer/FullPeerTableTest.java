package io.rds4j.core.peer;

import static io.rds4j.core.peer.ScriptedClient.confirm;
import static io.rds4j.core.peer.ScriptedClient.hangUp;
import static io.rds4j.core.peer.ScriptedClient.sayGoodbye;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Delivery;
import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.core.wire.LaneId;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Who gives way when a local address has all the peers that it may. */
class FullPeerTableTest {
    private final VirtualNode node = new VirtualNode(Duration.ofMinutes(10), 256 << 20);
    private int dead;

    @BeforeEach
    void start() throws Exception {
        node.manager.start();
    }

    @Test
    void thoseThatLeftGoFirstThenTheIdleThenTheLongestDownAndNeverTheRest() throws Exception {
        ScriptedClient downFirst = downWithADatagram("down first");
        ScriptedClient downNext = downWithADatagram("down next");
        ScriptedClient idle = ScriptedClient.named(node, "idle");
        hangUp(idle.join());
        node.pass(Duration.ofSeconds(2));
        ScriptedClient left = ScriptedClient.named(node, "left");
        ScriptedLink link = left.join();
        sayGoodbye(link);
        hangUp(link);
        node.send(left.port());
        ScriptedClient.named(node, "up").join();
        hangUp(ScriptedClient.named(node, "reconnecting").join());
        fill();

        for (ScriptedClient next : new ScriptedClient[] {left, idle, downFirst, downNext}) {
            assertThat(next.isKnown()).as(next.name()).isTrue();
            sendToANewAddress();
            assertThat(next.isKnown()).as(next.name()).isFalse();
        }

        assertThat(node.account.summary().count(Delivery.EXPIRED)).isEqualTo(3);
        assertThatThrownBy(this::sendToANewAddress)
                .isInstanceOf(RdsException.class)
                .hasMessageContaining("16384 peers");
        node.cancel("dead-77:4000");
        sendToANewAddress();
        assertThat(node.endpoint.addresses.find(NodeAddress.parse("dead-77"))).isNull();
    }

    @Test
    void deadAddressesGiveWayToClientsOnceReportedDownAndHandshakesDoNotDisplaceEachOther() throws Exception {
        fill();
        node.pass(Duration.ofSeconds(10));

        ScriptedLink first = ScriptedClient.named(node, "first").sayHello(LaneId.FIRST);
        ScriptedLink second = ScriptedClient.named(node, "second").sayHello(LaneId.FIRST);
        confirm(first);
        confirm(second);

        assertThat(node.endpoint.peers.named("first").isUp()).isTrue();
        assertThat(node.endpoint.peers.named("second").isUp()).isTrue();
        assertThat(node.endpoint.peers.all()).hasSize(PeerTable.MAX_PEERS);
        assertThat(node.account.summary().count(Delivery.EXPIRED)).isEqualTo(2);
    }

    private ScriptedClient downWithADatagram(String name) throws Exception {
        ScriptedClient client = ScriptedClient.named(node, name);
        hangUp(client.join());
        node.send(client.port());
        node.pass(Duration.ofSeconds(2));
        return client;
    }

    private void fill() throws RdsException {
        for (int count = node.endpoint.peers.all().size(); count < PeerTable.MAX_PEERS; count++) {
            sendToANewAddress();
        }
    }

    private void sendToANewAddress() throws RdsException {
        node.send("dead-" + dead++ + ":4000");
    }
}
