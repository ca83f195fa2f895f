package io.rds4j.cli.stress;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ControlMessage.RdmaDest;
import io.rds4j.Counter;
import io.rds4j.OutgoingMessage;
import io.rds4j.Region;
import io.rds4j.RegionOption;
import io.rds4j.cli.stress.wire.Options;
import io.rds4j.cli.stress.wire.OptionsTest;
import io.rds4j.cli.stress.wire.Patterns;
import io.rds4j.cli.stress.wire.StressHeader.Transfer;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.FrameStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One of our sides against a peer that the test plays step by step. */
class ScriptedPeerTest extends ScriptedPeer {
    @ParameterizedTest
    @ValueSource(strings = {"tcp-stress", "ib-stress-rdma"})
    void theRecordedControlStreamIsAcceptedEvenByteByByte(String name) throws Exception {
        // It sends nothing before it has a message, so nothing goes to the recorded address.
        timing = new Timing(TICK, Await.TIMEOUT, Await.TIMEOUT, Await.TIMEOUT, Await.TIMEOUT);
        connectToPassive();
        control.setTcpNoDelay(true);
        for (Recording.Event event : Recording.of(name).events()) {
            if (event.fromActive() && event.kind().equals("control")) {
                for (byte next : event.bytes()) {
                    control.getOutputStream().write(next);
                }
            }
        }
        assertThat(control.getInputStream().read()).isZero();
        control.getOutputStream().write(0x55);
        ours.succeeds();
        assertThat(ours.count(Counter.DATAGRAMS_SENT)).isZero();
    }

    @Test
    void aShortOrAbsurdBlockEndsThePassiveSide() throws Exception {
        byte[] block = Recording.of("tcp-stress").block();
        connectToPassive();
        control.getOutputStream().write(block, 0, 27);
        control.close();
        assertThat(ours.failure()).endsWith(" is refused: it stops after 27 of 59 bytes, at the field tasks (-t)");
        connectToPassive();
        block[4] = 1;
        control.getOutputStream().write(block);
        assertThat(ours.failure()).contains(" is refused: request size (-q) must be");
        assertThat(control.getInputStream().read()).isEqualTo(-1);
        assertThat(ours.node).isNull();
    }

    @Test
    void aSilentControlStreamEndsEitherSide() throws Exception {
        timing = new Timing(TICK, Duration.ZERO, Await.BRIEFLY, Await.TIMEOUT, Await.TIMEOUT);
        connectToPassive();
        assertThat(ours.failure())
                .endsWith(" is not complete after 20 ms: it stops after 0 of 59 bytes, at the field depth (-d)");
        timing = new Timing(TICK, Duration.ZERO, Await.TIMEOUT, Await.TIMEOUT, Await.BRIEFLY);
        acceptActive("");
        assertThat(ours.failure()).isEqualTo("no go byte came from " + passiveHost + " within 20 ms");
    }

    @Test
    void eachSideIsBoundBeforeItsGoByteAndAcksDuringThePause() throws Exception {
        timing = new Timing(TICK, Await.TIMEOUT, Await.TIMEOUT, Await.TIMEOUT, Await.TIMEOUT);
        playActive("-o 1");
        sendRequest();
        assertThat(receive()).as("is a request").isFalse();
        ours.stress.stop();
        ours.succeeds();
        node.close(Duration.ZERO);

        acceptActive("");
        openNode(passiveHost, activeHost, false, OptionsTest.options("-p " + PORT));
        assertThat(control.getInputStream().read()).isZero();
        sendRequest();
        assertThat(socket.drain(Await.TIMEOUT).allDelivered()).isTrue();
        control.getOutputStream().write(0xFD);
        assertThat(receive()).as("is a request").isFalse();
    }

    @Test
    void requestsThatAreNeverAckedAtTheEndAreNoLoss() throws Exception {
        timing = new Timing(Duration.ofMillis(200), Duration.ZERO, Await.TIMEOUT, Await.TIMEOUT, Await.TIMEOUT);
        playActive("-d 2");
        sendRequest();
        assertThat(receive()).isFalse();
        assertThat(receive()).isTrue();
        assertThat(receive()).isTrue();
        control.getOutputStream().write(1);
        assertThat(control.getInputStream().read()).isEqualTo(-1);
        sendRequest();
        ours.succeeds();
        assertThat(ours.count(Counter.DATAGRAMS_SENT)).isEqualTo(3);
        assertThat(ours.lines.printed).last().asString().endsWith("(average)");
    }

    @Test
    void theActiveSideClosesTheStreamWithNoByteAfterItsRows() throws Exception {
        acceptActive("-T 3 -d 2");
        openNode(passiveHost, activeHost, false, OptionsTest.options("-d 2 -p " + PORT));
        assertThat(control.getInputStream().read()).isZero();
        sendRequest();
        socket.drain(Await.TIMEOUT);
        control.getOutputStream().write(0);
        assertThat(control.getInputStream().read()).isEqualTo(-1);
        ours.succeeds();
        assertThat(ours.lines.printed).hasSize(1 + 3 + 2);
    }

