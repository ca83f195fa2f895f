package io.rds4j.rpc.marshal;

import static io.rds4j.rpc.marshal.BadCallTest.words;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.ReadSegment;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.chunk.TransportHeader.Kind;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import io.rds4j.rpc.xdr.XdrException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a client offers, and what it accepts in return. */
class ClientSideTest {
    private static final XdrCodec<ByteBuffer> BULK = Xdr.bulk(4096);
    private static final XdrCodec<List<ByteBuffer>> BULKS = Xdr.array(BULK, 4);
    private static final String MSG = "7 1 40 0 ";

    private final CallFixture fixture = new CallFixture(7, CallFixture.LIMITS);
    private final FakeMemory memory = fixture.memory;

    record Hidden(List<ByteBuffer> first, ByteBuffer last) {}

    @Test
    void itemsAtTheThresholdGoInChunksWithNoCopyAndPositionsCountEarlierOnes() throws IOException {
        fixture.inlineLimit = 4096;
        List<ByteBuffer> items = List.of(direct(1025), direct(1023), direct(1024));

        byte[] call = fixture.call(BULKS, items, Xdr.VOID);
        items.get(2).put(0, (byte) 9);

        assertThat(CallFixture.header(call).reads())
                .extracting(ReadSegment::position)
                .containsExactly(12, 12 + 1028 + 4 + 1024 + 4);
        assertThat(memory.allocated).isZero();
        assertThat(fixture.arguments(call, BULKS)).isEqualTo(items);
    }

    @Test
    void aSmallItemGoesInAChunkIfItDoesNotFit() throws IOException {
        TransportHeader header = CallFixture.header(fixture.call(BULKS, List.of(direct(600), direct(600)), Xdr.VOID));

        assertThat(header.kind()).isEqualTo(Kind.MSG);
        assertThat(header.reads()).extracting(ReadSegment::position).containsExactly(616);
    }

    @Test
    void withOneReadChunkAllowedMoreItemsMakeALongCall() throws IOException {
        CallFixture linux = new CallFixture(7, new ChunkLimits(1024, 1, 1 << 20));

        TransportHeader header = CallFixture.header(linux.call(BULKS, List.of(direct(2001), direct(2001)), Xdr.VOID));

        assertThat(header.kind()).isEqualTo(Kind.NOMSG);
        assertThat(header.reads()).extracting(ReadSegment::position).containsExactly(0);
    }

    @Test
    void aResultBufferOfAnySizeButZeroMakesAChunk() throws IOException {
        fixture.client.offerResult(direct(0));
        fixture.client.offerResult(direct(8));
        fixture.client.offerResult(ByteBuffer.allocate(1024));

        TransportHeader header = CallFixture.header(fixture.call(Xdr.VOID, null, Xdr.fixedArray(Xdr.bulk(16), 3)));

        assertThat(header.writes()).extracting(chunk -> chunk.length()).containsExactly(0, 8, 1024);
        assertThat(header.reply()).isNull();
    }

    @Test
    void aReplyChunkIsOfferedExactlyWhenTheReplyMightNotFit() throws IOException {
        assertThat(CallFixture.header(fixture.call(Xdr.VOID, null, Xdr.opaque(988)))
                        .reply())
                .isNull();
        assertThat(CallFixture.header(fixture.call(Xdr.VOID, null, Xdr.opaque(989)))
                        .reply()
                        .length())
                .isEqualTo(1000);
    }

    @Test
    void itemsThatATypeDoesNotDeclareTakeNoOtherItemsChunk() throws IOException {
        XdrCodec<Hidden> codec =
                Xdr.record(Hidden.class, Xdr.<List<ByteBuffer>>recursive(self -> BULKS), Xdr.bulk(2000));
        Hidden value = new Hidden(List.of(direct(4096)), direct(2000));

        fixture.accept(fixture.call(Xdr.VOID, null, codec));

        assertThat(fixture.results(fixture.reply(codec, value), codec)).isEqualTo(value);
    }

