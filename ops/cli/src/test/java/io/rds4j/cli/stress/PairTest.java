package io.rds4j.cli.stress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.cli.stress.wire.Options;
import io.rds4j.cli.stress.wire.OptionsTest;
import io.rds4j.cli.stress.wire.Patterns;
import io.rds4j.cli.stress.wire.StressHeader;
import io.rds4j.cli.stress.wire.StressHeader.Transfer;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PairTest {
    private static final long ADDRESS = 0xFFFF_8001_0203_0405L;
    private static final long COOKIE = 0x8000_0010_0000_0300L;

    private Messages messages;
    private Pair active;
    private Pair passive;

    @Test
    void theHeaderIs63BytesAndThePatternFollowsAtOnce() throws Exception {
        begin("", 1);
        request();
        byte[] bytes = new byte[1024];
        messages.request.get(bytes);
        assertThat(HexFormat.of().formatHex(bytes, 0, 71))
                .isEqualTo("00000000" + "0a000001" + "0a000002" + "0fa1" + "0fa2" + "0000" + "01" + "00".repeat(44)
                        + "0b3e694ca73ac508");
        assertThat(HexFormat.of().formatHex(bytes, 63 + 255, 63 + 258)).isEqualTo("100c68");
        assertThat(messages.ack.capacity()).isEqualTo(63);
    }

    @Test
    void aMessageTakesItsSequenceWhenItIsSent() throws Exception {
        begin("-d 2", 0);
        passive.accept(request(), 1024, 0);
        // Two sends are refused, and then a request overtakes the ack.
        passive.writeAck(messages.ack);
        passive.writeRequest(messages.request, Transfer.NONE);
        passive.writeRequest(messages.request, Transfer.NONE);
        passive.onRequestSent(Transfer.NONE, 0);
        assertThat(messages.request.getInt(0)).isZero();
        assertThat(ack().getInt(0)).isEqualTo(1);
    }

    @Test
    void acksGoFirstAndTheDepthBoundsRequests() throws Exception {
        begin("-d 2", 0);
        passive.accept(request(), 1024, 0);
        assertThat(List.of(active.mayRequest(), passive.mayRequest())).containsExactly(true, false);
        passive.accept(request(), 1024, 0);
        assertThat(active.mayRequest()).isFalse();
        assertThatThrownBy(() -> passive.accept(messages.request.putInt(0, 2), 1024, 0))
                .hasMessageEndingWith("op is 1, expected 2, since every slot is in use");
        active.accept(ack(), 63, 0);
        assertThat(active.mayRequest()).isTrue();
        assertThat(StressHeader.slot(request())).isZero();
    }

    @Test
    void aOneWayRunHasNoRequestsFromThePassiveSide() throws Exception {
        begin("-o 1", 0);
        assertThat(passive.mayRequest()).isFalse();
        passive.writeRequest(messages.request, Transfer.NONE);
        assertThatThrownBy(() -> active.accept(messages.request, 1024, 0)).hasMessageEndingWith("the run is one-way");
    }

    @ParameterizedTest
    @CsvSource({"0, 0, 121", "0, 1, 212", "1, 1, 111", "2, 0, 222"})
    void rdmaBeginsAboveSequenceTenAndFollowsTheMode(int mode, int remoteTask, String expected) throws Exception {
        begin("-D 8 -M " + mode, remoteTask);
        List<String> ops = new ArrayList<>();
        for (int i = 0; i < 14; i++) {
            passive.accept(request(), 1024, COOKIE);
            active.accept(ack(), 63, 0);
            ops.add("" + messages.ack.get(19));
        }
        assertThat(String.join("", ops)).isEqualTo("0".repeat(11) + expected);
    }

    @Test
    void anAckEchoesTheBufferAddressExactlyAndFillsInTheCookie() throws Exception {
        beginRdma();
        ByteBuffer request = request().putLong(28, 24).putLong(44, 1);
        passive.accept(request, 1024, COOKIE);
        assertThat(passive.owedTransfer().offset()).isEqualTo(24);
        assertThat(ack().getLong(20)).isEqualTo(ADDRESS);
        assertThat(messages.ack.slice(19, 41))
                .isEqualByComparingTo(request.putLong(44, COOKIE).slice(19, 41));
    }

    @ParameterizedTest
    @CsvSource({"7, 1", "0, 0"})
    void theHeadersCookieServesIfNoOtherComesAndNoneBringsAPlainAck(long cookie, byte rdmaOp) throws Exception {
        beginRdma();
        passive.accept(request().putLong(44, cookie), 1024, 0);
        assertThat(ack().get(19)).isEqualTo(rdmaOp);
        assertThat(messages.ack.getLong(44)).isEqualTo(cookie);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            3  | sequence is 139, expected 11
            7  | sender's address is 10.0.0.129, expected 10.0.0.1
            11 | receiver's address is 10.0.0.130, expected 10.0.0.2
            12 | sender's port is 36769, expected 4001
            14 | receiver's port is 36769, expected 4001
            17 | slot is 128, expected 0
            18 | op is 129, expected 1 or 2
            19 | RDMA op is 129, expected 0, 1 or 2
            28 | remote offset is 9223372036854775808, expected less than 2^63
            52 | RDMA size is 2147483656, expected 8
            59 | RDMA buffer count is 129, expected 1
            """)
    void aWrongFieldOfARequestIsNamed(int offset, String problem) throws Exception {
        beginRdma();
        assertThatThrownBy(() -> passive.accept(flip(request(), offset), 1024, COOKIE))
                .hasMessage("message 11 from 10.0.0.1:4001 to port 4001: " + problem);
    }

    @ParameterizedTest
    @CsvSource({
        "17, slot",
        "19, RDMA op",
        "27, buffer address",
        "35, remote offset",
        "36, RDMA pattern",
        "44, cookie",
        "55, RDMA size",
        "56, RDMA buffer count"
    })
    void aWrongFieldOfAnAckIsNamed(int offset, String field) throws Exception {
        beginRdma();
        passive.accept(request(), 1024, COOKIE);
        assertThatThrownBy(() -> active.accept(flip(ack(), offset), 63, 0)).hasMessageContaining(": " + field + " is ");
    }

    @Test
    void aWrongSizeAndAnAckOrRdmaThatNobodyAskedForAreNamed() throws Exception {
        begin("", 0);
        ByteBuffer request = request();
        assertThatThrownBy(() -> passive.accept(request, 59, 0))
                .hasMessageEndingWith("size is 59, expected at least 60");
        assertThatThrownBy(() -> passive.accept(request, 1025, 0)).hasMessageEndingWith("size is 1025, expected 1024");
        assertThatThrownBy(() -> passive.accept(request.put(19, (byte) 1), 1024, 0))
                .hasMessageEndingWith("RDMA op is 1, expected 0");
        assertThatThrownBy(() -> passive.accept(request.put(18, (byte) 2), 63, 0))
                .hasMessageEndingWith("no request is outstanding");
    }

    @Test
    void anyWrongWordOfRdmaDataIsFound() {
        for (int bytes = 0; bytes <= 70; bytes++) {
            ByteBuffer buffer = ByteBuffer.allocate(bytes);
            Patterns.fill(buffer, bytes, ADDRESS);
            assertThat(Patterns.firstWrongWord(buffer, bytes, ADDRESS)).isEqualTo(-1);
            for (int at = 0; at < bytes / 8 * 8; at++) {
                assertThat(Patterns.firstWrongWord(flip(buffer, at), bytes, ADDRESS))
                        .isEqualTo(at / 8 * 8);
                flip(buffer, at);
            }
        }
    }

    private void begin(String flags, int passiveTask) throws Exception {
        Options options = OptionsTest.options(flags);
        messages = new Messages(options);
        active = new Pair(new StressSide(options, true, 0x0A000001, 0x0A000002, 1), 0, passiveTask);
        passive = new Pair(new StressSide(options, false, 0x0A000002, 0x0A000001, 2), passiveTask, 0);
    }

    private void beginRdma() throws Exception {
        begin("-D 8", 0);
        while (!active.nextRequestHasRdma()) {
            passive.accept(request(), 1024, 0);
            active.accept(ack(), 63, 0);
        }
    }

    private ByteBuffer request() {
        Transfer transfer = active.nextRequestHasRdma() ? active.nextTransfer(ADDRESS) : Transfer.NONE;
        active.writeRequest(messages.request, transfer);
        active.onRequestSent(transfer.withCookie(COOKIE), 0);
        return messages.request;
    }

    private ByteBuffer ack() {
        passive.writeAck(messages.ack);
        passive.onAckSent();
        return messages.ack;
    }

    private static ByteBuffer flip(ByteBuffer buffer, int offset) {
        return buffer.put(offset, (byte) (buffer.get(offset) ^ 0x80));
    }
}