    @Test
    void aRunInWhichNothingCameFails() throws Exception {
        acceptActive("-T 2");
        control.getOutputStream().write(0);
        assertThat(ours.failure()).startsWith("no message came from " + passiveHost);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            3   | message 0 from .*:4101 to port 4101: sequence is 1, expected 0
            500 | the payload of request 4101>4101 seq=0 slot=0 from .*:4101 is wrong at byte 500
            """)
    void oneWrongBitEndsTheRun(int offset, String problem) throws Exception {
        playActive("-v 1");
        pair.writeRequest(messages.request, Transfer.NONE);
        socket.send(messages.request.put(offset, (byte) (messages.request.get(offset) ^ 1)), target);
        assertThat(ours.failure()).matches(problem);
        assertThat(control.getInputStream().read()).isEqualTo(-1);
    }

    @Test
    void aMessageFromAStrangeSocketEndsTheRun() throws Exception {
        playActive("");
        node.bind(PORT + 2).send(new byte[1024], target);
        assertThat(ours.failure())
                .isEqualTo(
                        "a message's source is %s:4102, expected %s and a port from 4101 to 4101",
                        activeHost, activeHost);
    }

    @ParameterizedTest
    @CsvSource({"true, the RDMA data read from the peer is wrong at byte 16", "false, .* ended as REMOTE_ERROR"})
    void aReadThatGoesWrongEndsTheRun(boolean readable, String problem) throws Exception {
        playActive("-o 1 -v 1 -D 64");
        Transfer transfer = pair.nextTransfer(1);
        ByteBuffer memory = ByteBuffer.allocateDirect(64);
        Patterns.fill(memory, 16, transfer.pattern());
        Region region = socket.getRegion(memory, readable ? RegionOption.READ : RegionOption.WRITE);
        pair.writeRequest(messages.request, transfer);
        socket.sendmsg(new OutgoingMessage(messages.request).to(target).with(new RdmaDest(region.cookie())));
        assertThat(ours.failure()).matches(problem);
    }

    @Test
    void anAckWithoutItsWriteEndsTheRun() throws Exception {
        playPassive("-o 1 -v 1 -D 64 -M 2");
        for (int i = 0; i < 12; i++) {
            assertThat(receive()).isTrue();
            pair.writeAck(messages.ack);
            socket.send(messages.ack, target);
            pair.onAckSent();
        }
        assertThat(ours.failure()).isEqualTo("the RDMA data that the peer wrote is wrong at byte 0");
    }

    @Test
    void aPeerThatFallsSilentEndsTheRun() throws Exception {
        timing = new Timing(TICK, Duration.ZERO, Await.TIMEOUT, Await.TIMEOUT, Duration.ofMillis(200));
        connectToPassive();
        byte[] block = options("").encode();
        control.getOutputStream().write(Arrays.copyOf(block, block.length + 1));
        assertThat(ours.failure()).isEqualTo("no message came from " + activeHost + " for 200 ms");
    }

    @Test
    void aMessageToAPortThatIsNotBoundEndsTheRun() throws Exception {
        playPassive("-t 2");
        assertThat(ours.failure()).endsWith("to " + passiveHost + " was lost (no such port)");
    }

    @Test
    void anActiveSideThatEndsBeforeItsTimeHasFailed() throws Exception {
        playActive("-T 1000000");
        sendRequest();
        receive();
        control.close();
        assertThat(ours.failure()).startsWith("the active side ended the run early or died");
    }

    @Test
    void oneOfOurOwnMustLastThroughBothPausesAndTheRunTime() {
        Timing standard = Timing.standard(Await.TIMEOUT);
        assertThat(standard.leastRunNanos(2, false)).isEqualTo(5_994_000_000L);
        assertThat(standard.leastRunNanos(2, true)).isEqualTo(3_996_000_000L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anEndlessRunEndsWellOnlyIfThePeersNodeIsAlive(boolean alive) throws Exception {
        timing = new Timing(TICK, Duration.ZERO, Await.TIMEOUT, alive ? Await.TIMEOUT : Await.BRIEFLY, Await.TIMEOUT);
        playActive("-o 1");
        sendRequest();
        socket.drain(Await.TIMEOUT);
        receive();
        if (!alive) {
            node.close(Duration.ZERO);
        }
        control.close();
        if (alive) {
            ours.succeeds();
        } else {
            assertThat(ours.failure()).matches("(the active side died|a message from .* was lost).*");
        }
    }

    @Test
    void rdmaWithAKernelOverTcpIsRefused() throws Exception {
        connectToPassive();
        Options options = options("-D 64");
        control.getOutputStream().write(Arrays.copyOf(options.encode(), Options.SHORT_BYTES + 1));
        assertThat(control.getInputStream().read()).isZero();
        try (FrameStream kernel = FrameStream.dial(activeHost, passiveHost, 16_385)) {
            kernel.write(Frame.map(), Frame.of(1, PORT + 1, PORT + 1, 0, new byte[1024]));
            assertThat(ours.failure())
                    .isEqualTo("-D needs the RDMA transport, since " + activeHost + " is a Linux kernel");
        }
    }
}
