package io.rds4j.trials.jvm;

import static io.rds4j.trials.jvm.Exiting.COUNT;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Delivery;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Jdks;
import io.rds4j.core.testing.Rig;
import io.rds4j.trials.Nodes;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A JVM that ends with a node open loses nothing without a word. */
class ExitTrial {
    private static final String GAVE_UP = "gave up " + COUNT + " datagrams";

    @RegisterExtension
    final Rig rig = new Rig();

    @ParameterizedTest
    @ValueSource(strings = {"return", "exit", "watchdog", "open-in-hook", "close-in-hook", "soft"})
    void whatWasSentArrives(String program) throws Exception {
        RdsNode node = rig.open(Nodes.over(program.equals("soft") ? TransportKind.IB : TransportKind.TCP));

        assertThat(run(program, Rig.bind(node).localAddress())).isEmpty();

        assertThat(node.statistics().unreadDatagrams()).isEqualTo(COUNT);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theApplicationsHooksSendAndReceiveLate(boolean onJdk25) throws Exception {
        RdsNode node = rig.open(Rig.tcp());
        RdsAddress to = Rig.bind(node).localAddress();

        String output = Program.run(onJdk25 ? Jdks.jdk25() : Program.THIS_JDK, List.of(), Exiting.class, "hooks", to);

        assertThat(output).isEqualToIgnoringNewLines("received 1");
        assertThat(node.statistics().unreadDatagrams()).isEqualTo(COUNT);
    }

    @Test
    void aSignalLeavesTheLingerToAPeerThatComesLate() throws Exception {
        RdsNode late = rig.build(Rig.tcp());
        RdsAddress to = Rig.bind(late).localAddress();
        try (Program program = new Program(Program.THIS_JDK, List.of(), Exiting.class, "signal", to)) {
            Await.until("it has sent", () -> program.output().contains("sent"));
            program.terminate();
            Await.until("it is stopping", () -> program.output().contains("stopping"));
            late.start();
            program.awaitExit();

            assertThat(program.output().lines()).containsExactly("sent", "stopping");
        }
        assertThat(late.statistics().unreadDatagrams()).isEqualTo(COUNT);
    }

    @ParameterizedTest
    @ValueSource(strings = {"return", "hooks", "close-in-hook"})
    void whatADeadPeerNeverGotIsReported(String program) throws Exception {
        assertThat(run(program, rig.build(Rig.tcp()).address().port(4000))).containsOnlyOnce(GAVE_UP);
    }

    @Test
    void aNodeOpenedInAHookReportsADeadPeerAndLetsTheJvmEnd() throws Exception {
        assertThat(run("open-in-hook", rig.build(Rig.tcp()).address().port(4000)))
                .containsOnlyOnce("was not confirmed");
    }

    @Test
    void refusedAndUnreadDatagramsAreReported() throws Exception {
        RdsAddress unbound = rig.open(Rig.tcp()).address().port(4000);

        assertThat(run("return", unbound)).containsOnlyOnce(GAVE_UP);
        assertThat(run("unread", unbound)).containsOnlyOnce("discarded " + COUNT + " datagrams");
    }

    @ParameterizedTest
    @ValueSource(strings = {"read", "read-in-hook"})
    void aReceiverThatEndsAtOnceAcknowledgesWhatItRead(String program) throws Exception {
        RdsSocket socket = Rig.bind(rig.open(Rig.tcp()));
        try (Program reader = new Program(Program.THIS_JDK, List.of(), Exiting.class, program, socket.localAddress())) {
            RdsAddress to = socket.receive().source();
            for (int i = 0; i < COUNT; i++) {
                socket.send(new byte[1], to);
            }
            assertThat(reader.awaitExit()).isZero();
        }
        assertThat(socket.drain(Await.TIMEOUT).count(Delivery.DELIVERED)).isEqualTo(COUNT);
    }

    @Test
    void closedNodesHoldNoClassLoader() throws Exception {
        assertThat(run("unload", RdsAddress.parse("127.0.0.1:4000"))).isEqualToIgnoringNewLines("unloaded");
    }

    private static String run(String program, RdsAddress to) throws Exception {
        return Program.run(Program.THIS_JDK, List.of(), Exiting.class, program, to);
    }
}
