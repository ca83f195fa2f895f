package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.dialOnly;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Delivery;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.node.SystemPlatform;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.ErrorOutput;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import io.rds4j.core.transport.TransportProvider;
import io.rds4j.core.transport.stream.ByteStream;
import io.rds4j.core.transport.stream.StreamLinks;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Each step that makes a link of a TCP socket fails in turn, at the side that accepts and at the one that dials. */
class FailedStepTest {
    private static final String CAUSE = "the test's own failure";

    @RegisterExtension
    final Rig rig = new Rig();

    private final CompletableFuture<ByteStream> victim = new CompletableFuture<>();
    private volatile boolean armed = true;

    static Stream<Arguments> failures() {
        return Stream.of("cover", "setListener", "read", "peerCertificate", "write", "setTypeOfService")
                .flatMap(step -> Stream.of(new IllegalStateException(CAUSE), new OutOfMemoryError(CAUSE))
                        .flatMap(failure -> Stream.of(false, true).map(dials -> Arguments.of(step, failure, dials))));
    }

    @ParameterizedTest
    @MethodSource("failures")
    void theCauseIsLoggedTheSocketIsClosedAndTheNextAttemptWorks(String step, Throwable failure, boolean dials)
            throws Exception {
        ErrorOutput log = rig.own(new ErrorOutput());
        RdsNode faulty = rig.open(dials ? dialOnly() : tcp(), failingOnce(step, failure));
        RdsNode sound = rig.open(dials ? tcp() : dialOnly());
        RdsSocket receiver = bind(dials ? sound : faulty);
        RdsSocket sender = bind(dials ? faulty : sound);
        sender.setTypeOfService(8); // So that a step comes after the hellos, while the link is given to its lane.

        Traffic.pass(sender, receiver.localAddress(), receiver);

        assertThat(log.text()).contains(CAUSE);
        assertThatThrownBy(() -> Await.result(victim).read(ByteBuffer.allocate(1)))
                .isInstanceOf(ClosedChannelException.class);
    }

    @Test
    void aWriteThatFailsAfterItsDatagramWasQueuedDoesNotFailTheSend() throws Exception {
        ErrorOutput log = rig.own(new ErrorOutput());
        armed = false;
        RdsSocket sender = bind(rig.open(tcp(), failingOnce("write", new OutOfMemoryError(CAUSE))));
        RdsSocket receiver = bind(rig.open(tcp()));
        Traffic.pass(sender, receiver.localAddress(), receiver);
        Traffic.drain(sender);
        armed = true;

        // This long, the sender writes it on its own thread.
        var receipt =
                sender.sendWithReceipt(ByteBuffer.allocate(RdsSocket.MAX_DATAGRAM_BYTES), receiver.localAddress());

        assertThat(Await.result(receipt)).isEqualTo(Delivery.DELIVERED);
        assertThat(receiver.receive().bytes()).hasSize(RdsSocket.MAX_DATAGRAM_BYTES);
        Traffic.pass(sender, receiver.localAddress(), receiver);
        assertThat(log.text()).contains(CAUSE);
    }

    private SystemPlatform failingOnce(String step, Throwable failure) {
        StreamLinks.Layer layer = (stream, dialled) -> {
            if (step.equals("cover") && victim.complete(stream)) {
                if (failure instanceof Error error) {
                    throw error;
                }
                throw (RuntimeException) failure;
            }
            return (ByteStream) Proxy.newProxyInstance(
                    getClass().getClassLoader(), new Class<?>[] {ByteStream.class}, (proxy, method, arguments) -> {
                        if (armed && method.getName().equals(step) && victim.complete(stream)) {
                            throw failure;
                        }
                        try {
                            return method.invoke(stream, arguments);
                        } catch (InvocationTargetException thrown) {
                            throw thrown.getCause();
                        }
                    });
        };
        return new SystemPlatform() {
            @Override
            public TransportProvider tcp(StreamLinks unused) {
                return super.tcp(new StreamLinks(8 << 20, layer));
            }
        };
    }
}
