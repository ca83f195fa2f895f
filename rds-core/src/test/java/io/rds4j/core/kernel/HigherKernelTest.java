package io.rds4j.core.kernel;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Delivery;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.FrameStream;
import io.rds4j.core.testing.Task;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketException;
import org.junit.jupiter.api.Test;

/** The kernel has the higher address, so it can only ask us to connect back, and the node must open every stream. */
class HigherKernelTest extends KernelPeerContract {
    @Override
    boolean isKernelLower() {
        return false;
    }

    @Override
    FrameStream open() throws IOException {
        kernel.dial().close();
        return kernel.accept();
    }

    @Override
    FrameStream reopen() throws IOException {
        return kernel.accept();
    }

    @Test
    void aConnectBackRequestIsAnsweredUntilAStreamIsKept() throws Exception {
        open().reset();
        kernel.accept().reset();

        kernel.adopt(kernel.accept());

        sync();
    }

    @Test
    void nothingNumberedIsSentBeforeTheKernelsFirstFrame() throws Exception {
        var receipt = socket.sendWithReceipt(text("first"), to);
        try (FrameStream refused = kernel.accept()) {
            Frame hello = refused.read();
            assertThat(hello.flags()).isEqualTo(Frame.UNSEQUENCED);
            assertThat(hello.isMap()).isFalse();
            refused.shutdownOutput();
            assertThatThrownBy(refused::read).isInstanceOfAny(EOFException.class, SocketException.class);
        }

        kernel.adopt(kernel.accept());

        Frame data = kernel.acknowledge(1).get(0);
        assertThat(data.text()).isEqualTo("first");
        assertThat(data.flags() & Frame.RETRANSMITTED).isZero();
        assertThat(Await.result(receipt)).isEqualTo(Delivery.REACHED_NODE);
    }

    @Test
    void aPingThatTheKernelIgnoresIsRepeated() throws Exception {
        var receipt = socket.sendWithReceipt(text("once"), to);
        kernel.adopt(kernel.accept());
        kernel.nextPing();

        kernel.pong(kernel.nextPing());

        assertThat(Await.result(receipt)).isEqualTo(Delivery.REACHED_NODE);
    }

    @Test
    void aRestartedNodeNumbersAboveItsPredecessor() throws Exception {
        socket.send(text("before"), to);
        kernel.adopt(kernel.accept());
        long before = kernel.acknowledge(1).get(0).sequence();
        Task closing = rig.start(node::close);
        kernel.stream().awaitEnd();
        kernel.stream().close();
        closing.join();

        bind(rig.open(tcp(node.address().toString()))).send(text("after"), to);
        kernel.adopt(kernel.accept());

        assertThat(kernel.acknowledge(1).get(0).sequence()).isGreaterThan(before);
    }
}
