package io.rds4j.rpc.marshal;

import static io.rds4j.ib.packet.Samples.hex;
import static io.rds4j.rpc.marshal.BadCallTest.words;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.ReadSegment;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.chunk.TransportHeader.Kind;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** The operations of the two streams. */
class StreamTest {
    private final CallFixture fixture = new CallFixture(7, new ChunkLimits(16, 8, 1024));
    private final FakeMemory memory = fixture.memory;

    @Test
    void peekSkipAndPosition() throws IOException {
        ChunkDecoder in = decoder("7 1 2 3");

        assertThat(in.peekInt()).isEqualTo(1);
        in.skip(5);
        assertThat(in.position()).isEqualTo(12);
        fails(in, in::getLong, "ends at 16");
        fails(in, () -> in.skip(5), "ends at 16");
        fails(in, () -> in.skip(Integer.MAX_VALUE), "ends at 16");
        fails(in, () -> in.skip(-4), "negative");
        fails(in, () -> in.getFixed(-1), "negative");
        for (int target : new int[] {-4, 6, 20}) fails(in, () -> in.position(target), "position");
        in.position(16);
        fails(in, in::peekInt, "ends at 16");
        in.position(8);
        assertThat(in.getLong()).isEqualTo(0x2_0000_0003L);
    }

    @Test
    void aViewStopsAtTheThresholdTheEndAndAChunk() throws IOException {
        ChunkDecoder plain = decoder("7 1 2 3 4 5");
        for (int length : new int[] {-4, 3, 16}) assertThat(plain.view(length)).isEmpty();
        assertThat(plain.view(12)).contains(ByteBuffer.wrap(words("1 2 3")));
        assertThat(plain.view(12)).isEmpty();
        assertThat(plain.getInt()).isEqualTo(4);

        ChunkDecoder chunked = decoder("7 1 4 9", read(12, "01020304"));
        assertThat(chunked.view(8)).isEmpty();
        assertThat(chunked.view(4).orElseThrow().isReadOnly()).isTrue();
    }

    @Test
    void aChunkHoldsItsItemWithOrWithoutThePad() throws IOException {
        for (String tail : List.of("05", "05ffffff")) {
            ChunkDecoder in = decoder("7 5 2 9", read(8, "010203"), read(20, "0a0b"), read(8, "04" + tail));

            assertThat(in.getBulk(5)).isEqualTo(ByteBuffer.wrap(hex("0102030405")));
            assertThat(in.getFixed(in.getInt())).isEqualTo(hex("0a0b"));
            assertThat(in.getInt()).isEqualTo(9);
            in.finish();
        }
    }

    @Test
    void aStringMayComeInAChunk() throws IOException {
        ChunkDecoder in = decoder("7 2 9", read(8, "6162"));

        assertThat(Xdr.string(2).decode(in)).isEqualTo("ab");
        assertThat(in.getInt()).isEqualTo(9);
        in.finish();
    }

    @Test
    void aChunkThatIsTooShortOrTooBigIsNotRead() throws IOException {
        ChunkDecoder shorter = decoder("7 5 4", read(8, "01020304"), read(16, "05060708"));
        fails(shorter, () -> shorter.getBulk(99), "too short");
        for (String bytes : List.of("010203040506", "010203040506070809")) {
            ChunkDecoder bigger = decoder("7 5", read(8, bytes));
            fails(bigger, () -> bigger.getBulk(99), "too big");
            fails(bigger, () -> bigger.getBulk(4), "limit of 4");
            fails(bigger, bigger::finish, "no argument");
        }
        assertThat(memory.issued).isEmpty();
        assertThat(memory.allocated).isZero();
    }

    @Test
    void movingBackDoesNotRewindTheChunks() throws IOException {
        ChunkDecoder in = decoder("7 4", read(8, "01020304"));
        in.getBulk(4);
        in.position(4);

        fails(in, () -> in.getBulk(4), "ends at 8");
    }

