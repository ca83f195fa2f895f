package io.rds4j.ib.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.TransportKind;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.node.SystemPlatform;
import io.rds4j.ib.adapter.AdapterRegistry;
import io.rds4j.ib.adapter.FakeProvider;
import io.rds4j.ib.transport.handshake.PrivateData;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.RejectedException;
import io.rds4j.spi.Builders;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A whole node dials through the fake device, on a clock that the test moves. */
class DeadlineTest {
    private static final Duration DEADLINE = Duration.ofSeconds(5);
    private static final String SILENCE = "no answer within 5 s";

    private final FakeVerbs verbs = new FakeVerbs();
    private final FakeProvider provider = new FakeProvider("answering", "fake0");
    private AdapterRegistry.Registration registration;
    private CoreNode node;
    private long now;

    @BeforeEach
    void open() throws IOException {
        provider.contexts = () -> verbs;
        registration = AdapterRegistry.standard().register("answering", provider);
        RdsNode.Builder builder = RdsNode.builder()
                .address("10.0.0.1")
                .transport(TransportKind.IB)
                .adapter("answering");
        node = CoreNode.create(Builders.read(builder), new SystemPlatform() {
            @Override
            public long nanoTime() {
                return now;
            }

            @Override
            public boolean hasThreads() {
                return false;
            }
        });
        node.start();
        node.bind(4000).send(new byte[1], RdsAddress.parse("10.0.0.2@7000:4000"));
    }

    @AfterEach
    void close() {
        node.kill();
        registration.close();
        assertThat(verbs.abandoned).as("objects left open").isEmpty();
    }

    @Test
    void eachAnswerOfTheDeviceEndsItsAttemptAtOnceWithTheReason() {
        for (IOException error : List.of(
                new IOException("there is no RDMA route to the peer"),
                new RejectedException(RejectedException.NO_SUCH_SERVICE, new byte[0]),
                new RejectedException(RejectedException.BY_APPLICATION, new byte[0]),
                new RejectedException(10, new byte[0]))) {
            assertEndsAfter(Duration.ZERO, error.getMessage(), handler -> handler.onFailed(error));
        }
        assertEndsAfter(Duration.ZERO, "the peer closed the connection", CmEndpoint.Handler::onDisconnected);
        assertEndsAfter(Duration.ZERO, "0.0 is not supported", handler -> handler.onEstablished(new byte[0]));
    }

    @Test
    void anEventOutOfPlaceOrNoneLeavesTheDeadlineToEndTheAttempt() {
        assertEndsAfter(DEADLINE, SILENCE, CmEndpoint.Handler::onResolved);
        assertEndsAfter(DEADLINE, SILENCE, handler -> {});
        assertEndsAfter(
                DEADLINE.multipliedBy(2),
                "no hello within 10 s",
                handler ->
                        handler.onEstablished(PrivateData.request(TransportFixture.REMOTE, TransportFixture.LOCAL, 0)));
    }

    @Test
    void aDeviceThatThrowsAtADialIsDialledAgain() {
        verbs.failAt(FakeVerbs.Step.RESOLVE, 1, new IllegalStateException("a bug in the provider"));

        runUntil(() -> node.peers().get(0).lastFailure().isPresent());

        assertThat(node.peers().get(0).lastFailure().orElseThrow()).contains("a bug in the provider");
        assertEndsAfter(DEADLINE, SILENCE, handler -> {});
    }

    private void assertEndsAfter(Duration time, String reason, Consumer<CmEndpoint.Handler> answer) {
        runUntil(() -> verbs.dialled.stream().anyMatch(wire -> !wire.closed && wire.connectData != null));
        FakeEndpoint wire = verbs.dialled.get(verbs.dialled.size() - 1);
        long start = now;

        wire.raise(answer);
        runUntil(() -> wire.closed);

        assertThat(Duration.ofNanos(now - start)).isEqualTo(time);
        assertThat(node.peers().get(0).lastFailure().orElseThrow()).contains(reason);
    }

    /** Time moves only after several idle steps, since a transport looks for events once in a few polls. */
    private void runUntil(BooleanSupplier condition) {
        long start = now;
        for (int idle = 0; !condition.getAsBoolean(); ) {
            long wait = node.step();
            idle = wait == 0 ? 0 : idle + 1;
            if (idle > 32) {
                now += wait;
                idle = 0;
            }
            assertThat(Duration.ofNanos(now - start)).isLessThan(Duration.ofMinutes(1));
        }
    }
}
