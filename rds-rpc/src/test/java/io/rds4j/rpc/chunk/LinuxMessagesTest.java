package io.rds4j.rpc.chunk;

import static io.rds4j.rpc.chunk.Recording.payload;
import static io.rds4j.rpc.chunk.Recording.payloads;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ib.packet.Opcode;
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

/** Each of our sides takes a kernel's place in the recording, and must send the same bytes unless a test says otherwise. */
class LinuxMessagesTest {
    @Test
    void everyMessageIsRebuiltByteForByte() throws IOException {
        List<byte[]> sends = sends();

        assertThat(sends).hasSize(38);
        for (byte[] send : sends) {
            TransportHeader header = Exchange.header(send);
            byte[] body = header.kind() == Kind.MSG ? again(Exchange.body(send)) : new byte[0];
            assertThat(Exchange.message(header, body)).isEqualTo(send);
        }
    }

    @Test
    void aWriteByReadChunk() throws IOException {
        byte[] call = payload(79);
        Segment segment = Exchange.header(call).reads().get(0).segment();
        ByteBuffer data = ByteBuffer.wrap(payloads(82, 101));
        Exchange exchange = exchange(call);
        exchange.memory.add(segment, data, false);

        Nfs.Write write = exchange.arguments(call, Nfs.WRITE);
        assertThat(write.data()).isEqualTo(data);
        assertThat(exchange.memory.issued).containsExactly(operation(81));

        exchange.memory.script.add(segment);
        assertThat(exchange.call(Nfs.WRITE, write, Nfs.REPLY)).isEqualTo(call);
    }

    @Test
    void aReadByWriteChunk() throws IOException {
        byte[] call = payload(44);
        byte[] file = payloads(46, 65);
        ByteBuffer target = ByteBuffer.allocateDirect(0x5000).put(0, file);
        Exchange exchange = exchange(call);
        exchange.memory.script.addAll(Exchange.header(call).writes().get(0).segments());
        exchange.client.offerResult(target);

        assertThat(exchange.call(Nfs.READ, exchange.arguments(call, Nfs.READ), Nfs.DATA))
                .isEqualTo(call);
        Nfs.Data data = exchange.results(payload(66), Nfs.DATA);
        assertThat(data.data()).isEqualTo(ByteBuffer.wrap(file));

        ByteBuffer written = ByteBuffer.allocate(0x5000);
        exchange.memory.add(Exchange.header(call).writes().get(0).segments().get(0), written, true);
        assertThat(exchange.reply(Nfs.DATA, data)).isEqualTo(payload(66));
        assertThat(exchange.memory.issued).containsExactly(operation(46));
        assertThat(written.array()).startsWith(file);
    }

    @Test
    void aListingByAReplyChunkOfThreeSegments() throws IOException {
        byte[] call = payload(114);
        byte[] message = payloads(116, 118);
        Chunk offer = Exchange.header(call).reply();
        Nfs.Listing listing = Nfs.LISTING.fromBytes(message);
        assertThat(listing.entries()).extracting(Nfs.Entry::name).contains(".", "..", "more", "numbers");

        Exchange exchange = exchange(call);
        exchange.memory.script.addAll(offer.segments());
        exchange.client.encoder(4096).putFixed(ByteBuffer.wrap(Exchange.body(call)));
        exchange.client.expect(0, XdrSize.of(offer.length()));
        assertThat(exchange.send()).isEqualTo(call);

        exchange.accept(call);
        exchange.inlineLimit = 128; // Linux uses the chunk even when the reply would fit.
        assertThat(exchange.reply(Nfs.LISTING, listing)).isEqualTo(payload(119));
        assertThat(exchange.results(payload(119), Nfs.LISTING)).isEqualTo(listing);
        assertThat(Nfs.LISTING.toBytes(listing)).isEqualTo(message);
    }

    /** So the recording has no inline reply to a call that offered one. */
    @Test
    void linuxUsesEveryReplyChunkHoweverShortTheReply() throws IOException {
        List<Kind> kinds = new ArrayList<>();
        for (byte[] send : sends()) {
            if (Exchange.header(send).reply() != null) {
                kinds.add(Exchange.header(send).kind());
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
        byte[] call = payload(114);
        byte[] message = payloads(116, 118);
        Nfs.Listing listing = Nfs.LISTING.fromBytes(message);
        List<Segment> unused = Exchange.header(call).reply().segments().stream()
                .map(offer -> new Segment(offer.handle(), 0, offer.offset()))
                .toList();
        TransportHeader echo = TransportHeader.message(
                listing.reply().xid(), 64, Kind.MSG, List.of(), List.of(), new Chunk(0, unused));
        Exchange exchange = exchange(call);
        exchange.accept(call);

        exchange.inlineLimit = echo.length() + message.length;
        assertThat(exchange.reply(Nfs.LISTING, listing)).isEqualTo(Exchange.message(echo, message));
        assertThat(exchange.memory.issued).isEmpty();

        exchange.inlineLimit--;
        for (Segment offer : Exchange.header(call).reply().segments()) {
            exchange.memory.add(offer, ByteBuffer.allocate(offer.length()), true);
        }
        assertThat(exchange.reply(Nfs.LISTING, listing)).isEqualTo(payload(119));
    }

    private static List<byte[]> sends() {
        return IntStream.rangeClosed(1, Recording.size())
                .filter(number -> {
                    int opcode = Recording.packet(number).transport.opcode;
                    return Opcode.isReliable(opcode) && Opcode.isSend(opcode);
                })
                .mapToObj(Recording::payload)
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

    private static Exchange exchange(byte[] call) throws ChunkException {
        Exchange exchange = Exchange.ofRpc(Exchange.header(call).xid());
        exchange.asked = 128;
        return exchange;
    }

    private static Segment operation(int packet) {
        var headers = Recording.packet(packet).transport;
        return new Segment(headers.remoteKey, headers.transferLength, headers.remoteAddress);
    }
}
