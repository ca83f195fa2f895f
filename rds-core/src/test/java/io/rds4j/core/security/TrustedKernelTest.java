package io.rds4j.core.security;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Counter;
import io.rds4j.PeerStatus;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.ErrorOutput;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.FrameStream;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.ScriptedDialer;
import io.rds4j.core.transport.Transport;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A node with a secret, between kernels with lower and higher addresses. */
class TrustedKernelTest {
    private static final String NET = "127.19." + ProcessHandle.current().pid() % 256 + ".";

    @RegisterExtension
    final Rig rig = new Rig();

    private RdsNode node;
    private RdsSocket socket;

    @BeforeEach
    void open() throws IOException {
        node = rig.open(tcp(NET + 10)
                .clusterSecret(SecretContract.SECRET)
                .trustKernel(NET + "0/30")
                .trustKernel(NET + 20));
        socket = bind(node, 4000);
    }

    @Test
    void aTrustedKernelIsHeardAndKeepsItsLinkThroughARotation() throws Exception {
        FrameStream kernel = ScriptedDialer.dial(rig, NET + 2, node);
        kernel.write(Frame.map(), datagram(1));
        assertThat(socket.receive().text()).isEqualTo("1");

        node.rotateClusterSecret(SecretContract.OTHER);

        kernel.write(datagram(2));
        assertThat(socket.receive().text()).isEqualTo("2");
        assertThat(node.peers()).singleElement().matches(PeerStatus::isKernel);
        assertThat(node.statistics().get(Counter.DISCONNECTS)).isZero();
    }

    @Test
    void anotherKernelGetsNothingAndOneLine() throws Exception {
        try (ErrorOutput log = new ErrorOutput()) {
            for (int i = 0; i < 3; i++) {
                FrameStream kernel = ScriptedDialer.dial(rig, NET + 4, node);
                kernel.write(Frame.map(), datagram(1));
                assertThatThrownBy(kernel::read).isInstanceOf(IOException.class);
            }
            assertThat(log.text()).containsOnlyOnce(NET + "4: it speaks as a kernel");
        }
        assertThat(SecretContract.failures(node)).isEqualTo(3);
        assertThat(node.peers()).isEmpty();
        SecretContract.assertGaveNothing(node);
    }

    @Test
    void aTrustedKernelThatIsDialledGetsItsDatagram() throws Exception {
        ServerSocket listener = rig.own(FrameStream.listen(NET + 20, Transport.KERNEL_PORT));
        socket.send(text("for the kernel"), RdsAddress.parse(NET + "20:4001"));
        FrameStream kernel = rig.own(FrameStream.accept(listener));
        kernel.write(Frame.map());
        Await.until("the datagram comes", () -> kernel.read().text().equals("for the kernel"));
    }

    @Test
    void onlyATrustedKernelIsConnectedBackTo() throws Exception {
        ServerSocket trusted = rig.own(FrameStream.listen(NET + 20, Transport.KERNEL_PORT));
        ServerSocket other = rig.own(FrameStream.listen(NET + 21, Transport.KERNEL_PORT));
        ScriptedDialer.dial(rig, NET + 21, node).close();
        Await.until("it has ended", () -> node.statistics().get(Counter.FAILED_ATTEMPTS) > 0);
        ScriptedDialer.dial(rig, NET + 20, node).close();

        rig.own(FrameStream.accept(trusted)).write(Frame.map(), datagram(1));

        assertThat(socket.receive().text()).isEqualTo("1");
        other.setSoTimeout(1);
        assertThatThrownBy(other::accept).isInstanceOf(SocketTimeoutException.class);
    }

    private static Frame datagram(int sequence) {
        return Frame.of(sequence, 4001, 4000, 0, new byte[] {(byte) ('0' + sequence)});
    }
}
