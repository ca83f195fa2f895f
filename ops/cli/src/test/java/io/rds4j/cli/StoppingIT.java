package io.rds4j.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Delivery;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Await;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** How {@code send} and {@code recv} end when all does not go well. */
@Tag("cluster")
class StoppingIT extends Commands {
    @Test
    void sendStopsEarlyAtAnUnboundPort() throws Exception {
        Run send = rds(
                SEND + " --to " + RdsAddress.parse(rds(RECV).address()).node().port(4001));
        send.type("one\n"); // The input stays open.
        assertThat(send.failure(1)).endsWith(":4001 failed: 0 delivered, 1 failed (1 no such port)");
    }

    @Test
    void sendTimesOutAndSaysWhyThePeerIsUnreachable() throws Exception {
        assertThat(rds(SEND + " --timeout 1.5 --to " + vacantNode() + ":4000", "a\nb\n")
                        .failure(1))
                .contains("for 1.5 s: 0 delivered, 2 failed (2 never sent); last failure: ")
                .containsIgnoringCase("refused");
    }

    @Test
    void aLineThatIsTooLongFailsAfterTheEarlierOnesAreDelivered() throws Exception {
        Run recv = rds(RECV);
        String input = "a\nb\n" + "x".repeat(RdsSocket.MAX_DATAGRAM_BYTES + 1) + "\nc\n";
        assertThat(rds(SEND + " --to " + recv.address(), input).failure(1)).contains("line 3 ", "EMSGSIZE");
        recv.terminate();
        assertThat(recv.exits(0).out()).isEqualTo("a\nb\n");
    }

    @Test
    void aSlowReaderIsProgressAndAStuckOneIsNot() throws Exception {
        Run recv = rdsWithOutputOnPipe(RECV);
        Run send = rds(SEND + " --timeout 2 --to " + recv.address(), ("x".repeat(999) + "\n").repeat(8_000));
        InputStream printed = recv.process().getInputStream();
        for (int i = 0; i < 60; i++) { // 400 kB a second, for longer than the timeout.
            assertThat(printed.readNBytes(20_000)).hasSize(20_000);
            Thread.sleep(50);
        }
        assertThat(send.process().isAlive()).as(send.err()).isTrue();
        assertThat(send.failure(1)).contains("no progress", "it is not reading");
    }

    @Test
    void recvNoticesThatItsOutputIsClosed() throws Exception {
        Run recv = rdsWithOutputOnPipe(RECV);
        String address = recv.address();
        recv.process().getInputStream().close();
        try (RdsNode node = RdsNode.open("127.0.0.1@0")) {
            node.bind(0).send(new byte[1], RdsAddress.parse(address));
            assertThat(recv.failure(1)).startsWith("rds recv: cannot write to standard output");
        }
    }

    @Test
    void aSignalledRecvPrintsAllThatABusySenderWasToldWasDelivered() throws Exception {
        Run recv = rdsWithOutputOnPipe(RECV);
        RdsAddress address = RdsAddress.parse(recv.address());
        try (RdsNode node = RdsNode.open("127.0.0.1@0")) {
            RdsSocket socket = node.bind(0);
            socket.setSendLimit(512 << 10);
            FutureTask<String> printed = new FutureTask<>(
                    () -> new String(recv.process().getInputStream().readAllBytes(), ISO_8859_1));
            new Thread(printed).start();
            long next = 0;
            while (recv.process().isAlive()) {
                SendStatus status =
                        socket.trySend(ByteBuffer.wrap(Long.toString(next).getBytes(ISO_8859_1)), address);
                if (status == SendStatus.QUEUED && ++next == 50_000) {
                    recv.terminate();
                } else if (status != SendStatus.QUEUED) {
                    Thread.sleep(1);
                }
            }
            recv.exits(0);
            socket.close(Duration.ZERO);
            long delivered = socket.sendSummary().count(Delivery.DELIVERED);
            assertThat(delivered).isGreaterThan(40_000);
            assertThat(Await.result(printed))
                    .isEqualTo(LongStream.range(0, delivered)
                            .mapToObj(i -> i + "\n")
                            .collect(Collectors.joining()));
        }
    }

    @Test
    void aSignalBeforeTheCountIsAFailure() throws Exception {
        Run recv = rds(RECV + " --count 3").ready();
        recv.terminate();
        assertThat(recv.failure(1)).isEqualTo("rds recv: stopped by a signal after 0 of 3 datagrams");
    }
}
