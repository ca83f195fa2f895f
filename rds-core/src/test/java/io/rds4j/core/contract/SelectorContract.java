package io.rds4j.core.contract;

import static io.rds4j.core.testing.Await.BRIEFLY;
import static io.rds4j.core.testing.Await.TIMEOUT;
import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.ControlMessage.ReceiptRequest;
import io.rds4j.IncomingMessage;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSelector.Interest;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** One thread waits on many sockets. */
interface SelectorContract {
    @Test
    default void aSelectorReportsOnlyReadySocketsForAsLongAsTheyAreReady(Ends ends) throws Exception {
        RdsSelector selector = ends.far.openSelector();
        for (int port = 5000; port < 5100; port++) {
            selector.register(ends.far.bind(port), Interest.READ);
        }
        ends.deliver("queued before the watch began", "second");
        assertThat(select(selector, BRIEFLY)).isEmpty();
        selector.register(ends.receiver, Interest.READ);

        for (int unread = 2; unread > 0; unread--) {
            assertThat(select(selector, Duration.ZERO)).isEqualTo(Map.of(ends.receiver, Set.of(Interest.READ)));
            assertThat(select(selector, TIMEOUT)).containsOnlyKeys(ends.receiver);
            ends.receiver.receive();
        }
        assertThat(select(selector, Duration.ZERO)).isEmpty();
    }

    @Test
    default void oneThreadServesManySockets(Ends ends) throws Exception {
        int sockets = 20;
        int each = ends.volume(200);
        RdsSelector selector = ends.far.openSelector();
        Map<RdsSocket, Integer> next = new HashMap<>();
        for (int port = 5000; port < 5000 + sockets; port++) {
            RdsSocket socket = bind(ends.far, port);
            selector.register(socket, Interest.READ);
            next.put(socket, 0);
        }
        Task serving = ends.rig.blocked(() -> {
            for (int left = sockets * each; left > 0; ) {
                int handled = selector.select(TIMEOUT, (socket, ready) -> {
                    int index = next.merge(socket, 1, Integer::sum) - 1;
                    Traffic.check(
                            socket.receive().bytes(), socket.localAddress().port(), index);
                });
                assertThat(handled).isPositive();
                left -= handled;
            }
        });
        for (int i = 0; i < each; i++) {
            for (int port = 5000; port < 5000 + sockets; port++) {
                ends.sender.send(Traffic.numbered(port, i), ends.far.address().port(port));
            }
        }
        serving.join();
        assertThat(next.values()).containsOnly(each);
    }

    @Test
    default void aNotificationMakesASocketReadable(Ends ends) throws Exception {
        RdsSelector selector = ends.near.openSelector();
        selector.register(ends.sender, Interest.READ);
        ends.sender.sendmsg(new OutgoingMessage(text("x")).to(ends.to).with(new ReceiptRequest(1)));

        assertThat(select(selector, TIMEOUT)).containsOnlyKeys(ends.sender);
        ends.sender.recvmsg(new IncomingMessage());
        assertThat(select(selector, Duration.ZERO)).isEmpty();
    }

    @Test
    default void aSocketIsWritableExceptFromARefusalUntilRoomComesFree(Ends ends) throws Exception {
        RdsSelector selector = ends.near.openSelector();
        selector.register(ends.sender, Interest.READ, Interest.WRITE);
        assertThat(select(selector, Duration.ZERO)).isEqualTo(Map.of(ends.sender, Set.of(Interest.WRITE)));

        ends.congest();
        assertThat(ends.sender.trySend(text("x"), ends.to)).isEqualTo(SendStatus.CONGESTED);
        assertThat(select(selector, Duration.ZERO)).isEmpty();

        Task waiting = ends.rig.blocked(
                () -> assertThat(select(selector, TIMEOUT)).isEqualTo(Map.of(ends.sender, Set.of(Interest.WRITE))));
        ends.relieve();
        waiting.join();
    }

