package io.rds4j.core.socket;

import static io.rds4j.core.testing.Await.TIMEOUT;
import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.ControlMessage.RdmaDest;
import io.rds4j.ControlMessage.Receipt;
import io.rds4j.ControlMessage.ReceiptRequest;
import io.rds4j.Delivery;
import io.rds4j.Errno;
import io.rds4j.IncomingMessage;
import io.rds4j.NotConnectedException;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Rig;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** How a message gathers its controls, and when it starts afresh. */
class OutgoingMessageTest {
    @RegisterExtension
    final Rig rig = new Rig();

    private RdsSocket sender;
    private RdsSocket receiver;
    private RdmaDest offer;
    private OutgoingMessage message;

    @BeforeEach
    void open() throws Exception {
        sender = bind(rig.open(tcp()));
        receiver = bind(rig.open(tcp()));
        offer = new RdmaDest(Rdma.open(sender, ByteBuffer.allocateDirect(8)).cookie());
        message = new OutgoingMessage().to(receiver.localAddress());
    }

    @Test
    void controlsAddUpUntilASendAndStayUntilTheNextWith() throws Exception {
        sender.sendmsg(message.with(offer).with().with(new ReceiptRequest(1)));
        assertArrives(true, 1);
        sender.sendmsg(message);
        assertArrives(true, 1);
        sender.sendmsg(message.with(new ReceiptRequest(2)));
        assertArrives(false, 2);
        sender.sendmsg(message.with(new ReceiptRequest(3)).with(offer));
        assertArrives(true, 3);
        assertThat(message.with().controls()).isEmpty();
    }

    @Test
    void aSendThatFoundNoRoomCanBeRetriedAsItIsOrWithNewControls() throws Exception {
        receiver = bind(rig.build(tcp())); // Never started, so what is sent to it stays pending.
        sender.setSendLimit(1);
        sender.send(new byte[1], receiver.localAddress());
        message.to(receiver.localAddress()).timeout(Duration.ZERO);

        assertThat(sender.sendmsg(message.with(offer).with(new ReceiptRequest(1))))
                .isEqualTo(SendStatus.FULL);
        assertThat(message.controls()).containsExactly(offer, new ReceiptRequest(1));
        assertThat(sender.sendmsg(message.with(new ReceiptRequest(2)))).isEqualTo(SendStatus.FULL);
        assertThat(message.controls()).containsExactly(new ReceiptRequest(2));
        sender.cancelSentTo(receiver.localAddress());
    }

    @Test
    void conflictingControlsAreRefusedAndASendThatThrewStartsAfreshToo() throws Exception {
        message.with(new ReceiptRequest(1)).with(new ReceiptRequest(2));
        Rdma.assertRefusedWith(Errno.EINVAL, "only one receipt", () -> sender.sendmsg(message));
        assertThatThrownBy(() -> sender.sendmsg(message.to(null).with(offer, new ReceiptRequest(3))))
                .isInstanceOf(NotConnectedException.class);

        sender.sendmsg(message.to(receiver.localAddress()).with(new ReceiptRequest(4)));
        assertArrives(false, 4);
    }

    private void assertArrives(boolean withCookie, long token) throws Exception {
        assertThat(receiver.receive().cookie().orElse(null)).isEqualTo(withCookie ? offer.cookie() : null);
        IncomingMessage notification = new IncomingMessage().timeout(TIMEOUT);
        sender.recvmsg(notification);
        assertThat(notification.controls()).containsExactly(new Receipt(token, Delivery.DELIVERED));
    }
}
