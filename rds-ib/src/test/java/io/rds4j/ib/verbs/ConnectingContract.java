package io.rds4j.ib.verbs;

import static io.rds4j.ib.verbs.CompletionStatus.FLUSHED;
import static io.rds4j.ib.verbs.SendList.SIGNALLED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.AddressInUseException;
import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Making, refusing and ending connections. */
interface ConnectingContract {
    // The private data that each message of the connection manager holds.
    int REQUEST_BYTES = 56;
    int ACCEPT_BYTES = 196;
    int REJECT_BYTES = 148;

    @Test
    default void privateDataCrossesBothWays(Pair pair) throws IOException {
        pair.near.dial(pair.far, pair.far.listen(0).port(), random(REQUEST_BYTES));
        pair.far.awaitRequest();
        assertThat(pair.far.privateData).isEqualTo(random(REQUEST_BYTES));
        assertThat(pair.far.endpoint.remoteAddress()).isEqualTo(pair.near.device.address());
        assertThat(pair.near.endpoint.remoteAddress()).isEqualTo(pair.far.device.address());
        assertThat(pair.near.established).isFalse();

        pair.far.endpoint.accept(random(ACCEPT_BYTES), pair.far);
        pair.near.awaitEstablished();
        pair.far.awaitEstablished();
        assertThat(pair.near.privateData).isEqualTo(random(ACCEPT_BYTES));
        Pair.assertCarries(pair.far, pair.near);
    }

    @Test
    default void shortPrivateDataIsPaddedWithZerosAtMost(Pair pair) throws IOException {
        pair.near.dial(pair.far, pair.far.listen(0).port(), random(3));
        pair.far.awaitRequest();
        assertThat(Arrays.copyOf(pair.far.privateData, REQUEST_BYTES))
                .isEqualTo(Arrays.copyOf(random(3), REQUEST_BYTES));
    }

    @Test
    default void aRejectCarriesItsReasonAndPrivateData(Pair pair) throws IOException {
        pair.near.dial(pair.far, pair.far.listen(0).port(), new byte[0]);
        pair.pump.until("a request arrives", () -> pair.far.endpoint != null);
        pair.far.endpoint.reject(random(REJECT_BYTES));
        pair.far.endpoint.close();
        assertThat(pair.near.awaitFailure()).isInstanceOfSatisfying(RejectedException.class, rejection -> {
            assertThat(rejection.reason()).isEqualTo(RejectedException.BY_APPLICATION);
            assertThat(rejection.privateData()).isEqualTo(random(REJECT_BYTES));
        });
        assertThat(pair.near.established).isFalse();
    }

    @Test
    default void closingARequestUnansweredRejectsIt(Pair pair) throws IOException {
        pair.near.dial(pair.far, pair.far.listen(0).port(), new byte[0]);
        pair.far.awaitRequest();
        pair.far.endpoint.close();
        assertThat(pair.near.awaitFailure()).isInstanceOf(RejectedException.class);
    }

    @Test
    default void aPortWithNoListenerRejects(Pair pair) throws IOException {
        CmService.Listener listener = pair.far.listen(0);
        listener.close();
        pair.near.dial(pair.far, listener.port(), new byte[0]);
        assertThat(pair.near.awaitFailure())
                .isInstanceOfSatisfying(
                        RejectedException.class,
                        rejection -> assertThat(rejection.reason()).isEqualTo(RejectedException.NO_SUCH_SERVICE));
    }

    @Test
    default void aPortIsInUseForEveryContextUntilItIsClosed(Pair pair) throws IOException {
        CmService.Listener first = pair.far.context.connectionManager().bind(0);
        assertThat(first.port()).isBetween(1, 65_535);
        CmService other = pair.far.sibling(false).context.connectionManager();
        assertThatThrownBy(() -> other.bind(first.port())).isInstanceOf(AddressInUseException.class);
        first.close();
        assertThat(other.bind(first.port()).port()).isEqualTo(first.port());
    }

    @Test
    default void aSendThatFollowsTheHandshakeAtOnceIsReceived(Pair pair) throws IOException {
        Memory source = pair.near.memory(8);
        Memory sink = pair.far.memory(8);
        pair.near.dial(pair.far, pair.far.listen(0).port(), new byte[0]);
        pair.far.awaitRequest();
        pair.far.receive(1, sink, 0, 8);
        pair.far.endpoint.accept(new byte[0], pair.far);
        pair.near.awaitEstablished();
        pair.near.perform(list -> list.addSend(2, source.region, 0, 8, SIGNALLED));
        pair.far.expect(1);
        sink.assertHolds(0, source.bytes);
    }

    @Test
    default void theListenerHearsADisconnect(Pair pair) throws IOException {
        pair.connect();
        assertDisconnects(pair, pair.near, pair.far);
    }

    @Test
    default void theDiallerHearsADisconnect(Pair pair) throws IOException {
        pair.connect();
        assertDisconnects(pair, pair.far, pair.near);
    }

    private static void assertDisconnects(Pair pair, Side leaver, Side other) throws IOException {
        Memory source = leaver.memory(8);
        Memory sink = other.memory(24);
        for (int i = 0; i < 3; i++) {
            other.receive(i, sink, 8 * i, 8);
        }
        leaver.perform(list -> list.addSend(9, source.region, 0, 8, SIGNALLED));
        leaver.endpoint.close();
        pair.pump.until("the peer hears", () -> other.disconnected);

        other.expect(0);
        other.expect(1, FLUSHED);
        other.expect(2, FLUSHED);
        sink.assertHolds(0, source.bytes);
        assertThat(other.failure).isNull();
        assertThat(leaver.disconnected).isFalse();
        assertThatThrownBy(() -> leaver.post(list -> list.addSend(9, source.region, 0, 8, 0)))
                .isInstanceOf(IOException.class);
    }

    private static byte[] random(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }
}
