package io.rds4j.trials.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.ReadSegment;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.marshal.ChunkDecoder;
import io.rds4j.rpc.marshal.OfferedReply;
import io.rds4j.rpc.marshal.OutgoingCall;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import io.rds4j.rpc.xdr.XdrException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/** A reply with read chunks, which a client fetches and decodes. The server's memory holds what follows the reply's header. */
final class OfferTarget implements FuzzTarget {
    private static final ChunkLimits LIMITS = new ChunkLimits(64, 8, 1 << 16);
    private static final XdrCodec<List<ByteBuffer>> ITEMS = Xdr.array(Xdr.bulk(4096), 3);

    @Override
    public void feed(byte[] input) throws IOException {
        try {
            take(input);
        } catch (ChunkException | XdrException refused) {
            // As it promises.
        }
    }

    /** Returns null for a reply that a client would not fetch. */
    private static List<ByteBuffer> take(byte[] input) throws IOException {
        ByteBuffer body = ByteBuffer.wrap(input);
        TransportHeader header = TransportHeader.read(body);
        if (header.reads().isEmpty()) {
            return null;
        }
        OfferedReply reply = new OfferedReply(header, body);
        assertThat(reply.length()).isPositive();
        if (reply.length() > LIMITS.maxMessage()) {
            return null;
        }
        long fetched = 0;
        for (Transfer transfer : reply.plan()) {
            ByteBuffer into = transfer.local();
            assertThat(into.remaining())
                    .isPositive()
                    .isEqualTo(transfer.remote().length());
            fetched += into.remaining();
            into.put(into.position(), body, body.position(), Math.min(into.remaining(), body.remaining()));
        }
        assertThat(fetched).isLessThanOrEqualTo(reply.length());
        try (OutgoingCall call = new OutgoingCall(0, LIMITS)) {
            ChunkDecoder in = call.reply(header, body, reply);
            in.skip(Integer.BYTES);
            List<ByteBuffer> items = ITEMS.decode(in);
            in.finish();
            assertThat(items.stream().mapToLong(ByteBuffer::remaining).sum()).isLessThanOrEqualTo(reply.length());
            return items;
        }
    }

    /** Each has one item of 101 bytes: beside an inline message, and beside a message that is itself a chunk. */
    @Override
    public List<byte[]> seeds() throws IOException {
        ReadSegment item = new ReadSegment(12, new Segment(1, 101, 0));
        ReadSegment message = new ReadSegment(0, new Segment(2, 12, 0));
        List<byte[]> seeds =
                List.of(reply(TransportHeader.Kind.MSG, item), reply(TransportHeader.Kind.NOMSG, message, item));
        for (byte[] seed : seeds) {
            assertThat(take(seed)).extracting(ByteBuffer::remaining).containsExactly(101);
        }
        return seeds;
    }

    private static byte[] reply(TransportHeader.Kind kind, ReadSegment... reads) {
        return FuzzTarget.written(out -> {
            TransportHeader.message(0, 1, kind, List.of(reads), List.of(), null).write(out);
            out.putInt(0).putInt(1).putInt(101);
        });
    }
}
