package io.rds4j.rpc.chunk;

import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;

/** The messages of NFS version 3 that have chunks, from the word after the xid. */
final class Nfs {
    private static final XdrCodec<ByteBuffer> OPAQUE = Xdr.opaque(400).map(ByteBuffer::wrap, ByteBuffer::array);
    private static final XdrCodec<Optional<List<Integer>>> ATTRIBUTES = Xdr.optional(Xdr.fixedArray(Xdr.INT, 21));
    private static final XdrCodec<Auth> AUTH = Xdr.record(Auth.class, Xdr.INT, OPAQUE);
    private static final XdrCodec<Entry> ENTRY =
            Xdr.record(Entry.class, Xdr.HYPER, Xdr.string(255), Xdr.HYPER, ATTRIBUTES, Xdr.optional(OPAQUE));

    static final XdrCodec<Call> CALL = Xdr.record(Call.class, Xdr.INT, Xdr.INT, Xdr.INT, Xdr.INT, Xdr.INT, AUTH, AUTH);
    static final XdrCodec<Reply> REPLY = Xdr.record(Reply.class, Xdr.INT, Xdr.INT, AUTH, Xdr.INT);
    static final XdrCodec<Read> READ = Xdr.record(Read.class, CALL, OPAQUE, Xdr.HYPER, Xdr.INT);
    static final XdrCodec<Write> WRITE =
            Xdr.record(Write.class, CALL, OPAQUE, Xdr.HYPER, Xdr.INT, Xdr.INT, Xdr.bulk(1 << 20));
    static final XdrCodec<Data> DATA =
            Xdr.record(Data.class, REPLY, Xdr.INT, ATTRIBUTES, Xdr.INT, Xdr.BOOL, Xdr.bulk(1 << 20));
    static final XdrCodec<Listing> LISTING =
            Xdr.record(Listing.class, REPLY, Xdr.INT, ATTRIBUTES, Xdr.HYPER, Xdr.linkedList(ENTRY, 1000), Xdr.BOOL);

    private Nfs() {}

    record Auth(int flavour, ByteBuffer body) {}

    record Call(int type, int rpcVersion, int program, int version, int procedure, Auth credential, Auth verifier) {}

    record Reply(int type, int denied, Auth verifier, int status) {}

    record Read(Call call, ByteBuffer file, long offset, int count) {}

    record Write(Call call, ByteBuffer file, long offset, int count, int stable, ByteBuffer data) {}

    record Data(Reply reply, int status, Optional<?> attributes, int count, boolean end, ByteBuffer data) {}

    record Entry(long id, String name, long cookie, Optional<?> attributes, Optional<?> file) {}

    record Listing(Reply reply, int status, Optional<?> attributes, long verifier, List<Entry> entries, boolean end) {}
}
