package io.rds4j.ib.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.ErrorOutput;
import io.rds4j.core.transport.Transport;
import io.rds4j.ib.transport.FakeVerbs.Step;
import io.rds4j.ib.transport.handshake.PrivateData;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Each call that makes a link fails in turn, with each kind of failure. The fixture checks that nothing is left. */
class FailedStepTest extends TransportFixture {
    private static final String CAUSE = "the test's own failure";

    static Stream<Arguments> accepting() {
        return failures(Step.ARM, Step.ACCEPT);
    }

    static Stream<Arguments> dialling() {
        return failures(Step.CONNECT);
    }

    private static Stream<Arguments> failures(Step... own) {
        List<Step> twice = List.of(Step.PREPARE_RECEIVES, Step.POST_RECEIVES);
        List<Step> steps = new ArrayList<>(List.of(Step.COMPLETION_QUEUE, Step.QUEUE_PAIR, Step.RNR_DELAY));
        steps.addAll(twice);
        steps.addAll(List.of(own));
        return Stream.of(new IOException(CAUSE), new IllegalStateException(CAUSE), new OutOfMemoryError(CAUSE))
                .flatMap(failure -> Stream.concat(
                        steps.stream().map(step -> Arguments.of(step, 1, failure)),
                        twice.stream().map(step -> Arguments.of(step, 2, failure))));
    }

    @ParameterizedTest
    @MethodSource("accepting")
    void aFailedAcceptIsReportedAndLeavesNothingAndTheNextWorks(Step step, int nth, Throwable failure) {
        int objects = verbs.openObjects();
        verbs.failAt(step, nth, failure);

        try (ErrorOutput log = new ErrorOutput()) {
            accept();
            if (accepted.isEmpty()) {
                assertThat(log.text()).contains(CAUSE);
            } else {
                assertThat(accepted.get(0).cause).hasMessageContaining(CAUSE);
                accepted.remove(0).link.close(false);
            }
        }

        assertNothingLeft(objects);
        accept();
        assertThat(accepted.get(0).calls).containsExactly("connected");
    }

    @ParameterizedTest
    @MethodSource("dialling")
    void aFailedDialIsReportedAndLeavesNothingAndTheNextWorks(Step step, int nth, Throwable failure)
            throws IOException {
        int objects = verbs.openObjects();
        verbs.failAt(step, nth, failure);

        Peer peer = dial();
        peer.wire().raise(handler -> handler.onEstablished(PrivateData.request(REMOTE, LOCAL, 0)));
        settle();

        assertThat(peer.core().cause).hasMessageContaining(CAUSE);
        peer.core().link.close(false);
        assertNothingLeft(objects);
        connect();
    }

    private void accept() {
        FakeEndpoint wire =
                verbs.request(REMOTE, Transport.KERNEL_RDMA_IPV4_PORT, PrivateData.request(REMOTE, LOCAL, 0));
        settle();
        wire.raise(handler -> handler.onEstablished(new byte[0]));
        settle();
    }

    private void assertNothingLeft(int objects) {
        settle();
        assertThat(verbs.openObjects()).isEqualTo(objects);
        assertThat(transport.blocksInUse()).isZero();
    }
}
