package io.rds4j.core.node;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Delivery;
import io.rds4j.PeerEvent;
import io.rds4j.RdsNode;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Users' code that blocks on an event thread holds up only itself. */
class BlockedCallbackTest {
    @RegisterExtension
    final Rig rig = new Rig();

    private final CompletableFuture<Void> blocked = new CompletableFuture<>();
    private final CompletableFuture<Void> release = new CompletableFuture<>();

    @AfterEach
    void release() {
        release.complete(null);
    }

    @Test
    void aBlockedListenerHoldsUpNoReceiptOrListenerAndThenHearsItsEventsInOrder() throws Exception {
        RdsNode node = rig.open(tcp());
        RdsNode peer = rig.open(tcp());
        List<PeerEvent.Kind> slow = new CopyOnWriteArrayList<>();
        List<PeerEvent.Kind> quick = new CopyOnWriteArrayList<>();
        node.addPeerListener(event -> {
            slow.add(event.kind());
            block();
        });
        node.addPeerListener(event -> quick.add(event.kind()));

        assertReceiptComes(bind(node), bind(peer));
        peer.close();

        Await.until("the other has heard both", () -> quick.size() == 2);
        Await.result(blocked);
        assertThat(slow).containsExactly(PeerEvent.Kind.UP);
        release();
        Await.until("it has caught up", () -> slow.equals(quick));
    }

    @Test
    void aBlockedReadyCallbackHoldsUpNoReceipt() throws Exception {
        RdsSocket socket = bind(rig.open(tcp()));
        socket.onReady(RdsSelector.Interest.WRITE, this::block);
        Await.result(blocked);

        assertReceiptComes(socket, bind(rig.open(tcp())));
    }

    @Test
    void aBlockedActionOfOneReceiptHoldsUpNoOther() throws Exception {
        RdsNode node = rig.build(tcp());
        RdsSocket socket = bind(node);
        RdsSocket receiver = bind(rig.open(tcp()));
        CompletableFuture<Void> action = socket.sendWithReceipt(ByteBuffer.allocate(1), receiver.localAddress())
                .thenRun(this::block);
        node.start();
        Await.result(blocked);

        assertReceiptComes(socket, receiver);
        assertThat(action).isNotDone();
    }

    @Test
    void aCloseFromACallbackCompletesEveryFuture() throws Exception {
        RdsNode node = rig.build(tcp());
        RdsSocket socket = bind(node);
        CompletableFuture<Delivery> receipt = socket.sendWithReceipt(
                ByteBuffer.allocate(1), bind(rig.open(tcp())).localAddress());
        CompletableFuture<Boolean> doneAtClose = new CompletableFuture<>();

        bind(node).onReady(RdsSelector.Interest.WRITE, () -> {
            node.close(Duration.ZERO);
            doneAtClose.complete(receipt.isDone());
            block();
        });

        assertThat(Await.result(doneAtClose)).isTrue();
    }

    private void block() {
        blocked.complete(null);
        release.join();
    }

    private static void assertReceiptComes(RdsSocket from, RdsSocket to) throws Exception {
        assertThat(Await.result(from.sendWithReceipt(ByteBuffer.allocate(1), to.localAddress())))
                .isEqualTo(Delivery.DELIVERED);
    }
}
