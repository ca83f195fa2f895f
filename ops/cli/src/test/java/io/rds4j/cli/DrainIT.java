package io.rds4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.cli.console.Terminal;
import io.rds4j.cli.metrics.Http;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Traffic;
import io.rds4j.samples.blocks.BlockClient;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** On SIGTERM what was accepted is delivered, and what is given up is said. */
@Tag("cluster")
class DrainIT extends Commands {
    private static final String LONG_LINGER = " --linger 60";

    private final RdsNode node = RdsNode.open("127.0.0.1@0");
    private final RdsSocket socket = node.bind(0);

    DrainIT() throws IOException {
        socket.setReceiveTimeout(Await.TIMEOUT);
    }

    @AfterEach
    void closeNode() {
        node.close(Duration.ZERO);
    }

    @Test
    void serveEchoesItsBacklogAndAllThatABusyClientWasToldWasDelivered() throws Exception {
        Run serve = rds("serve --bind 127.0.0.1@0 --echo 7" + LONG_LINGER);
        RdsAddress echo = fillBacklog(serve);
        serve.terminate();

        long sent = 2_000;
        long echoed = 0;
        ByteBuffer buffer = ByteBuffer.allocate(1_000);
        for (boolean more = true; more; ) {
            more = serve.process().isAlive();
            if (socket.trySend(numbered(sent), echo) == SendStatus.QUEUED) {
                sent++;
            } else {
                Thread.sleep(1);
            }
            while (socket.tryReceive(buffer.clear()) != null) {
                assertThat(buffer.getLong(0)).isEqualTo(echoed++);
            }
        }
        serve.exits(0);
        assertThat(echoed).isEqualTo(socket.sendSummary().count(Delivery.DELIVERED));
    }

    @Test
    void serveCountsTheEchoesThatItGivesUp() throws Exception {
        Run serve = rds("serve --bind 127.0.0.1@0 --echo 7 --linger 300ms --metrics 127.0.0.1:0");
        fillBacklog(serve);
        // An echo that had arrived and was not yet acknowledged would count on both sides.
        Await.until("no echo is on its way", () -> {
            String page =
                    Http.get("http://" + serve.metricsAddress() + "/metrics").body();
            return figure(page, "rds4j_ports_congested.*remote") == 1
                    && figure(page, "rds4j_datagrams_sent_total") - figure(page, "rds4j_datagrams_pending")
                            == received();
        });
        serve.terminate();
        assertThat(serve.failure(1))
                .contains("gave up the echo of " + Terminal.number(2_000 - received()) + " datagrams", "0.3 s");
    }

    @Test
    void sendDeliversWhatItHasReadAndWhatItsPipeHolds() throws Exception {
        Run send = congestedSend(LONG_LINGER);
        send.type("line\n".repeat(5_000));
        send.terminate();
        Thread.sleep(1_200); // The receiver is slow.
        for (int i = 0; i <= 5_000; i++) {
            assertThat(socket.receive().text()).isEqualTo("line");
        }
        assertThat(send.failure(0)).isEqualTo("rds send: stopped by a signal: 5,001 delivered, 0 failed");
    }

    @Test
    void sendSaysWhatItGivesUp() throws Exception {
        socket.setReceiveLimit(1);
        Run stuck = rds(SEND + " --linger 300ms --to " + socket.localAddress(), "line\n".repeat(1_000_000));
        RdsSocket other = node.bind(0);
        Run midLine = rds(SEND + " --to " + other.localAddress());
        midLine.type("whole\npart");
        assertThat(other.receive().text()).isEqualTo("whole");
        assertThat(socket.receive().text()).isEqualTo("line");

        stuck.terminate();
        midLine.terminate();

        assertThat(stuck.failure(1)).contains("gave up after 0.3 s: ").endsWith("the rest of the input was not sent");
        assertThat(midLine.failure(1)).endsWith("1 delivered, 0 failed; an unfinished line of 4 bytes was not sent");
        assertThat(other.tryReceive(ByteBuffer.allocate(10))).isNull();
    }

