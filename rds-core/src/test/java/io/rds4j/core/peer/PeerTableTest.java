package io.rds4j.core.peer;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.NodeAddress;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.ScriptedDialer;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** What peers can make a node remember. */
class PeerTableTest {
    private final VirtualNode node = new VirtualNode(Duration.ofMinutes(10));

    @Test
    void hellosThatAreNeverConfirmedLeaveABoundedTable() throws Exception {
        node.manager.start();

        for (int i = 0; i < PendingHandshakes.MAX_HANDSHAKES + 200; i++) {
            sayHello("flood " + i, null);
        }

        assertThat(node.endpoint.peers.all()).hasSize(PendingHandshakes.MAX_HANDSHAKES);
    }

    @Test
    void aPeerThatKeepsMovingLeavesOnlyItsLastMoveAndNothingOnceItIsForgotten() throws Exception {
        node.manager.start();

        for (int i = 0; i < 100; i++) {
            ScriptedLink link = sayHello("mover", address(i));
            Hello answer = Hello.read(ByteBuffer.wrap(link.take().get(0).bytes()), 0);
            link.receive(new Frame(ScriptedDialer.confirmation(answer, 1)));
            link.breakWith(new IOException("reset"));
        }

        assertThat(node.endpoint.peers.named("mover").bindings)
                .extracting(binding -> binding.address)
                .containsExactlyInAnyOrder(address(98), address(99));
        assertThat(node.endpoint.addresses.find(address(97))).isNull();
        node.pass(Duration.ofMinutes(11));
        assertThat(node.endpoint.peers.all()).isEmpty();
        assertThat(node.endpoint.addresses.find(address(98))).isNull();
        assertThat(node.endpoint.addresses.find(address(99))).isNull();
    }

    private static NodeAddress address(int number) {
        return NodeAddress.parse("127.0.1." + number);
    }

    private ScriptedLink sayHello(String name, NodeAddress advertised) throws IOException {
        ScriptedLink link = node.accept("127.0.0.9");
        link.receive(new Frame(ScriptedDialer.hello(name, UUID.randomUUID(), LaneId.FIRST, advertised)));
        return link;
    }
}
