package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ControlMessage;
import io.rds4j.Delivery;
import io.rds4j.IncomingMessage;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.ErrorOutput;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A close accounts, once, for each loss that the program has not heard of. */
class CloseReportTest {
    @RegisterExtension
    final Rig rig = new Rig();

    private ErrorOutput log;
    private RdsNode node;
    private RdsSocket socket;
    private RdsAddress unbound;

    @BeforeEach
    void open() throws Exception {
        log = rig.own(new ErrorOutput());
        node = rig.open(tcp());
        socket = bind(node);
        unbound = rig.open(tcp()).address().port(4000);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void earlierFailuresAreCounted(boolean closesNode) throws Exception {
        fail(3);
        socket.send(new byte[1], node.address().port(1234));

        assertThat(closesNode ? node.close(Duration.ZERO) : socket.close(Duration.ZERO))
                .isEqualTo(4);
        assertThat(node.close(Duration.ZERO)).isZero();
        assertThat(log.text()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPlainCloseLogsEarlierFailuresAndUnreadDatagrams(boolean closesNode) throws Exception {
        fail(3);
        Traffic.send(socket, socket.localAddress(), 0, 5);
        socket.receive();
        socket.send(new byte[0], node.address().port(0)); // Its pong is no loss.

        if (!closesNode) {
            socket.close();
        }
        node.close();

        assertThat(log.text()).containsOnlyOnce("gave up 3 datagrams").containsOnlyOnce("discarded 4 datagrams");
    }

    @Test
    void whatADrainAReceiptOrACancelReportedIsNotCountedAgain() throws Exception {
        fail(3);
        assertThat(socket.drain(Duration.ZERO).failed()).isEqualTo(3);
        assertThat(Traffic.outcome(socket, "told", unbound)).isEqualTo(Delivery.NO_SUCH_PORT);
        sendWithQueuedReceipt();
        assertThat(socket.recvmsg(new IncomingMessage())).isTrue();
        RdsAddress dead = rig.build(tcp()).address().port(4000);
        socket.send(new byte[1], dead);
        assertThat(socket.cancelSentTo(dead)).isOne();
        fail(2);

        assertThat(socket.close(Duration.ZERO)).isEqualTo(2);
    }

    @Test
    void aReceiptThatWasNeverTakenHasToldNobody() throws Exception {
        sendWithQueuedReceipt();
        socket.drain(Await.TIMEOUT);
        sendWithQueuedReceipt();
        Await.until("it has failed", () -> socket.sendSummary().pending() == 0);

        assertThat(socket.close(Duration.ZERO)).isOne();
    }

    private void sendWithQueuedReceipt() throws Exception {
        socket.sendmsg(
                new OutgoingMessage(ByteBuffer.allocate(1)).to(unbound).with(new ControlMessage.ReceiptRequest(1)));
    }

    private void fail(int count) throws Exception {
        Traffic.send(socket, unbound, 0, count);
        Await.until("they have failed", () -> socket.sendSummary().pending() == 0);
    }
}