    @Test
    default void aWatchCanBeReplacedOrEnded(Ends ends) throws Exception {
        RdsSelector selector = ends.far.openSelector();
        ends.deliver("x");

        selector.register(ends.receiver, Interest.READ, Interest.WRITE);
        assertThat(select(selector, Duration.ZERO).get(ends.receiver)).containsOnly(Interest.READ, Interest.WRITE);
        selector.register(ends.receiver, Interest.WRITE);
        assertThat(select(selector, Duration.ZERO).get(ends.receiver)).containsOnly(Interest.WRITE);

        assertThat(selector.select(Duration.ZERO, (socket, ready) -> selector.unregister(socket)))
                .isEqualTo(1);
        selector.unregister(ends.receiver);
        assertThat(select(selector, Duration.ZERO)).isEmpty();

        Task waiting =
                ends.rig.blocked(() -> assertThat(select(selector, TIMEOUT)).containsOnlyKeys(ends.receiver));
        selector.register(ends.receiver, Interest.READ);
        waiting.join();

        ends.receiver.close();
        assertThat(select(selector, Duration.ZERO)).isEmpty();
        assertThatThrownBy(() -> selector.register(ends.receiver, Interest.READ))
                .isInstanceOf(RdsClosedException.class);
    }

    @Test
    default void aHandlerThatThrowsLosesNoReadiness(Ends ends) throws Exception {
        RdsSelector selector = ends.far.openSelector();
        RdsSocket other = bind(ends.far);
        selector.register(ends.receiver, Interest.READ);
        selector.register(other, Interest.READ);
        ends.sender.send(text("x"), other.localAddress());
        ends.deliver("y");
        IOException failure = new IOException("from the handler");

        assertThatThrownBy(() -> selector.select(TIMEOUT, (socket, ready) -> {
                    throw failure;
                }))
                .isSameAs(failure);
        assertThatThrownBy(() -> selector.select(TIMEOUT, (socket, ready) -> ready.clear()))
                .isInstanceOf(UnsupportedOperationException.class);

        assertThat(select(selector, Duration.ZERO)).containsOnlyKeys(ends.receiver, other);
    }

    @Test
    default void aSelectEndsOnWakeupInterruptOrClose(Ends ends) throws Exception {
        RdsSelector selector = ends.far.openSelector();
        selector.register(ends.receiver, Interest.READ);
        Task.Work waitForEver = () ->
                assertThat(select(selector, ChronoUnit.FOREVER.getDuration())).isEmpty();

        selector.wakeup();
        ends.rig.start(waitForEver).join();

        Task woken = ends.rig.blocked(waitForEver);
        assertThatThrownBy(() -> select(selector, Duration.ZERO)).isInstanceOf(IllegalStateException.class);
        selector.wakeup();
        woken.join();

        WaitingContract.assertInterruptible(ends, waitForEver);

        Task closed = ends.rig.blocked(waitForEver);
        selector.close();
        selector.close();
        assertThatThrownBy(closed::join).isInstanceOf(RdsClosedException.class);
        assertThatThrownBy(() -> selector.register(ends.receiver, Interest.READ))
                .isInstanceOf(RdsClosedException.class);
        ends.assertUnharmed();
    }

    @Test
    default void aSelectorRefusesAnotherNodesSocket(Ends ends) throws Exception {
        RdsSelector selector = ends.rig.build(ends.newNode()).openSelector();

        assertThatThrownBy(() -> selector.register(ends.sender, Interest.READ))
                .isInstanceOf(IllegalArgumentException.class);
    }

    private static Map<RdsSocket, Set<Interest>> select(RdsSelector selector, Duration timeout) throws IOException {
        Map<RdsSocket, Set<Interest>> found = new HashMap<>();
        int handled = selector.select(timeout, (socket, ready) -> found.put(socket, Set.copyOf(ready)));
        assertThat(found).hasSize(handled);
        return found;
    }
}
