package io.rds4j.cli.ping;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.stress.Hosts;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.FrameStream;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PingerTest {
    private final String host = Hosts.next();
    private final String peerHost = Hosts.next();
    private final List<String> lines = new CopyOnWriteArrayList<>();
    private final RdsNode.Builder builder = RdsNode.builder().address(host).transport(TransportKind.TCP);
    private RdsNode node;
    private long sequence;
    private int sockets = 8;

    @AfterEach
    void close() {
        node.close(Duration.ZERO);
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 8, 32})
    void theSocketsTakeTurnsAndAStallEndsAtAnAnswer(int count) throws Exception {
        sockets = count;
        try (ServerSocket listener = FrameStream.listen(peerHost, 16_385)) {
            FutureTask<Boolean> run = start(0, 0);
            try (FrameStream kernel = FrameStream.accept(listener)) {
                kernel.write(Frame.map());
                List<Frame> pings = new ArrayList<>();
                while (pings.size() < sockets) {
                    pings.add(nextPing(kernel));
                }
                assertThat(pings).allMatch(ping -> ping.length() == 0);
                assertThat(pings).extracting(Frame::source).doesNotHaveDuplicates();
                assertThat(node.statistics().get(Counter.DATAGRAMS_SENT)).isEqualTo(sockets);
                kernel.write(pong(pings.get(2)));
                Await.until(
                        "the socket is used again", () -> node.statistics().get(Counter.DATAGRAMS_SENT) == sockets + 1);
                assertThat(lines).singleElement().asString().matches("   3: [0-9]+ usec");
                assertThat(run).isNotDone();
            }
        }
    }

    @Test
    void aRepeatedAnswerIsMarkedAndDoesNotCount() throws Exception {
        try (ServerSocket listener = FrameStream.listen(peerHost, 16_385)) {
            FutureTask<Boolean> run = start(2, 0);
            try (FrameStream kernel = FrameStream.accept(listener)) {
                kernel.write(Frame.map());
                Frame first = nextPing(kernel);
                Frame second = nextPing(kernel);
                kernel.write(pong(first), pong(first));
                Await.until("both are printed", () -> lines.size() == 2);
                kernel.write(pong(second));
                assertThat(Await.result(run)).isTrue();
                assertThat(String.join("\n", lines))
                        .matches("   1: [0-9]+ usec\n   1: [0-9]+ usec DUP!\n   2: [0-9]+ usec");
            }
        }
    }

    @Test
    void anAnswerFromAnotherAddressNamesIt() throws Exception {
        String advertised = Hosts.next();
        try (RdsNode peer = RdsNode.builder()
                .address(NodeAddress.parse(peerHost), NodeAddress.parse(advertised))
                .open()) {
            assertThat(Await.result(start(1, 0))).isTrue();
            assertThat(lines).singleElement().asString().matches("   1: [0-9]+ usec \\(" + peer.address() + "\\)");
        }
    }

    @Test
    void aPingThatIsLostIsAnErrorAndNoReply() throws Exception {
        builder.forgetTime(Await.BRIEFLY);
        assertThat(Await.result(start(1, 0))).isFalse();
        assertThat(lines).singleElement().asString().matches("   1: [0-9]+ usec ERROR: unreachable");
    }

    @Test
    void aTypeOfServiceWorksOverRdma() throws Exception {
        builder.transport(TransportKind.IB).adapter("soft");
        try (RdsNode peer = RdsNode.builder()
                .address(peerHost)
                .transport(TransportKind.IB)
                .adapter("soft")
                .open()) {
            assertThat(Await.result(start(1, 32))).isTrue();
            assertThat(peer.statistics().get(Counter.PINGS)).isEqualTo(1);
            // Type 0 needs a second link only if the ping had another type.
            RdsSocket plain = node.bind(0);
            plain.send(new byte[0], peer.address().port(0));
            plain.receive();
            assertThat(node.resetConnections()).isEqualTo(2);
        }
    }

    private FutureTask<Boolean> start(long count, int typeOfService) throws Exception {
        node = builder.open();
        RdsSelector selector = node.openSelector();
        Pinger pinger = new Pinger(
                node, selector, NodeAddress.parse(peerHost), sockets, typeOfService, new StopSignal(), lines::add);
        FutureTask<Boolean> run =
                new FutureTask<>(() -> pinger.run(new PingSchedule(count, Duration.ZERO, System.nanoTime())));
        new Thread(run, "pinger").start();
        // Once a kernel's link is up, the node adds pings of its own, as acks. Those must come last.
        Await.until(
                "the pings are queued",
                () -> node.statistics().get(Counter.DATAGRAMS_SENT) >= (count == 0 ? sockets : count));
        return run;
    }

    private static Frame nextPing(FrameStream kernel) throws Exception {
        Frame frame = kernel.read();
        return frame.source() > 1 && frame.destination() == 0 ? frame : nextPing(kernel);
    }

    private Frame pong(Frame ping) {
        return Frame.of(++sequence, 0, ping.source(), 0, new byte[0]);
    }
}
