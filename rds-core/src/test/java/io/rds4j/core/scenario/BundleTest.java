package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Counter;
import io.rds4j.DatagramTooLargeException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.FrameStream;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.ScriptedDialer;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A node takes bundles that are laid out by hand, as the manual describes them. */
class BundleTest {
    private static final int PORT = 4001;

    @RegisterExtension
    final Rig rig = new Rig();

    private RdsNode node;
    private RdsSocket server;

    @BeforeEach
    void open() throws Exception {
        node = rig.open(tcp());
        server = bind(node, PORT);
    }

    @Test
    void eachDatagramArrivesByItselfAndOnce() throws Exception {
        Frame bundle = Frame.bundle(4, 9, PORT, "", "one", "", "three");
        ScriptedDialer.join(rig, node, "peer").write(bundle, bundle, Frame.bundle(6, 9, PORT, "four", "five"));

        for (String text : List.of("", "one", "")) {
            assertThat(server.receive().text()).isEqualTo(text);
        }
        assertThatThrownBy(() -> server.receive(ByteBuffer.allocate(4))).isInstanceOf(DatagramTooLargeException.class);
        for (String text : List.of("three", "four", "five")) {
            assertThat(server.receive().text()).isEqualTo(text);
        }
        assertThat(node.statistics().get(Counter.DUPLICATES)).isEqualTo(4);
        Await.until("they are counted", () -> node.statistics().get(Counter.DATAGRAMS_RECEIVED) == 6);
        assertThat(node.statistics().get(Counter.BYTES_RECEIVED)).isEqualTo(16);
    }

    @Test
    void everyDatagramThatIsDroppedIsCounted() throws Exception {
        ScriptedDialer.join(rig, node, "peer")
                .write(Frame.bundle(3, 9, PORT + 1, "a", "b", "c"), Frame.bundle(8, 9, PORT, "d", "e", "f", "g", "h"));
        server.receive();
        server.close();

        assertThat(node.statistics().get(Counter.DROPPED_NO_SUCH_PORT)).isEqualTo(3);
        assertThat(node.statistics().get(Counter.DROPPED_UNREAD)).isEqualTo(4);
    }

    @Test
    void aMalformedOneEndsItsStreamAndDeliversNothing() throws Exception {
        List<Frame> malformed = List.of(
                sound().withBundle(3, 2),
                sound().withBundle(1, 2),
                sound().withBundle(2, 3),
                sound().withBundle(2, 65_535),
                sound().withBundle(65_535, 2),
                sound().withPaths(2),
                Frame.bundle(3, 9, 0, "to", "ping"),
                Frame.bundle(3, 0, PORT, "from", "ping"),
                Frame.bundle(3, 9, PORT, "x".repeat(4046), "y"));
        for (int i = 0; i < malformed.size(); i++) {
            FrameStream stream = ScriptedDialer.join(rig, node, "peer" + i);
            stream.write(malformed.get(i));
            stream.awaitEnd();
        }

        assertThat(node.statistics().get(Counter.PROTOCOL_ERRORS)).isEqualTo(malformed.size());
        assertThat(server.tryReceive(ByteBuffer.allocate(8192))).isNull();
    }

    private static Frame sound() {
        return Frame.bundle(3, 9, PORT, "ab", "cd", "ef");
    }
}
