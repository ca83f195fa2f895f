package io.rds4j.cli.stress;

import static org.assertj.core.api.Assertions.catchThrowable;

import io.rds4j.Counter;
import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.TransportKind;
import io.rds4j.cli.stress.wire.Options;
import io.rds4j.cli.stress.wire.OptionsTest;
import io.rds4j.core.testing.Await;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;

/** The base of tests that run sides in this JVM, on real sockets and with short pauses. */
abstract class Sides {
    static final int PORT = 4100;
    static final Duration TICK = Duration.ofMillis(10);

    final String activeHost = Hosts.next();
    final String passiveHost = Hosts.next();
    final List<AutoCloseable> toClose = new ArrayList<>();

    /** No limit is reached unless a test shortens it. */
    Timing timing = new Timing(TICK, Duration.ZERO, Await.TIMEOUT, Await.TIMEOUT, Await.TIMEOUT);

    UnaryOperator<RdsNode.Builder> settings = builder -> builder.transport(TransportKind.TCP);

    interface Role {
        void play(Stress stress) throws IOException;
    }

    final class Running {
        final Lines lines = new Lines();
        final Stress stress;
        final FutureTask<Void> end;
        volatile RdsNode node;

        Running(Role role) {
            stress = new Stress(
                    address -> node =
                            settings.apply(RdsNode.builder().address(address)).build(),
                    timing,
                    new ReportOptions(false, false, ReportOptions.NO_OUTLIERS),
                    lines);
            end = new FutureTask<>(() -> {
                role.play(stress);
                return null;
            });
            Thread thread = new Thread(end, "stress-side");
            thread.start();
            toClose.add(() -> {
                stress.stop();
                thread.join();
            });
        }

        long count(Counter counter) {
            return node == null ? 0 : node.statistics().get(counter);
        }

        /** Waits for a condition, and fails with the cause if the side fails first. */
        void until(String what, Callable<Boolean> condition) throws Exception {
            Await.until(what, () -> end.isDone() || condition.call());
            if (end.isDone()) {
                succeeds();
            }
        }

        void succeeds() throws Exception {
            Await.result(end);
        }

        String failure() {
            Throwable thrown = catchThrowable(this::succeeds);
            if (thrown instanceof ExecutionException && thrown.getCause() instanceof IOException expected) {
                return expected.getMessage();
            }
            throw new AssertionError("it did not fail cleanly", thrown);
        }
    }

    @AfterEach
    void closeAll() throws Exception {
        for (AutoCloseable closeable : toClose) {
            closeable.close();
        }
    }

    Running passive(String local) throws Exception {
        Running side = new Running(stress -> stress.passive(NodeAddress.parse(local), PORT));
        side.until("it listens", () -> side.lines.notes.contains("ready"));
        side.node = null; // That one only tried the settings.
        return side;
    }

    Running active(String local, String passive, String flags) throws Exception {
        Options options = OptionsTest.options("-p " + PORT + " " + flags);
        return new Running(stress -> stress.active(options, NodeAddress.parse(local), NodeAddress.parse(passive)));
    }
}
