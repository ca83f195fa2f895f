package io.rds4j.core.socket;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsNode;
import io.rds4j.RdsSelector.Interest;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ReadyCallbackTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void aCallbackRunsIfTheNodeClosesWhileAnotherThreadIsClosingTheSocket() throws Exception {
        RdsNode node = rig.open(Rig.tcp());
        CoreSocket socket = (CoreSocket) Rig.bind(node);
        CompletableFuture<Boolean> sawOpen = new CompletableFuture<>();
        socket.onReady(Interest.READ, () -> sawOpen.complete(socket.isOpen()));

        socket.beginClosing(); // The other thread gets no further.
        node.close();

        assertThat(Await.result(sawOpen)).isFalse();
    }
}