    @Test
    void aStoreFinishesOpenTransfersAndRefusesNewOnes() throws Exception {
        Path original = Files.write(folder.resolve("original"), Traffic.random(100_000, 1));
        Run serve = rds("blocks serve --bind 127.0.0.1@0:4000 ." + LONG_LINGER);
        RdsAddress store = RdsAddress.parse(serve.address());
        BlockClient late = new BlockClient(node.bind(0), store, Await.TIMEOUT, (bytes, size) -> {});
        client(store, () -> {
                    serve.terminate();
                    Await.until("the store refuses", () -> isRefused(late));
                    return null;
                })
                .put(original, "copy");
        serve.exits(0);
        assertThat(folder.resolve("copy")).hasSameBinaryContentAs(original);
    }

    @Test
    void aStoreSaysWhatItGivesUpAndTellsTheClient() throws Exception {
        Path original = Files.write(folder.resolve("original"), new byte[1]);
        Path directory = Files.createDirectory(folder.resolve("store"));
        Run serve = rds("blocks serve --bind 127.0.0.1@0:4000 --linger 200ms store");
        BlockClient client = client(RdsAddress.parse(serve.address()), () -> {
            serve.terminate();
            return serve.exits(1);
        });
        assertThatThrownBy(() -> client.put(original, "copy")).hasMessage("the store says: it is stopping");
        assertThat(serve.failure(1)).endsWith("gave up 1 transfer after 0.2 s");
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aClientOfAStoreTellsItThatItGaveUp() throws Exception {
        Run get = rds("blocks get --bind 127.0.0.1@0 --store " + socket.localAddress() + " name copy");
        assertThat(socket.receive().text()).endsWith("name");
        get.terminate();
        assertThat(socket.receive().text()).endsWith("the client gave up");
        assertThat(get.failure(1)).endsWith("stopped before the file was whole");
    }

    @Test
    void theDemoStillChecksEveryDatagram() throws Exception {
        Run demo = rds("demo" + LONG_LINGER);
        Await.until("it has begun", () -> demo.out().contains("flat out"));
        demo.terminate();
        assertThat(demo.failure(1)).matches("rds demo: stopped by a signal after [0-9]+ of 12 breaks");
        assertThat(demo.out()).contains("OK: every datagram arrived once");
    }

    /** Sends more than the client, which does not read, has room for in echoes. */
    private RdsAddress fillBacklog(Run serve) throws Exception {
        RdsAddress echo = NodeAddress.parse(serve.address()).port(7);
        socket.setReceiveLimit(64 << 10);
        for (int i = 0; i < 2_000; i++) {
            socket.send(numbered(i), echo);
        }
        assertThat(socket.drain(Await.TIMEOUT).allDelivered()).isTrue();
        return echo;
    }

    private Run congestedSend(String flags) throws Exception {
        socket.setReceiveLimit(1);
        Run send = rds(SEND + " --to " + socket.localAddress() + flags);
        send.type("line\n");
        Await.until("the port is congested", () -> received() == 1);
        return send;
    }

    private BlockClient client(RdsAddress store, Callable<?> midway) {
        return new BlockClient(socket, store, Await.TIMEOUT, (bytes, size) -> {
            try {
                midway.call();
            } catch (Exception failure) {
                throw new AssertionError(failure);
            }
        });
    }

    private boolean isRefused(BlockClient client) {
        try {
            client.get("none", folder.resolve("none"));
            return false;
        } catch (IOException failure) {
            return failure.getMessage().equals("the store says: it is stopping");
        }
    }

    private static double figure(String page, String series) {
        return page.lines()
                .filter(line -> line.matches(series + ".*"))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .sum();
    }

    private long received() {
        return node.statistics().get(Counter.DATAGRAMS_RECEIVED);
    }

    private static ByteBuffer numbered(long number) {
        return ByteBuffer.allocate(1_000).putLong(0, number);
    }
}
