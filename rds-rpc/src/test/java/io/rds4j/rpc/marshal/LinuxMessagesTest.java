package io.rds4j.rpc.marshal;

import static io.rds4j.rpc.marshal.Recording.item;
import static io.rds4j.rpc.marshal.Recording.items;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ib.packet.Opcode;
import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.RdmaChunk;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.chunk.TransportHeader.Kind;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import io.rds4j.rpc.xdr.XdrSize;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Each of our sides replaces a kernel in the recording, and must send the same bytes unless a test says otherwise. */
class LinuxMessagesTest {
    @Test
    void everyMessageIsRebuiltByteForByte() throws IOException {
        List<byte[]> sends = sends();

        assertThat(sends).hasSize(38);
        for (byte[] send : sends) {
            TransportHeader header = CallFixture.header(send);
            byte[] body = header.kind() == Kind.MSG ? again(CallFixture.body(send)) : new byte[0];
            assertThat(CallFixture.message(header, body)).isEqualTo(send);
        }
    }

    @Test
    void aWriteByReadChunk() throws IOException {
        byte[] call = item(79);
        Segment segment = CallFixture.header(call).reads().get(0).segment();
        ByteBuffer data = ByteBuffer.wrap(items(82, 101));
        CallFixture fixture = fixture(call);
        fixture.memory.add(segment, data, false);

        Nfs.Write write = fixture.arguments(call, Nfs.WRITE);
        assertThat(write.data()).isEqualTo(data);
        assertThat(fixture.memory.issued).containsExactly(operation(81));

        fixture.memory.script.add(segment);
        assertThat(fixture.call(Nfs.WRITE, write, Nfs.REPLY)).isEqualTo(call);
    }

    @Test
    void aReadByWriteChunk() throws IOException {
        byte[] call = item(44);
        byte[] file = items(46, 65);
        ByteBuffer target = ByteBuffer.allocateDirect(0x5000).put(0, file);
        CallFixture fixture = fixture(call);
        fixture.memory.script.addAll(CallFixture.header(call).writes().get(0).segments());
        fixture.client.offerResult(target);

        assertThat(fixture.call(Nfs.READ, fixture.arguments(call, Nfs.READ), Nfs.DATA))
                .isEqualTo(call);
        Nfs.Data data = fixture.results(item(66), Nfs.DATA);
        assertThat(data.data()).isEqualTo(ByteBuffer.wrap(file));

        ByteBuffer written = ByteBuffer.allocate(0x5000);
        fixture.memory.add(CallFixture.header(call).writes().get(0).segments().get(0), written, true);
        assertThat(fixture.reply(Nfs.DATA, data)).isEqualTo(item(66));
        assertThat(fixture.memory.issued).containsExactly(operation(46));
        assertThat(written.array()).startsWith(file);
    }

    @Test
    void aListingByAReplyChunkOfThreeSegments() throws IOException {
        byte[] call = item(114);
        byte[] message = items(116, 118);
        RdmaChunk offer = CallFixture.header(call).reply();
        Nfs.Listing listing = Nfs.LISTING.fromBytes(message);
        assertThat(listing.entries()).extracting(Nfs.Entry::name).contains(".", "..", "more", "numbers");

        CallFixture fixture = fixture(call);
        fixture.memory.script.addAll(offer.segments());
        fixture.client.encoder(4096).putFixed(ByteBuffer.wrap(CallFixture.body(call)));
        fixture.client.expect(0, XdrSize.of(offer.length()));
        assertThat(fixture.send()).isEqualTo(call);

        fixture.accept(call);
        fixture.inlineLimit = 128; // Linux uses the chunk even when the reply would fit.
        assertThat(fixture.reply(Nfs.LISTING, listing)).isEqualTo(item(119));
        assertThat(fixture.results(item(119), Nfs.LISTING)).isEqualTo(listing);
        assertThat(Nfs.LISTING.toBytes(listing)).isEqualTo(message);
    }

    /** So the recording has no inline reply to a call that offered one. */
    @Test
    void linuxUsesEveryReplyChunkHoweverShortTheReply() throws IOException {
        List<Kind> kinds = new ArrayList<>();
        for (byte[] send : sends()) {
            if (CallFixture.header(send).reply() != null) {
                kinds.add(CallFixture.header(send).kind());
            }
        }
        assertThat(kinds)
                .as("five calls, each with its reply")
                .isEqualTo(Collections.nCopies(5, List.of(Kind.MSG, Kind.NOMSG)).stream()
                        .flatMap(List::stream)
                        .toList());
    }

    /** Here the bytes differ from Linux's, since we save the WRITE. */
    @Test
    void aListingThatFitsGoesInlineAndEchoesItsReplyChunkEmpty() throws IOException {
        byte[] call = item(114);
        byte[] message = items(116, 118);
        Nfs.Listing listing = Nfs.LISTING.fromBytes(message);
        List<Segment> unused = CallFixture.header(call).reply().segments().stream()
                .map(offer -> new Segment(offer.handle(), 0, offer.offset()))
                .toList();
        TransportHeader echo = TransportHeader.message(
                listing.reply().xid(), 64, Kind.MSG, List.of(), List.of(), new RdmaChunk(0, unused));
        CallFixture fixture = fixture(call);
        fixture.accept(call);

        fixture.inlineLimit = echo.length() + message.length;
        assertThat(fixture.reply(Nfs.LISTING, listing)).isEqualTo(CallFixture.message(echo, message));
        assertThat(fixture.memory.issued).isEmpty();

        fixture.inlineLimit--;
        for (Segment offer : CallFixture.header(call).reply().segments()) {
            fixture.memory.add(offer, ByteBuffer.allocate(offer.length()), true);
        }
        assertThat(fixture.reply(Nfs.LISTING, listing)).isEqualTo(item(119));
    }

    private static List<byte[]> sends() {
        return IntStream.rangeClosed(1, Recording.size())
                .filter(number -> {
                    int opcode = Recording.headers(number).opcode;
                    return Opcode.isReliable(opcode) && Opcode.isSend(opcode);
                })
                .mapToObj(Recording::item)
                .toList();
    }

    /** Decodes an RPC header and the words after it, and encodes them again. */
    private static byte[] again(byte[] rpc) {
        XdrCodec<?> start = rpc[7] == 0 ? Nfs.CALL : Nfs.REPLY;
        ChunkDecoder in = new ChunkDecoder(ByteBuffer.wrap(rpc));
        ChunkEncoder out = new ChunkEncoder(rpc.length);
        copy(start, in, out);
        copy(Xdr.fixedArray(Xdr.INT, in.remaining() / 4), in, out);
        return Arrays.copyOf(out.inline().array(), out.length());
    }

    private static <T> void copy(XdrCodec<T> codec, ChunkDecoder in, ChunkEncoder out) {
        codec.encode(out, codec.decode(in));
    }

    private static CallFixture fixture(byte[] call) throws ChunkException {
        CallFixture fixture = CallFixture.ofRpc(CallFixture.header(call).xid());
        fixture.asked = 128;
        return fixture;
    }

    private static Segment operation(int packet) {
        var headers = Recording.headers(packet);
        return new Segment(headers.remoteKey, headers.transferLength, headers.remoteAddress);
    }
}
