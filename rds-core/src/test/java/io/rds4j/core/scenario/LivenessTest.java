package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.dialOnly;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.NodeAddress;
import io.rds4j.PeerEvent;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Events;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.FrameStream;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.ScriptedDialer;
import io.rds4j.core.testing.Traffic;
import io.rds4j.core.wire.Control;
import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Silence, on real sockets. The simulator checks the ten seconds themselves, on its virtual clock. */
class LivenessTest {
    private static final Duration SILENCE = Duration.ofSeconds(1);

    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void aNodeThatOnlyReceivesNoticesSilenceAndLaterForgetsThePeer() throws Exception {
        Proxied pair = new Proxied(rig, dialOnly(), tcp().silenceLimit(SILENCE).forgetTime(SILENCE));
        Events events = Events.of(pair.serverNode);
        Traffic.pass(pair.client, pair.to, pair.server);
        pair.proxy.freeze();

        assertThat(events.await(PeerEvent.Kind.DOWN).peer().lastFailure()).hasValue("the peer has fallen silent");
        Await.until("it is forgotten", () -> pair.serverNode.peers().isEmpty());
        assertThat(pair.serverNode.statistics().get(Counter.PEERS_FORGOTTEN)).isPositive();
    }

    @Test
    void aPeerWithRarerHeartbeatsIsAskedForASignOfLife() throws Exception {
        RdsNode node = rig.open(tcp().silenceLimit(SILENCE));
        FrameStream quiet = ScriptedDialer.join(rig, node, "quiet");
        for (int challenges = 0; challenges < 4; ) {
            Frame frame = quiet.read();
            if (!frame.isMap() && frame.length() > 0 && frame.payload()[0] == Control.CHALLENGE) {
                quiet.write(Frame.of(0, 0, 0, Frame.UNSEQUENCED, Arrays.copyOf(new byte[] {Control.ALIVE}, 9)));
                challenges++;
            }
        }
        assertThat(node.statistics().get(Counter.DISCONNECTS)).isZero();
    }

    @Test
    void aQuietKernelIsPingedAndASilentOneGoesDown() throws Exception {
        RdsNode node = rig.open(tcp().silenceLimit(SILENCE));
        Events events = Events.of(node);
        FrameStream kernel = ScriptedDialer.dial(rig, "127.0.0.7", node);
        kernel.write(Frame.map());
        for (int pongs = 0; pongs < 4; ) {
            Frame frame = kernel.read();
            if (frame.flags() == 0 && frame.destination() == 0) {
                kernel.write(Frame.of(++pongs, 0, frame.source(), 0, new byte[0]));
            }
        }
        assertThat(node.statistics().get(Counter.DISCONNECTS)).isZero();

        assertThat(events.await(PeerEvent.Kind.DOWN).peer().lastFailure()).hasValue("the peer has fallen silent");
    }

    @Test
    void twoNodesTalkBothWaysWhenOnlyOneCanDialThroughAProxyThatHidesIt() throws Exception {
        RdsNode outside = rig.open(tcp("127.0.0.2@0"));
        // Nothing listens where it says it is, and the proxy gives it another source address.
        RdsNode inside = rig.open(RdsNode.builder()
                .address(NodeAddress.parse("127.0.0.3@0"), NodeAddress.parse("127.0.0.4@9"))
                .transport(TransportKind.TCP));
        var proxy = rig.proxy(outside);
        RdsSocket client = bind(inside);
        RdsSocket server = bind(outside, 4000);
        RdsAddress to = proxy.address().port(4000);
        RdsAddress back = Traffic.pass(client, to, server);

        for (int round = 0; round < 5; round++) {
            proxy.reset();
            Traffic.send(server, back, 100 * round, 100 * round + 100);
            Traffic.expect(client, 100 * round, 100 * round + 100);
            Traffic.pass(client, to, server);
        }
        Traffic.drain(server);
    }

    @Test
    void aNodeThatOnlyDialsComesBackToAPeerThatClosedAndRestarted() throws Exception {
        RdsNode first = rig.open(tcp().name("outside"));
        var proxy = rig.proxy(first);
        RdsSocket client = bind(rig.open(dialOnly()));
        RdsAddress back = Traffic.pass(client, proxy.address().port(4000), bind(first, 4000));
        first.close();

        RdsNode second = rig.open(tcp().name("outside"));
        proxy.retarget(second.address());

        Traffic.pass(bind(second, 4000), back, client);
    }
}
