package io.rds4j.core.security;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Authority;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.FrameStream;
import io.rds4j.core.testing.ScriptedDialer;
import io.rds4j.core.testing.Traffic;
import io.rds4j.core.wire.LaneId;
import io.rds4j.spi.Builders;
import java.io.EOFException;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class TcpSecretTest extends SecretContract {
    private static final String HOST = "127.0.0.1";

    private record Stream(FrameStream stream) implements RawLink {
        @Override
        public Frame read() throws IOException {
            return stream.read();
        }

        @Override
        public void write(Frame frame) throws IOException {
            stream.write(frame);
        }

        @Override
        public List<Frame> rest() throws IOException {
            List<Frame> frames = new ArrayList<>();
            try {
                while (true) {
                    frames.add(stream.read());
                }
            } catch (EOFException | SocketException ended) {
                return frames;
            }
        }
    }

    @Override
    protected RdsNode.Builder newNode() {
        return tcp();
    }

    @Override
    protected RawLink dial(RdsNode node) throws IOException {
        return new Stream(ScriptedDialer.dial(rig, HOST, node));
    }

    @Override
    protected RawListener listen() throws IOException {
        ServerSocket listener = rig.own(FrameStream.listen(HOST, 0));
        return new RawListener() {
            @Override
            public NodeAddress address() {
                return new NodeAddress(HOST, listener.getLocalPort());
            }

            @Override
            public RawLink accept() throws IOException {
                return new Stream(rig.own(FrameStream.accept(listener)));
            }
        };
    }

    @Test
    void anAnswerThatIgnoresTheChallengeIsNotConfirmed() throws Exception {
        RawListener listener = listen();
        RdsNode client = clientOf(listener);
        RawLink link = listener.accept();
        link.read();

        link.write(new Frame(ScriptedDialer.hello("old", UUID.randomUUID(), LaneId.FIRST, listener.address())));

        assertThat(link.rest()).isEmpty();
        awaitFailure(client, "it has no cluster secret");
        assertGaveNothing(client);
    }

    @Test
    void aTrustedKernelsAddressDoesNotExcuseANode() throws Exception {
        RdsNode server = rig.open(tcp().clusterSecret(SECRET).trustKernel(HOST));
        RdsNode client = rig.open(tcp());
        bind(client).send(text("let me in"), bind(server).localAddress());
        awaitFailure(client, "it demands a cluster secret");
        assertGaveNothing(server);
    }

    @Test
    void withTlsBothAreNeeded() throws Exception {
        Authority authority = new Authority();
        RdsSocket socket = bind(rig.open(tcp().tls(authority.context(HOST)).clusterSecret(SECRET)));
        RdsNode client = rig.open(tcp().tls(authority.context(HOST)).clusterSecret(OTHER));
        bind(client).send(text("both"), socket.localAddress());
        awaitFailure(client, "it does not accept this node's cluster secret");
        Traffic.expectNothing(socket);

        client.rotateClusterSecret(SECRET);

        assertThat(socket.receive().text()).isEqualTo("both");
    }

    @Test
    void aNodeReachesItselfUnderAnotherName() throws Exception {
        RdsNode node = rig.open(tcp().clusterSecret(SECRET));
        RdsSocket socket = bind(node, 4000);
        Traffic.pass(bind(node), new NodeAddress("localhost", node.address().nodePort()).port(4000), socket);
    }

    @Test
    void theSecretIsCopiedAndNeverPrinted() throws Exception {
        byte[] wiped = SECRET.clone();
        RdsNode.Builder builder = tcp().clusterSecret(wiped);
        Arrays.fill(wiped, (byte) 0);
        RdsNode node = rig.open(builder);
        RdsSocket socket = bind(rig.open(tcp().clusterSecret(SECRET)));
        Traffic.pass(bind(node), socket.localAddress(), socket);

        assertThat(Builders.read(builder).toString()).contains("secrets=[(hidden)]");
        assertThat(node + " " + node.peers() + node.statistics()).doesNotContain(SECRET_TEXT);
    }

    @Test
    void badSettingsAreNamed() throws Exception {
        assertThatThrownBy(() -> tcp().clusterSecret(new byte[15]))
                .hasMessage("a cluster secret must have 16 to 1024 bytes, not 15");
        assertThatThrownBy(() -> tcp().clusterSecret(SECRET, new byte[1025])).hasMessageEndingWith("not 1025");
        assertThatThrownBy(tcp().trustKernel(HOST)::build).hasMessageContaining("needs a cluster secret");
        assertThatThrownBy(() -> rig.open(tcp()).rotateClusterSecret(SECRET))
                .hasMessageContaining("built without a cluster secret");
    }
}
