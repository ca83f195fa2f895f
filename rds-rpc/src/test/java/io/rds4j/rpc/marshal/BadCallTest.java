package io.rds4j.rpc.marshal;

import static io.rds4j.ib.packet.Samples.hex;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.ReadSegment;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.chunk.TransportHeader.Kind;
import io.rds4j.rpc.xdr.Xdr;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** How a server answers a bad header. Messages are words in hex, and the xid is 7. */
class BadCallTest {
    private static final String MSG = "7 1 20 0 ";
    private static final String NOMSG = "7 1 20 1 ";
    private static final String SEGMENT = " a 4 0 1000 ";

    /** Ends a read list, and adds no other chunk and a body of 16 bytes. */
    private static final String BODY = " 0 0 0 7 0 0 0";

    private static final byte[] EVERY_LIST =
            words(MSG + "1 8 a 5 0 0 1 14 b 4 0 0 0 1 2" + SEGMENT + SEGMENT + "0 1 1" + SEGMENT + "7 5 4");

    private final CallFixture fixture = new CallFixture(7, CallFixture.LIMITS);

    @Test
    void someMessagesAreDropped() {
        for (String message : List.of(
                "7", MSG + "0 0", "7 2 20 0 0 0", "7 1 20 3 0 0 0", "7 1 20 4 2", "7 1 20 4 1 1 1", "7 1 20 4 9 0 0")) {
            assertThat(refusal(words(message)).answer(64)).as(message).isNull();
        }
    }

    @Test
    void anUnknownVersionIsEchoed() {
        TransportHeader answer = refusal(words("7 9 20 0" + BODY)).answer(64);

        assertThat(CallFixture.message(answer, new byte[0])).isEqualTo(words("7 9 40 4 1 1 1"));
    }

    @Test
    void badProceduresMarkersAndXids() {
        errChunk("7 1 20 2" + BODY, "procedure 2");
        errChunk("7 1 20 ffffffff" + BODY, "procedure 4294967295");
        errChunk(MSG + "2 0 0 7", "marker is 2");
        errChunk(MSG + "0 ffffffff 0 7", "marker is 4294967295");
        errChunk(MSG + "0 0 100 7", "marker is 256");
        errChunk(MSG + "0 0 0 8", "differ in xid");
        errChunk(MSG + "0 0 0", "too short to have an xid");
    }

    @Test
    void hugeCounts() {
        errChunk(MSG + "0 1 ffffffff" + SEGMENT, "4294967295 segments");
        errChunk(MSG + "0 0 1 10000001" + SEGMENT, "268435457 segments");
        errChunk(MSG + "0 1 400" + SEGMENT, "ends inside");
        errChunk(MSG + "0 " + "1 0 ".repeat(30_000) + "0 0 7", "over 64 write chunks");
        errChunk(MSG + ("1 8" + SEGMENT).repeat(1025) + BODY, "over 1024 read segments");
        errChunk(
                MSG
                        + IntStream.rangeClosed(1, 65)
                                .mapToObj(i -> "1 " + Integer.toHexString(8 * i) + SEGMENT)
                                .collect(Collectors.joining())
                        + BODY,
                "over 64 read chunks");
    }

    @Test
    void lengthsThatWrapOrPassTheLimit() {
        errChunk(MSG + "1 8 a fffffffc 0 0" + BODY, "too long");
        errChunk(MSG + "1 8 a 10 ffffffff fffffff8" + BODY, "wraps");
        errChunk(MSG + "1 8 a 7fffffff 0 0 1 8 a 7fffffff 0 0 1 8 a 6 0 0" + BODY, "4294967300 bytes exceeds");
        errChunk(MSG + "1 8 a ffff1 0 0" + BODY, "1048580 bytes exceeds");
        errChunk(NOMSG + "1 0 a 100001 0 0 0 0 0", "exceeds");
        errChunk(MSG + "0 1 2 a 7fffffff 0 0 a 1 0 0 0 0 7", "too long");
    }

    @Test
    void badPositions() {
        errChunk(MSG + "1 6" + SEGMENT + BODY, "unaligned");
        errChunk(MSG + "1 fffffffc" + SEGMENT + BODY, "too large");
        errChunk(MSG + "1 7ffffffc" + SEGMENT + BODY, "past the end");
        errChunk(MSG + "1 14" + SEGMENT + BODY, "past the end");
        errChunk(MSG + "1 c" + SEGMENT + "1 8 a 5 0 0" + BODY, "overlaps");
        errChunk(MSG + "1 8" + SEGMENT + "1 18" + SEGMENT + BODY, "past the end");
    }

