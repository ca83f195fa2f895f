package io.rds4j.ib.soft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.ib.packet.CmField;
import io.rds4j.ib.packet.CmMessage;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.soft.cm.CmMessages;
import io.rds4j.ib.soft.queue.Syndrome;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CmService;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.Side;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The handshake and the farewell, with lost, repeated and wrong messages. */
class CmConnectionTest extends ScriptedPeerTest {
    private static final byte[] NONE = new byte[0];

    @ParameterizedTest
    @EnumSource(names = {"REQ", "REP", "RTU", "DREQ", "DREP"})
    void anyMessageMayBeLostThreeTimes(CmMessage.Type type) throws IOException {
        int[] seen = {0};
        fabric.network.setTap((from, to, packet) -> Fabric.cmTypeOf(packet) != type || ++seen[0] > 3);
        Side other = fabric.open(3);
        side.connectTo(other);
        side.endpoint.close();
        fabric.pass(Duration.ofSeconds(10));
        assertThat(other.disconnected).isTrue();
        assertThat(seen[0]).isEqualTo(4);
    }

    @Test
    void aRepeatedRequestIsToldToWaitAndThenGetsTheSameReply() throws IOException {
        List<CmEndpoint> requests = new ArrayList<>();
        CmService.Listener listener = side.context.connectionManager().bind(0);
        listener.listen((endpoint, data) -> requests.add(endpoint));
        CmMessage request = peer.request(listener.port());
        peer.send(request);
        peer.send(request);
        assertThat(peer.next().message().type()).isEqualTo(CmMessage.Type.MRA);
        requests.get(0).createQueuePair(side.domain, side.queue, 1, 1);
        requests.get(0).accept(NONE, side);
        CmMessage reply = peer.next().message();
        peer.send(request);
        assertThat(peer.next().message().bytes()).isEqualTo(reply.bytes());
        assertThat(reply.transactionId()).isEqualTo(request.transactionId());
        assertThat(requests).hasSize(1);
    }

    @Test
    void aSlowListenerIsWaitedFor() throws IOException {
        Side other = fabric.open(3);
        side.dial(other, other.listen(0).port(), NONE);
        other.awaitRequest();
        fabric.pass(Duration.ofSeconds(15));
        other.endpoint.accept(NONE, other);
        side.awaitEstablished();
    }

    @Test
    void dataStandsForALostRtu() throws IOException {
        peer.ask(request -> {});
        peer.send(Opcode.WRITE_ONLY, 0, 0);
        peer.expect(Syndrome.UNLIMITED, 0);
        assertThat(side.established).isTrue();
    }

    @Test
    void anUnconfirmedReplyFails() throws IOException {
        peer.ask(request -> {});
        assertThat(side.awaitFailure()).hasMessage("no answer from UDP port 4791 of 192.0.2.2");
    }

    @Test
    void aRequestThatIsTakenBackCannotBeAccepted() throws IOException {
        Side other = fabric.open(3);
        side.dial(other, other.listen(0).port(), NONE);
        other.awaitRequest();
        side.endpoint.close();
        fabric.pass(Duration.ofMillis(1));
        assertThatThrownBy(() -> other.endpoint.accept(NONE, other)).hasMessageContaining("taken back");
    }

    @ParameterizedTest
    @CsvSource({"REQ_SERVICE_ID, 1, 8", "REQ_SERVICE_TYPE, 1, 9", "REQ_MTU, 0, 26", "REQ_MTU, 15, 26"})
    void aRequestThatCannotBeServedIsRejectedWithItsReason(CmField field, int value, int reason) throws IOException {
        peer.send(peer.request(side.listen(0).port()).set(field, value));
        assertThat(peer.next().message().get(CmField.REJ_REASON)).isEqualTo(reason);
        assertThat(side.endpoint).isNull();
    }

    @Test
    void aRequestMustNameTheAddressesOfItsPacket() throws IOException {
        peer.send(peer.request(side.listen(0).port()).setBytes(CmField.REQ_LOCAL_GID, new byte[16]));
        assertThat(peer.next().message().get(CmField.REJ_REASON)).isEqualTo(CmMessages.BAD_GID);
    }

    @Test
    void aNewRequestFromAConnectedQueuePairEndsTheOldConnection() throws IOException {
        connect();
        peer.send(peer.request(side.listen(0).port()).set(CmField.LOCAL_ID, ScriptedPeer.ID + 1));
        List<ScriptedPeer.Packet> answers = peer.drain();
        assertThat(answers)
                .extracting(packet -> packet.message().type())
                .containsExactly(CmMessage.Type.DREQ, CmMessage.Type.REJ);
        assertThat(answers.get(1).message().get(CmField.REJ_REASON)).isEqualTo(CmMessages.STALE_CONNECTION);
        assertThat(side.failure).hasMessageContaining("same queue pair");
    }

    @Test
    void onlyThePeerCanDisconnectAndEveryoneIsAnswered() throws IOException {
        connect();
        CmMessage right =
                CmMessages.disconnect(9, ScriptedPeer.ID, new CmMessages.Side(peer.targetId, 0, peer.targetQp, 0));
        ScriptedPeer other = new ScriptedPeer(fabric, 3, side);
        other.send(right);
        assertThat(other.next().message().type()).isEqualTo(CmMessage.Type.DREP);
        peer.send(
                CmMessages.disconnect(9, ScriptedPeer.ID, new CmMessages.Side(peer.targetId, 0, peer.targetQp + 1, 0)));
        assertThat(peer.drain()).isEmpty();
        assertThat(side.disconnected).isFalse();

        peer.send(right);
        assertThat(peer.next().message().transactionId()).isEqualTo(9);
        assertThat(side.disconnected).isTrue();
    }

    @Test
    void requestsBeyondTheBacklogAreDroppedUntilThereIsRoom() throws IOException {
        List<CmEndpoint> requests = new ArrayList<>();
        CmService.Listener listener = side.context.connectionManager().bind(0);
        listener.listen((endpoint, data) -> requests.add(endpoint));
        CmMessage request = peer.request(listener.port());
        for (int id = 1; id <= SoftListener.BACKLOG + 1; id++) {
            peer.send(request.set(CmField.LOCAL_ID, id).set(CmField.REQ_QPN, id));
            side.context.dispatch();
        }
        assertThat(requests).hasSize(SoftListener.BACKLOG);
        requests.get(0).close();
        peer.send(request);
        side.context.dispatch();
        assertThat(requests).hasSize(SoftListener.BACKLOG + 1);
    }

    @Test
    void twoDevicesShareAnAddress() throws IOException {
        Side first = fabric.open(Fabric.host(1), 7001);
        first.connectTo(fabric.open(Fabric.host(1), 7002));
        assertThat(first.established).isTrue();
    }

    @Test
    void silenceNamesWhatAKernelWouldNeed() throws IOException {
        Side lone = fabric.open(Fabric.ipv6Host(1), 7001);
        lone.resolve(Fabric.ipv6Host(2), 1, DeviceQuery.ROCE_PORT);
        lone.endpoint.connect(NONE);
        assertThat(lone.awaitFailure())
                .hasMessageContainingAll(
                        "no answer from UDP port 4791", "Soft-RoCE", "the default port", "7001", "IPv4");
    }
}
