package io.rds4j.samples.nfs;

import static io.rds4j.rpc.xdr.Xdr.BOOL;
import static io.rds4j.rpc.xdr.Xdr.HYPER;
import static io.rds4j.rpc.xdr.Xdr.INT;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;

/** As much of NFS version 3 (RFC 1813), of its MOUNT protocol and of the portmapper as copying a file takes. */
final class Nfs3 {
    static final Program PORTMAPPER = new Program(100000, 2);
    static final Program NFS = new Program(100003, 3);
    static final Program MOUNT = new Program(100005, 3);

    static final int MAX_BLOCK_BYTES = 1 << 20;
    static final int LISTING_BYTES = 32 << 10;
    static final int FILE_SYNC = 2;

    /** Make the file if it is missing, with mode 0644, and cut it to 0 bytes. */
    static final List<Integer> EMPTY_FILE = List.of(0, 1, 0644, 0, 0, 1, 0, 0, 0, 0);

    static final XdrCodec<ByteBuffer> HANDLE = Xdr.opaque(64).map(ByteBuffer::wrap, ByteBuffer::array);

    /** A server's names need not be UTF-8, and one that is not must not spoil a listing. */
    private static final XdrCodec<String> NAME =
            Xdr.opaque(1024).map(bytes -> new String(bytes, UTF_8), name -> name.getBytes(UTF_8));

    private static final XdrCodec<Optional<List<Integer>>> ATTRIBUTES = Xdr.optional(Xdr.fixedArray(INT, 21));
    private static final XdrCodec<Change> CHANGE =
            Xdr.record(Change.class, Xdr.optional(Xdr.fixedArray(INT, 6)), ATTRIBUTES);
    private static final XdrCodec<Name> IN_DIRECTORY = Xdr.record(Name.class, HANDLE, NAME);
    private static final XdrCodec<ByteBuffer> BLOCK = Xdr.bulk(MAX_BLOCK_BYTES);
    private static final XdrCodec<List<Entry>> ENTRIES =
            Xdr.linkedList(Xdr.record(Entry.class, HYPER, NAME, HYPER), LISTING_BYTES);

    record Mapping(int program, int version, int protocol, int port) {}

    record Mounted(ByteBuffer root, List<Integer> flavours) {}

    record Change(Optional<List<Integer>> before, Optional<List<Integer>> after) {}

    record Name(ByteBuffer directory, String name) {}

    record Found(ByteBuffer file, Optional<List<Integer>> attributes, Optional<List<Integer>> directory) {}

    record Read(ByteBuffer file, long offset, int count) {}

    record Data(Optional<List<Integer>> attributes, int count, boolean end, ByteBuffer bytes) {}

    record Write(ByteBuffer file, long offset, int count, int stability, ByteBuffer bytes) {}

    record Written(Change change, int count, int stability, long verifier) {}

    record Create(Name name, List<Integer> how) {}

    record Created(Optional<ByteBuffer> file, Optional<List<Integer>> attributes, Change directory) {}

    record Page(ByteBuffer directory, long cookie, long verifier, int maxBytes) {}

    record Entry(long id, String name, long cookie) {}

    record Listing(Optional<List<Integer>> attributes, long verifier, List<Entry> entries, boolean end) {}

    record Info(Optional<List<Integer>> attributes, int maxRead, long readHints, int maxWrite, List<Integer> more) {}

    static final Procedure<Mapping, Integer> GETPORT = PORTMAPPER
            .procedure(3, Xdr.record(Mapping.class, INT, INT, INT, INT), INT)
            .idempotent();

    static final Procedure<String, Result<Mounted>> MNT = MOUNT.procedure(
                    1, NAME, Result.codec(Xdr.record(Mounted.class, HANDLE, Xdr.array(INT, 64))))
            .idempotent();

    static final Procedure<Name, Result<Found>> LOOKUP =
            nfs(3, IN_DIRECTORY, Result.codec(Xdr.record(Found.class, HANDLE, ATTRIBUTES, ATTRIBUTES)));

    static final Procedure<Read, Result<Data>> READ = nfs(
            6,
            Xdr.record(Read.class, HANDLE, HYPER, INT),
            Result.codec(Xdr.record(Data.class, ATTRIBUTES, INT, BOOL, BLOCK)));

    static final Procedure<Write, Result<Written>> WRITE = nfs(
            7,
            Xdr.record(Write.class, HANDLE, HYPER, INT, INT, BLOCK),
            Result.codec(Xdr.record(Written.class, CHANGE, INT, INT, HYPER)));

    /** Not idempotent: a lost one that ran late would cut off what had been written since its repeat. */
    static final Procedure<Create, Result<Created>> CREATE = NFS.procedure(
            8,
            Xdr.record(Create.class, IN_DIRECTORY, Xdr.fixedArray(INT, EMPTY_FILE.size())),
            Result.codec(Xdr.record(Created.class, Xdr.optional(HANDLE), ATTRIBUTES, CHANGE)));

    static final Procedure<Page, Result<Listing>> READDIR = nfs(
            16,
            Xdr.record(Page.class, HANDLE, HYPER, HYPER, INT),
            Result.codec(Xdr.record(Listing.class, ATTRIBUTES, HYPER, ENTRIES, BOOL), LISTING_BYTES + 1024));

    static final Procedure<ByteBuffer, Result<Info>> FSINFO =
            nfs(19, HANDLE, Result.codec(Xdr.record(Info.class, ATTRIBUTES, INT, HYPER, INT, Xdr.fixedArray(INT, 8))));

    private Nfs3() {}

    /** Each of these may run twice, so a call survives a broken connection. */
    private static <A, R> Procedure<A, R> nfs(int number, XdrCodec<A> arguments, XdrCodec<R> results) {
        return NFS.procedure(number, arguments, results).idempotent();
    }
}
