package io.rds4j.cli.stress;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ControlMessage.RdmaArgs;
import io.rds4j.ControlMessage.RdmaDest;
import io.rds4j.Datagram;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdmaFlag;
import io.rds4j.Region;
import io.rds4j.RegionOption;
import io.rds4j.cli.stress.wire.Options;
import io.rds4j.cli.stress.wire.Patterns;
import io.rds4j.cli.stress.wire.StressHeader.Transfer;
import io.rds4j.core.testing.Await;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Peers that send what particular versions of rds-stress do. */
class ToolVersionsTest extends ScriptedPeer {
    private static final byte[] PATTERN = HexFormat.of().parseHex("0b3e694ca73ac508");
    private static final int REQUEST = 1;
    private static final int ACK = 2;

    @ParameterizedTest
    @CsvSource({"68, 60, 1", "60, 64, 1", "62, 61, 1", "68, 64, 1", "63, 63, 1", "68, 60, 0"})
    void anOldActiveSideGetsItsOwnHeader(int requestBytes, int ackBytes, int verify) throws Exception {
        playActive("-q " + requestBytes + " -a " + ackBytes + " -v " + verify + " --rdma-use-once 1");
        exchangeOldMessages(activeHost, passiveHost, requestBytes, ackBytes);
    }

    @Test
    void anOldPassiveSideShowsItsHeaderBeforeOurFirstRequest() throws Exception {
        timing = new Timing(TICK, Await.TIMEOUT, Await.TIMEOUT, Await.TIMEOUT, Await.TIMEOUT);
        playPassive("-q 68 -v 1");
        socket.send(oldMessage(passiveHost, activeHost, 0, REQUEST, 68), target);
        assertThat(socket.receive().bytes()).isEqualTo(oldMessage(activeHost, passiveHost, 0, ACK, 63));
    }

    @Test
    void theFirstVerifiedRequestWaitsHalfAPauseForThePassiveSides() throws Exception {
        timing = new Timing(TICK, Duration.ofMillis(100), Await.TIMEOUT, Await.TIMEOUT, Await.TIMEOUT);
        openNode(passiveHost, activeHost, false, acceptActive("-v 1"));
        assertThat(control.getInputStream().read()).isZero();
        long before = System.nanoTime();
        control.getOutputStream().write(0);
        assertThat(receive()).isTrue();
        assertThat(Duration.ofNanos(System.nanoTime() - before)).isGreaterThanOrEqualTo(Duration.ofMillis(150));
    }

