package io.rds4j.rpc.marshal;

import io.rds4j.rpc.message.CallHeader;
import io.rds4j.rpc.message.CallRejectedException;
import io.rds4j.rpc.message.ReplyHeader;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import io.rds4j.rpc.xdr.XdrDecoder;
import io.rds4j.rpc.xdr.XdrEncoder;
import io.rds4j.rpc.xdr.XdrSize;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** The messages of NFS version 3 that have chunks, with the product's own RPC headers. */
final class Nfs {
    private static final XdrCodec<ByteBuffer> OPAQUE = Xdr.opaque(400).map(ByteBuffer::wrap, ByteBuffer::array);
    private static final XdrCodec<Optional<List<Integer>>> ATTRIBUTES = Xdr.optional(Xdr.fixedArray(Xdr.INT, 21));
    private static final XdrCodec<Entry> ENTRY =
            Xdr.record(Entry.class, Xdr.HYPER, Xdr.string(255), Xdr.HYPER, ATTRIBUTES, Xdr.optional(OPAQUE));

    static final XdrCodec<Call> CALL = new Header<>(Nfs::write, Nfs::readCall, XdrSize.of(400));
    static final XdrCodec<Reply> REPLY = new Header<>(
            (out, reply) -> reply.header.write(out, reply.xid),
            in -> new Reply(in.peekInt(), ReplyHeader.read(in)),
            XdrSize.of(ReplyHeader.USUAL_MAX_BYTES));
    static final XdrCodec<Read> READ = Xdr.record(Read.class, CALL, OPAQUE, Xdr.HYPER, Xdr.INT);
    static final XdrCodec<Write> WRITE =
            Xdr.record(Write.class, CALL, OPAQUE, Xdr.HYPER, Xdr.INT, Xdr.INT, Xdr.bulk(1 << 20));
    static final XdrCodec<Data> DATA =
            Xdr.record(Data.class, REPLY, Xdr.INT, ATTRIBUTES, Xdr.INT, Xdr.BOOL, Xdr.bulk(1 << 20));
    static final XdrCodec<Listing> LISTING =
            Xdr.record(Listing.class, REPLY, Xdr.INT, ATTRIBUTES, Xdr.HYPER, Xdr.linkedList(ENTRY, 1000), Xdr.BOOL);

    private Nfs() {}

    private static void write(XdrEncoder out, Call call) {
        call.header.write(out, call.xid);
    }

    private static Call readCall(XdrDecoder in) {
        try {
            return new Call(in.peekInt(), CallHeader.read(in));
        } catch (CallRejectedException refusal) {
            throw new AssertionError(refusal);
        }
    }

    private record Header<T>(BiConsumer<XdrEncoder, T> writer, Function<XdrDecoder, T> reader, XdrSize size)
            implements XdrCodec<T> {
        @Override
        public void encode(XdrEncoder out, T value) {
            writer.accept(out, value);
        }

        @Override
        public T decode(XdrDecoder in) {
            return reader.apply(in);
        }
    }

    record Call(int xid, CallHeader header) {}

    record Reply(int xid, ReplyHeader header) {}

    record Read(Call call, ByteBuffer file, long offset, int count) {}

    record Write(Call call, ByteBuffer file, long offset, int count, int stable, ByteBuffer data) {}

    record Data(Reply reply, int status, Optional<?> attributes, int count, boolean end, ByteBuffer data) {}

    record Entry(long id, String name, long cookie, Optional<?> attributes, Optional<?> file) {}

    record Listing(Reply reply, int status, Optional<?> attributes, long verifier, List<Entry> entries, boolean end) {}
}