    @Test
    void aFailureToExposeLeavesNothingBehind() {
        memory.exposuresLeft = 2;

        assertThatThrownBy(() -> fixture.call(BULKS, List.of(direct(2000), ByteBuffer.allocate(2000)), BULK))
                .hasMessage("out of handles");

        assertThat(memory.liveHandles()).isZero();
        assertThat(memory.lentBuffers()).isZero();
    }

    @Test
    void sendingAgainRevokesTheOldHandles() throws IOException {
        byte[] first = fixture.call(BULK, direct(2000), BULK);
        byte[] second = fixture.send();

        assertThat(memory.liveHandles()).isEqualTo(2);
        assertThat(second).isNotEqualTo(first).endsWith(CallFixture.body(first));
        fixture.client.close();
        fixture.client.close();
        assertThat(memory.liveHandles() + memory.lentBuffers()).isZero();
    }

    @Test
    void anEchoMustMatchTheOffer() throws IOException {
        refused(MSG + "0 0 0 7 0", "0 write chunks for 1");
        refused(MSG + "0 1 1 a 4 0 100 0 0 7 4", "1 segments for 2");
        refused(MSG + "0 1 2 c 4 0 100 b 0 0 200 0 0 7 4", "not offered");
        refused(MSG + "0 1 2 a 4 0 104 b 0 0 200 0 0 7 4", "not offered");
        refused(MSG + "0 1 2 a 9 0 100 b 0 0 200 0 0 7 9", "grew from 8 to 9");
        refused(MSG + "0 1 2 a 4 0 100 b 4 0 200 0 0 7 8", "partly filled");
        refused(MSG + "0 1 2 a 0 0 100 b 0 0 200 0 1 1 c 0 0 0 7 0", "reply chunk that was not offered");
        refused(MSG + "1 8 a 4 0 100 0 1 2 a 0 0 100 b 0 0 200 0 0 7 0", "read list");
        refused(MSG + "0 1 2 a 0 0 100 b 0 0 200 0 0 8 0", "xid");
        refused("7 1 40 4 2", "ERR_CHUNK");
    }

    @Test
    void aWriteChunkHoldsItsItemWithOrWithoutThePad() throws IOException {
        String ten = MSG + "0 1 2 a 8 0 100 b 2 0 200 0 0 7 ";

        assertThat(offerTwoSegments().results(words(ten + "a"), BULK).remaining())
                .isEqualTo(10);
        assertThat(offerTwoSegments()
                        .results(words(MSG + "0 1 2 a 8 0 100 b 4 0 200 0 0 7 9"), BULK)
                        .remaining())
                .isEqualTo(9);
        for (String length : List.of("9", "b", "0")) {
            assertThatThrownBy(() -> offerTwoSegments().results(words(ten + length), BULK))
                    .isInstanceOf(XdrException.class)
                    .hasMessageContaining("holds 10 bytes");
        }
        assertThatThrownBy(() -> offerTwoSegments().results(words(ten + "0"), Xdr.INT))
                .hasMessageContaining("no result belongs");
    }

    private static void refused(String reply, String why) throws IOException {
        CallFixture offered = offerTwoSegments();

        assertThatThrownBy(() -> offered.results(words(reply), BULK))
                .isInstanceOf(ChunkException.class)
                .hasMessageContaining(why);
        assertThat(offered.memory.liveHandles()).isZero();
    }

    private static CallFixture offerTwoSegments() throws IOException {
        CallFixture offered = new CallFixture(7, CallFixture.LIMITS);
        offered.memory.script.addAll(List.of(new Segment(0xa, 8, 0x100), new Segment(0xb, 8, 0x200)));
        offered.client.offerResult(direct(16));
        offered.call(Xdr.VOID, null, BULK);
        return offered;
    }

    private static ByteBuffer direct(int length) {
        return ByteBuffer.allocateDirect(length);
    }
}