    @Test
    void anAckSizeOf60ChoosesTheOldHeaderOnTheActiveSide() throws Exception {
        playPassive("-q 68 -a 60 -v 1 -o 1");
        for (int sequence = 0; sequence < 3; sequence++) {
            assertThat(socket.receive().bytes()).isEqualTo(oldMessage(activeHost, passiveHost, sequence, REQUEST, 68));
            socket.send(oldMessage(passiveHost, activeHost, sequence, ACK, 60), target);
        }
        assertThat(ours.lines.notes).anyMatch(note -> note.startsWith("warning: a size below 63"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anOldPassiveSideThatWeLearnOfTooLateIsNamed(boolean speaks) throws Exception {
        playPassive("-q 68 -v 1");
        assertThat(receive()).isTrue();
        if (speaks) {
            socket.send(oldMessage(passiveHost, activeHost, 0, REQUEST, 68), target);
        } else {
            control.close();
        }
        assertThat(ours.failure()).contains("-v", "needs -a 60");
    }

    @Test
    void aWrongByteAfterAnOldHeaderIsFound() throws Exception {
        playActive("-q 68 -a 64 -v 1");
        byte[] request = oldMessage(activeHost, passiveHost, 0, REQUEST, 68);
        request[62]++;
        socket.send(request, target);
        assertThat(ours.failure()).endsWith("is wrong at byte 62");
    }

    @Test
    void aReadWithNoFenceComesWithAnEmptyDatagramAndItsAckHasNoRdmaOp() throws Exception {
        playPassive("-o 1 -v 1 -D 8192 -M 1 --rdma-use-fence 0");
        ackPlainRequests();
        for (int i = 0; i < 3; i++) {
            Datagram request = socket.receive();
            pair.accept(
                    ByteBuffer.wrap(request.bytes()),
                    1024,
                    request.cookie().orElseThrow().value());
            ByteBuffer data = ByteBuffer.allocateDirect(8192);
            socket.sendmsg(new OutgoingMessage()
                    .to(target)
                    .with(new RdmaArgs(
                            RdmaArgs.Direction.READ,
                            request.cookie().orElseThrow(),
                            0,
                            List.of(data),
                            i,
                            Set.<RdmaFlag>of())));
            assertThat(socket.drain(Await.TIMEOUT).allDelivered()).isTrue();
            assertThat(Patterns.firstWrongWord(
                            data.clear(), 8192, pair.owedTransfer().pattern()))
                    .isEqualTo(-1);
            ackWithNoRdmaOp();
        }
        assertThat(receive()).isTrue();
        ours.stress.stop();
        ours.succeeds();
    }

    @ParameterizedTest
    @CsvSource({"1, 1", "2, 0"})
    void noOtherAckMayLeaveOutItsRdmaOp(int mode, int fence) throws Exception {
        playPassive("-o 1 -D 64 -M " + mode + " --rdma-use-fence " + fence);
        ackPlainRequests();
        receive();
        ackWithNoRdmaOp();
        assertThat(ours.failure()).endsWith("RDMA op is 0, expected " + mode);
    }

    @ParameterizedTest
    @CsvSource({"1001, 1, 0, true", "1000, 1, 0, false", "1001, 2, 0, false", "1001, 1, 8, false"})
    void anOverrunIsNamedWhereItCanBeTheCause(int bytes, int buffers, int wrongAt, boolean named) throws Exception {
        playActive("-o 1 -v 1 -M 1 -D " + bytes + " -I " + buffers);
        Transfer transfer = pair.nextTransfer(1);
        ByteBuffer memory = ByteBuffer.allocateDirect(bytes * buffers);
        Patterns.fill(memory, bytes, transfer.pattern());
        Region region = socket.getRegion(memory.put(wrongAt, (byte) 0x55), RegionOption.READ);
        pair.writeRequest(messages.request, transfer);
        socket.sendmsg(new OutgoingMessage(messages.request).to(target).with(new RdmaDest(region.cookie())));
        String failure = ours.failure();
        assertThat(failure).startsWith("the RDMA data read from the peer is wrong at byte " + wrongAt);
        assertThat(failure.contains("overruns its own buffers when -D is not a multiple of 8"))
                .isEqualTo(named);
    }

    @Test
    void anOverrunIsNamedInAWriteToo() throws Exception {
        playPassive("-o 1 -v 1 -D 1001 -M 2");
        ackPlainRequests();
        receive();
        sendAck();
        assertThat(ours.failure()).startsWith("the RDMA data that the peer wrote is wrong at byte 0; the real");
    }

    @ParameterizedTest
    @CsvSource({"2.3.11, true, 0", "2.3.11, true, 1", "2.3.9, false, 1"})
    void theJsonExchangeLeadsToARun(String version, boolean littleEndian, int bursty) throws Exception {
        ByteOrder order = littleEndian ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN;
        Options options = askForJson(version);
        byte[] json = """
                {
                  "version":"%s",
                  "req_depth":1,
                  "send_addr":-1062711030,
                  "send_addr6":"::",
                  "addr_scope_id ":-1,
                  "disable_inq":1,
                  "always_bursty":%d,
                  "sync_always_bursty":0
                }""".formatted(version, bursty).getBytes(US_ASCII);
        control.getOutputStream()
                .write(ByteBuffer.allocate(4 + json.length)
                        .order(order)
                        .putInt(json.length)
                        .put(json)
                        .array());
        int length = ByteBuffer.wrap(control.getInputStream().readNBytes(4))
                .order(order)
                .getInt();
        String echo = new String(json, US_ASCII).replaceAll("\n *", "").replace("\"always_bursty\":1,", "");
        assertThat(control.getInputStream().readNBytes(length))
                .asString(US_ASCII)
                .isEqualTo(echo + "\0");

        openNode(activeHost, passiveHost, true, options);
        control.getOutputStream().write(97);
        assertThat(control.getInputStream().read()).isNotNegative();
        sendRequest();
        assertThat(receive()).as("is a request").isFalse();
        assertThat(ours.lines.notes)
                .filteredOn("the active side asks for 'always_bursty', which this side runs without"::equals)
                .hasSize(bursty);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0200         | it stops after 2 of 4 bytes
            050000007b7d | it stops after 2 of 5 bytes
            ffffffff     | its length must be at most 65535, not 4294967295
            00000000     | it is not a JSON object
            020000005b5d | it is not a JSON object
            020000007b22 | it is not valid JSON
            010000007b   | it is not valid JSON
            """)
    void badJsonEndsThePassiveSide(String hex, String problem) throws Exception {
        askForJson("2.3.11");
        control.getOutputStream().write(HexFormat.of().parseHex(hex));
        control.shutdownOutput();
        assertThat(ours.failure()).matches("the JSON from \\S+ is refused: " + problem);
    }

    private Options askForJson(String version) throws Exception {
        connectToPassive();
        Options options = options("");
        control.getOutputStream()
                .write(ByteBuffer.allocate(Options.LONG_BYTES + 1)
                        .put((version + "\0\0\0json").getBytes(US_ASCII))
                        .put(16, options.encode())
                        .array());
        assertThat(control.getInputStream().read()).isEqualTo(97);
        return options;
    }

    private void exchangeOldMessages(String from, String to, int requestBytes, int ackBytes) throws IOException {
        socket.send(oldMessage(from, to, 0, REQUEST, requestBytes), target);
        assertThat(socket.receive().bytes()).isEqualTo(oldMessage(to, from, 0, ACK, ackBytes));
        assertThat(socket.receive().bytes()).isEqualTo(oldMessage(to, from, 1, REQUEST, requestBytes));
        socket.send(oldMessage(from, to, 1, ACK, ackBytes), target);
        assertThat(socket.receive().bytes()).isEqualTo(oldMessage(to, from, 2, REQUEST, requestBytes));
    }

    private static byte[] oldMessage(String from, String to, int sequence, int op, int bytes) throws IOException {
        ByteBuffer message = ByteBuffer.allocate(60 + PATTERN.length)
                .putInt(sequence)
                .putInt(number(from))
                .putInt(number(to))
                .putChar((char) (PORT + 1))
                .putChar((char) (PORT + 1))
                .put(18, (byte) op)
                .put(60, PATTERN);
        return Arrays.copyOf(message.array(), bytes);
    }

    private void ackPlainRequests() throws IOException {
        for (int sequence = 0; sequence <= 10; sequence++) {
            receive();
            sendAck();
        }
    }

    private void sendAck() throws IOException {
        pair.writeAck(messages.ack);
        socket.send(messages.ack, target);
        pair.onAckSent();
    }

    private void ackWithNoRdmaOp() throws IOException {
        pair.writeAck(messages.ack);
        socket.send(messages.ack.put(19, (byte) 0), target);
        pair.onAckSent();
    }
}
