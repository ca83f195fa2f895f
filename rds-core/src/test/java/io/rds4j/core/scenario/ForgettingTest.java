package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Delivery;
import io.rds4j.NodeAddress;
import io.rds4j.PeerStatus;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a node holds on to about peers that never came, and what it tells of datagrams that it gives up. */
class ForgettingTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void aHelloThatWasNeverConfirmedDoesNotReserveItsAddress() throws Exception {
        RdsNode node = rig.open(tcp());
        RdsNode successor = rig.open(tcp().name("new"));
        ByteBuffer hello = ByteBuffer.allocate(Hello.MAX_WRITTEN_BYTES);
        new Hello(new UUID(1, 1), 0, 0, LaneId.FIRST, Hello.ACCEPTED, "old", successor.address()).put(hello);
        try (Socket stale =
                new Socket(InetAddress.getLoopbackAddress(), node.address().nodePort())) {
            stale.getOutputStream().write(hello.array(), 0, hello.position());
            assertThat(stale.getInputStream().read()).isNotNegative();
        }

        RdsSocket receiver = bind(successor);
        Traffic.pass(bind(node), receiver.localAddress(), receiver);

        assertThat(node.peers()).extracting(PeerStatus::name).containsExactly("new");
    }

    @Test
    void aFullPeerTableRefusesOnlyWhileEveryPeerHasSomethingQueued() throws Exception {
        RdsNode node = rig.build(tcp()); // Never started, so it dials none of these.
        RdsSocket socket = bind(node);
        IntFunction<RdsAddress> peer = number -> new NodeAddress("127.0.0.2", number).port(4000);
        for (int number = 1; number <= 16_384; number++) {
            socket.send(new byte[0], peer.apply(number));
        }

        assertThatThrownBy(() -> socket.send(new byte[0], peer.apply(20_000)))
                .hasMessageContaining("16384 peers (ENOBUFS)");
        socket.cancelSentTo(peer.apply(7));
        socket.send(new byte[0], peer.apply(20_000));

        assertThat(node.close(Duration.ZERO)).isEqualTo(16_384);
    }

    @Test
    void closeCountsWhatFailsWhileItLingers() throws Exception {
        RdsNode peer = rig.build(tcp());
        RdsSocket socket = bind(rig.open(tcp()));
        socket.send(new byte[1], peer.address().port(4000));
        AtomicLong givenUp = new AtomicLong(-1);
        var closing = rig.blocked(() -> givenUp.set(socket.close(Await.TIMEOUT)));

        peer.start();
        closing.join();

        assertThat(socket.sendSummary().count(Delivery.NO_SUCH_PORT)).isEqualTo(1);
        assertThat(givenUp).hasValue(1);
    }
}