    @Test
    void aLongCallNeedsItsChunkAndNoOtherCallHasOne() {
        errChunk(NOMSG + "0 0 0", "no chunk");
        errChunk(NOMSG + "0 0 1 1" + SEGMENT, "no chunk at position 0");
        errChunk(NOMSG + "1 8" + SEGMENT + "0 0 0", "no chunk at position 0");
        errChunk(NOMSG + "1 0 a 3 0 0 0 0 0", "too short");
        errChunk(MSG + "1 0" + SEGMENT + BODY, "MSG has a chunk at position 0");
    }

    @Test
    void aLongCallsXidIsComparedOnceItIsFetched() throws IOException {
        List<ReadSegment> reads = List.of(new ReadSegment(0, fixture.memory.readable(hex("00000008"))));
        IncomingCall call = fixture.accept(
                CallFixture.message(TransportHeader.message(7, 1, Kind.NOMSG, reads, List.of(), null), new byte[0]));

        assertThat(assertThrows(ChunkException.class, call::decoder).answer(1).kind())
                .isEqualTo(Kind.ERR_CHUNK);
        call.close();
        assertThat(fixture.memory.lentBuffers()).isZero();
    }

    @Test
    void everyTruncationIsRefused() throws IOException {
        int header = fixture.accept(EVERY_LIST).header().length();

        for (int length = 0; length < EVERY_LIST.length; length++) {
            ChunkException refusal = refusal(Arrays.copyOf(EVERY_LIST, length));
            assertThat(refusal.answer(1) == null).as("dropped at %d", length).isEqualTo(length < 28);
            assertThat(refusal.isCutShort()).as("cut at %d", length).isEqualTo(length < header);
        }
    }

    @Test
    void damageIsRefusedOrLeavesAHeaderThatMeansTheSame() {
        int[] awkward = {0, 1, 2, 3, 4, 8, 64, 1024, -1, -4, Integer.MAX_VALUE, Integer.MIN_VALUE};
        SplittableRandom random = new SplittableRandom(6);
        int accepted = 0;
        for (int i = 0; i < 5000; i++) {
            byte[] message = EVERY_LIST.clone();
            for (int changes = random.nextInt(1, 4); changes > 0; changes--) {
                ByteBuffer.wrap(message)
                        .putInt(4 * random.nextInt(message.length / 4), awkward[random.nextInt(awkward.length)]);
            }
            try {
                byte[] again = CallFixture.message(fixture.accept(message).header(), CallFixture.body(message));
                assertThat(again).isEqualTo(message);
                accepted++;
            } catch (ChunkException refused) {
                assertThat(refused.getMessage()).isNotEmpty();
            }
        }
        assertThat(accepted).isBetween(500, 4500);
        assertUntouched();
    }

    @Test
    void aResultThatFitsNothingOfferedIsRefusedBeforeAnyWrite() throws IOException {
        var results = Xdr.array(Xdr.bulk(5000), 2);
        ByteBuffer fits = ByteBuffer.allocate(4);

        fixture.accept(words(MSG + "0 1 1" + SEGMENT + "1 1" + SEGMENT + "0 0 7"));
        errChunk(
                assertThrows(ChunkException.class, () -> fixture.reply(results, List.of(fits, ByteBuffer.allocate(5)))),
                "write chunk of 4");
        List<ByteBuffer> large = List.of(fits, ByteBuffer.allocate(1024));
        fixture.accept(words(MSG + "0 1 1" + SEGMENT + "0 0 7"));
        errChunk(assertThrows(ChunkException.class, () -> fixture.reply(results, large)), "no reply chunk");
        fixture.accept(words(MSG + "0 1 1" + SEGMENT + "0 1 1" + SEGMENT + "7"));
        errChunk(assertThrows(ChunkException.class, () -> fixture.reply(results, large)), "reply chunk of 4");
        fixture.accept(words(MSG + "0 0 1 40" + SEGMENT.repeat(64) + "7"));
        errChunk(assertThrows(ChunkException.class, () -> fixture.reply(results, large)), "echo");
        assertUntouched();
    }

    private void errChunk(String message, String why) {
        errChunk(refusal(words(message)), why);
    }

    private static void errChunk(ChunkException refusal, String why) {
        assertThat(refusal).hasMessageContaining(why);
        assertThat(CallFixture.message(refusal.answer(64), new byte[0])).isEqualTo(words("7 1 40 4 2"));
    }

    private ChunkException refusal(byte[] message) {
        ChunkException refusal = assertThrows(ChunkException.class, () -> fixture.accept(message));
        assertUntouched();
        return refusal;
    }

    private void assertUntouched() {
        assertThat(fixture.memory.issued).isEmpty();
        assertThat(fixture.memory.allocated).isZero();
    }

    static byte[] words(String text) {
        String[] words = text.trim().split(" +", -1);
        ByteBuffer bytes = ByteBuffer.allocate(4 * words.length);
        for (String word : words) bytes.putInt(Integer.parseUnsignedInt(word, 16));
        return bytes.array();
    }
}
