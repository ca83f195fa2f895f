package io.rds4j.core.security;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.ErrorOutput;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.FrameStream;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.ScriptedDialer;
import io.rds4j.core.testing.Traffic;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Without TLS, nothing that an outsider can learn by dialling lets it take a live peer's place. */
class TakeoverTest {
    private static final String THIEF = "127.0.0.9";

    @RegisterExtension
    final Rig rig = new Rig();

    @ParameterizedTest
    @ValueSource(ints = {0, 5})
    void allThatHellosGiveAwayDoesNotMakeAnOutsiderThePeer(int path) throws Exception {
        RdsNode a = rig.open(tcp());
        RdsNode b = rig.open(tcp());
        RdsSocket sender = bind(a);
        RdsSocket receiver = bind(b);
        Traffic.pass(sender, receiver.localAddress(), receiver);
        UUID ofA = hello(a, "curious", UUID.randomUUID(), 0).answer().incarnation();
        Hello fromB = hello(b, a.name(), ofA, 0).answer();

        ErrorOutput log = rig.own(new ErrorOutput());

        for (long key : new long[] {fromB.epoch(), fromB.echo(), 0}) {
            hello(a, b.name(), fromB.incarnation(), path).confirm(key).awaitEnd();
            Traffic.pass(sender, receiver.localAddress(), receiver);
        }
        assertThat(hello(a, b.name(), UUID.randomUUID(), path).answer().verdict())
                .isEqualTo(Hello.NAME_IN_USE);

        assertThat(a.statistics().get(Counter.NAME_CONFLICTS)).isEqualTo(4);
        assertThat(log.text()).containsOnlyOnce(THIEF + ": it claims the name " + b.name() + ", which is in use");
        assertThat(a.statistics().get(Counter.CONNECTS)).isOne();
        assertThat(a.statistics().get(Counter.DISCONNECTS)).isZero();
    }

    @Test
    void advertisingAPeersAddressWinsNeitherItsDatagramsNorItsSourceAddress() throws Exception {
        RdsNode a = rig.open(tcp());
        RdsNode b = rig.open(tcp());
        RdsSocket sender = bind(a, 4000);
        RdsSocket receiver = bind(b, 4001);
        Traffic.pass(sender, receiver.localAddress(), receiver);

        FrameStream stream = ScriptedDialer.dial(rig, THIEF, a);
        stream.write(ScriptedDialer.hello("thief", UUID.randomUUID(), LaneId.FIRST, b.address()));
        stream.write(ScriptedDialer.confirmation(
                Hello.read(ByteBuffer.wrap(stream.read().bytes()), 0), 1));
        stream.write(Frame.of(1, 4001, 4000, 0, new byte[1]));

        assertThat(sender.receive().source().node().host()).endsWith(".rds4j.invalid");
        Traffic.pass(sender, receiver.localAddress(), receiver);
    }

    @Test
    void aLiveKernelsNameCannotBeTakenFromAnotherHost() throws Exception {
        RdsNode node = rig.open(tcp());
        RdsSocket socket = bind(node, 4000);
        FrameStream kernel = ScriptedDialer.dial(rig, "127.0.0.7", node);
        kernel.write(Frame.map(), Frame.of(1, 2, 4000, 0, new byte[1]));
        socket.send(text("for the kernel"), socket.receive().source());

        assertThat(hello(node, "127.0.0.7", UUID.randomUUID(), 0).answer().verdict())
                .isEqualTo(Hello.NAME_IN_USE);
        ScriptedDialer.dial(rig, THIEF, node)
                .write(ScriptedDialer.hello("127.0.0.7", new UUID(0, 0), LaneId.FIRST, null));
        Await.until(
                "the kernel's incarnation is refused", () -> node.statistics().get(Counter.PROTOCOL_ERRORS) == 1);
        assertThat(node.statistics().get(Counter.DISCONNECTS)).isZero();
    }

    private ScriptedDialer hello(RdsNode node, String name, UUID incarnation, int path) throws Exception {
        return ScriptedDialer.hello(rig, THIEF, node, name, incarnation, new LaneId(0, path));
    }
}