    @Test
    void aDeferredBlockIsFetchedLaterInClampedPieces() throws IOException {
        ChunkDecoder in = decoder("7 7 0 1", read(8, "0102030405"), read(8, "060700"));
        fails(in, () -> in.getDeferred(6), "limit of 6");
        DeferredBlock block = in.getDeferred(7);
        assertThat(in.getDeferred(7).remaining()).isZero();
        fails(in, () -> in.getDeferred(7), "ends at 16");
        assertThat(memory.issued).isEmpty();

        ByteBuffer into = ByteBuffer.allocate(9);
        assertThat(block.read(into.limit(3))).isEqualTo(3);
        assertThat(block.read(into.limit(9))).isEqualTo(4);

        assertThat(into.array()).isEqualTo(hex("01020304 05060700 00"));
        assertThat(memory.issued)
                .containsExactly(
                        new Segment(1, 3, 1L << 32), new Segment(1, 2, (1L << 32) + 3), new Segment(2, 2, 2L << 32));
        assertThat(memory.allocated).isZero();
    }

    @Test
    void aDeferredBlockEndsWithItsCall() throws IOException {
        DeferredBlock block = decoder("7 1", read(8, "01")).getDeferred(1);
        fixture.server.close();

        assertThatThrownBy(() -> block.read(ByteBuffer.allocate(1))).hasMessageContaining("has ended");
        assertThat(block.remaining()).isOne();
    }

    @Test
    void aFailedReadMovesNothingAndBorrowsNothing() throws IOException {
        ChunkDecoder in = decoder("7 1", read(8, "01"));
        memory.readsFail = true;

        assertThatThrownBy(() -> in.getBulk(1)).isInstanceOf(UncheckedIOException.class);

        assertThat(memory.lentBuffers()).isZero();
        memory.readsFail = false;
        assertThat(in.getBulk(1).get()).isOne();
    }

    @Test
    void anEncoderGoesBackToFillInACount() {
        ChunkEncoder out = fixture.client.encoder(1024);
        out.position(4);
        for (int length : new int[] {-4, 3, 16}) assertThat(out.view(length)).isEmpty();
        out.view(8).orElseThrow().putInt(5);
        out.position(0);
        out.putInt(2);

        assertThat(out.inline()).isEqualTo(ByteBuffer.wrap(words("2 5 0")));
        assertThatThrownBy(() -> out.putBulk(ByteBuffer.allocate(16))).hasMessageContaining("at the end");
        assertThatThrownBy(() -> out.position(-4)).isInstanceOf(XdrException.class);
    }

    @Test
    void anEncodersLimitCountsChunksAndAFailureMovesNothing() {
        ChunkEncoder out = fixture.client.encoder(1024);
        out.putBulk(ByteBuffer.allocate(1013));

        assertThat(out.view(8)).isEmpty();
        assertThat(out.overflowed()).isFalse();
        assertThatThrownBy(() -> out.putLong(1)).hasMessageContaining("limit of 1024");
        assertThatThrownBy(() -> out.putBulk(ByteBuffer.allocate(1))).hasMessageContaining("limit of 1024");
        assertThat(out.overflowed()).isTrue();
        assertThat(out.position()).isEqualTo(4);
    }

    @Test
    void aSpareSegmentOrChunkIsEchoedEmpty() throws IOException {
        ByteBuffer target = ByteBuffer.allocate(5);
        memory.add(new Segment(0xa, 5, 0), target, true);
        fixture.accept(words("7 1 1 0 0 1 2 a 5 0 0 b 4 0 0 1 1 c 9 0 0 0 0 7"));

        assertThat(fixture.reply(Xdr.bulk(5), ByteBuffer.wrap(hex("0102030405"))))
                .isEqualTo(words("7 1 40 0 0 1 2 a 5 0 0 b 0 0 0 1 1 c 0 0 0 0 0 7 5"));
        assertThat(target.array()).isEqualTo(hex("0102030405"));
    }

    private ReadSegment read(int position, String bytes) {
        return new ReadSegment(position, memory.readable(hex(bytes)));
    }

    /** Returns a stream that has passed the xid. */
    private ChunkDecoder decoder(String body, ReadSegment... reads) throws IOException {
        TransportHeader header = TransportHeader.message(7, 1, Kind.MSG, List.of(reads), List.of(), null);
        ChunkDecoder in =
                fixture.accept(CallFixture.message(header, words(body))).decoder();
        in.skip(4);
        return in;
    }

    private static void fails(ChunkDecoder in, ThrowingCallable operation, String why) {
        int before = in.position();
        assertThatThrownBy(operation).isInstanceOf(XdrException.class).hasMessageContaining(why);
        assertThat(in.position()).isEqualTo(before);
    }
}
