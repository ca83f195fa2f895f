package io.rds4j.core.peer;

import static io.rds4j.core.peer.ScriptedClient.confirm;
import static io.rds4j.core.peer.ScriptedClient.hangUp;
import static io.rds4j.core.peer.ScriptedClient.sayGoodbye;
import static io.rds4j.core.peer.ScriptedLink.frame;
import static io.rds4j.core.testing.Rig.bind;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Delivery;
import io.rds4j.RdmaCookie;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A peer with no name of its own cannot return once it has said goodbye. */
class DepartureTest {
    private static final Duration MOMENT = Duration.ofMillis(10);
    private static final LaneId SECOND = new LaneId(0, 1);

    @RegisterExtension
    final Rig rig = new Rig();

    private final VirtualNode node = new VirtualNode(Duration.ofMinutes(10));

    @BeforeEach
    void start() throws Exception {
        node.manager.start();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "#1"})
    void whatIsQueuedEndsAtItsGoodbyeAndLaterSendsMakeNoPeer(String suffix) throws Exception {
        ScriptedClient client = ScriptedClient.anonymous(node, suffix);
        ScriptedLink link = client.join();
        sendAndTransmit(client);
        link.full = true;
        sendAndTransmit(client); // Its write begins, and keeps the next from beginning.
        node.send(client.port());

        sayGoodbye(link);
        node.send(client.port());

        assertOutcomes(Map.of(Delivery.UNKNOWN, 2L, Delivery.EXPIRED, 2L));
        assertThat(node.manager.peers()).isEmpty();
        node.pass(MOMENT);
        assertThat(node.endpoint.peers.named(client.name()).isUp()).isTrue();
        hangUp(link);
        node.pass(MOMENT);
        assertThat(node.send(client.port())).isEqualTo(SendStatus.QUEUED);
        assertOutcomes(Map.of(Delivery.UNKNOWN, 2L, Delivery.EXPIRED, 3L));
        assertThat(node.endpoint.peers.all()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theLastAckOnAnotherLaneCounts(boolean afterReconnecting) throws Exception {
        ScriptedClient client = ScriptedClient.anonymous(node, "");
        ScriptedLink first = client.join();
        ScriptedLink second = confirm(client.sayHello(SECOND));
        sendAndTransmit(client);

        sayGoodbye(second);
        hangUp(second);
        if (afterReconnecting) {
            hangUp(first);
            node.pass(MOMENT);
            first = client.join();
        }
        first.receive(frame(out -> Control.putAck(out, 1)));
        sayGoodbye(first);

        assertOutcomes(Map.of(Delivery.DELIVERED, 1L));
    }

    @Test
    void aLastAckThatNeverComesIsAwaitedForASecond() throws Exception {
        ScriptedClient client = ScriptedClient.anonymous(node, "");
        ScriptedLink first = client.join();
        ScriptedLink second = confirm(client.sayHello(SECOND));
        sendAndTransmit(client);
        hangUp(first);
        sayGoodbye(second);
        hangUp(second);

        node.pass(Duration.ofSeconds(1).plus(MOMENT));

        assertOutcomes(Map.of(Delivery.UNKNOWN, 1L));
        assertThat(client.isKnown()).isFalse();
    }

    @Test
    void nobodyCanTakeItsName() throws Exception {
        ScriptedClient client = ScriptedClient.anonymous(node, "");
        ScriptedLink link = client.join();
        sayGoodbye(link);
        hangUp(link);
        node.pass(MOMENT);

        ScriptedLink thief = new ScriptedClient(node, client.name(), new UUID(8, 8)).sayHello(LaneId.FIRST);
        node.send(client.port());

        assertThat(Hello.read(ByteBuffer.wrap(thief.take().get(0).bytes()), 0).verdict())
                .isEqualTo(Hello.NAME_IN_USE);
        assertOutcomes(Map.of(Delivery.EXPIRED, 1L));
    }

    @Test
    void aPeerWithANameOrWithoutAGoodbyeKeepsItsDatagrams() throws Exception {
        ScriptedClient named = ScriptedClient.named(node, "client");
        ScriptedLink link = named.join();
        sayGoodbye(link);
        hangUp(link);
        ScriptedClient cutOff = ScriptedClient.anonymous(node, "");
        hangUp(cutOff.join());

        node.send(named.port());
        node.send(cutOff.port());
        node.pass(Duration.ofMinutes(9));

        assertThat(node.account.pending()).isEqualTo(2);
        assertThat(node.manager.peers()).hasSize(2);
    }

    @Test
    void aServerThatIsBlockedOnAClientGoesOnWhenTheClientCloses() throws Exception {
        RdsNode serving = rig.open(Rig.tcp());
        RdsSocket server = bind(serving);
        RdsNode leaving = rig.open(Rig.dialOnly());
        bind(leaving).send(new byte[1], server.localAddress());
        RdsAddress client = server.receive().source();
        byte[] reply = new byte[1 << 20];
        Task replying = rig.blocked(() -> {
            for (int i = 0; i < 64; i++) {
                server.send(reply, client);
            }
        });

        leaving.close();

        replying.join();
        assertThat(serving.peers()).isEmpty();
        assertThat(Await.result(server.sendWithReceipt(ByteBuffer.allocate(1), client)))
                .isEqualTo(Delivery.EXPIRED);
        assertThat(server.sendWhileUp(ByteBuffer.allocate(1), client)).isEqualTo(SendStatus.FULL);
        assertThat(server.sendBatch(new ByteBuffer[] {ByteBuffer.allocate(1), ByteBuffer.allocate(1)}, 0, 2, client))
                .isEqualTo(2);
        assertThat(Rdma.outcome(server.remote(client, new RdmaCookie(0)).fetchAndAddAsync(0, 1)))
                .isEqualTo(RdmaOutcome.CANCELLED);
        assertThat(server.sendSummary().pending()).isZero();
    }

    private void sendAndTransmit(ScriptedClient client) throws Exception {
        node.send(client.port());
        node.pass(MOMENT);
    }

    private void assertOutcomes(Map<Delivery, Long> expected) {
        assertThat(node.account.summary().outcomes()).isEqualTo(expected);
        assertThat(node.account.pending()).isZero();
    }
}
