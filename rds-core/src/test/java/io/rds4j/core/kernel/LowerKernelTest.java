package io.rds4j.core.kernel;

import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.FrameStream;
import io.rds4j.core.testing.Rig;
import java.io.EOFException;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** The kernel has the lower address, so only streams that it opens carry data. */
class LowerKernelTest extends KernelPeerContract {
    @Override
    boolean isKernelLower() {
        return true;
    }

    @Override
    FrameStream open() throws IOException {
        return kernel.dial();
    }

    @Override
    FrameStream reopen() throws IOException {
        return kernel.dial();
    }

    @Test
    void ourDialIsResetAndTheDataGoesOnTheKernelsConnectBack() throws Exception {
        var receipt = socket.sendWithReceipt(text("first"), to);
        kernel.accept().reset();

        kernel.adopt(kernel.dial());

        Frame data = kernel.acknowledge(1).get(0);
        assertThat(data.text()).isEqualTo("first");
        assertThat(data.flags() & Frame.RETRANSMITTED).isZero();
        assertThat(Await.result(receipt)).isEqualTo(Delivery.REACHED_NODE);
        assertThat(node.peers()).hasSize(1);
    }

    @Test
    void aStreamThatComesBeforeTheNodeStartsIsKept() throws Exception {
        node.close();
        node = rig.build(Rig.tcp(node.address().host()));
        socket = Rig.bind(node, PORT);
        kernel.adopt(kernel.dial());
        kernel.send(MockKernel.PORT, PORT, "early");

        node.start();

        assertThat(socket.receive().text()).isEqualTo("early");
    }

    /** Sent again on another path, a datagram would meet that path's count and arrive twice. */
    @Test
    void aLiveStreamSettlesWhatItCarriedBeforeAnotherPathTakesOver() throws Exception {
        connect();
        var receipt = socket.sendWithReceipt(text("in flight"), to);
        Frame ping = kernel.nextPing();
        FrameStream spare = rig.own(kernel.dial());
        spare.write(Frame.map(), Frame.of(1, MockKernel.PORT, PORT, 0, new byte[3]));

        kernel.pong(ping);
        assertThat(Await.result(receipt)).isEqualTo(Delivery.REACHED_NODE);
        letGo();
        socket.send(text("later"), to);
        kernel.adopt(spare);

        assertThat(socket.receive().bytes()).hasSize(3);
        assertThat(kernel.nextData().text()).isEqualTo("later");
        assertThat(node.statistics().get(Counter.RETRANSMISSIONS)).isZero();
    }

    @Test
    void aSparePathsPongsLetNoDuplicateInOnTheFirstPath() throws Exception {
        connect();
        sync();
        Frame last = kernel.message(MockKernel.PORT, PORT, "once");
        kernel.stream().write(last);
        assertThat(socket.receive().text()).isEqualTo("once");
        FrameStream spare = rig.own(kernel.dial());
        spare.write(Frame.map(), Frame.of(1, 0, PORT, 0, new byte[0]));
        letGo();
        assertThat(socket.receive().source().port()).isZero();
        spare.close();

        kernel.adopt(kernel.dial());
        kernel.stream().write(Frame.of(last.sequence(), MockKernel.PORT, PORT, Frame.RETRANSMITTED, last.payload()));

        sync();
        assertThat(node.statistics().get(Counter.DUPLICATES)).isOne();
    }

    /** Answers pings until the node ends its half of the stream, and then ends the rest. */
    private void letGo() throws IOException {
        assertThatThrownBy(() -> {
                    while (true) {
                        kernel.pong(kernel.nextPing());
                    }
                })
                .isInstanceOf(EOFException.class);
        kernel.stream().close();
    }

    @Test
    void anOldStreamIsReadToItsEndBeforeItsSuccessor() throws Exception {
        connect();
        int number = 0;
        for (int round = 0; round < 30; round++) {
            Frame[] frames = new Frame[50];
            for (int i = 0; i < frames.length; i++) {
                frames[i] = kernel.message(MockKernel.PORT, PORT, "number " + number++);
            }
            FrameStream old = rig.own(kernel.stream());
            old.write(frames);
            old.shutdownOutput();
            kernel.adopt(kernel.dial());
        }
        for (int i = 0; i < number; i++) {
            assertThat(socket.receive().text()).isEqualTo("number " + i);
        }
    }
}
