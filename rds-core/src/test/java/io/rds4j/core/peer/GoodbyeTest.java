package io.rds4j.core.peer;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.Task;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class GoodbyeTest {
    /** A reader can take a datagram, and close its node, before the read that brought it has published its ack. */
    @Test
    void aGoodbyeWaitsForTheReadInProgressAndCarriesItsAck() throws Exception {
        VirtualNode node = new VirtualNode(Duration.ofMinutes(10));
        node.manager.start();
        ScriptedLink link = ScriptedClient.named(node, "client").join();
        link.movable = true;
        node.pass(Duration.ofSeconds(1));
        assertThat(link.lock).isNotSameAs(node.manager.context.control().lock());
        link.take();

        Task closing;
        link.lock.lock();
        try {
            link.handler.onFrame(
                    ByteBuffer.wrap(Frame.of(1, 2, 3, 0, new byte[1]).bytes()), 0);
            closing = new Task(node.manager::sayGoodbye);
            closing.awaitBlocked();
            link.handler.onFramesEnd();
        } finally {
            link.lock.unlock();
        }
        closing.join();

        assertThat(link.take())
                .filteredOn(frame -> frame.ack() != 0)
                .extracting(Frame::ack)
                .containsOnly(1L);
    }
}
