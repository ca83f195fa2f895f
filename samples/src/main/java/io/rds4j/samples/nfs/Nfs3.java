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

    static final int REGULAR_FILE = 1;
    static final int GUARDED = 1;
    static final int MAY_MODIFY = 4;

    static final XdrCodec<ByteBuffer> HANDLE = Xdr.opaque(64).map(ByteBuffer::wrap, ByteBuffer::array);

    /** A server's names need not be UTF-8, and one that is not must not spoil a listing. */
    private static final XdrCodec<String> NAME =
            Xdr.opaque(1024).map(bytes -> new String(bytes, UTF_8), name -> name.getBytes(UTF_8));

    private static final XdrCodec<Attributes> ALL_ATTRIBUTES =
            Xdr.record(Attributes.class, INT, INT, INT, INT, INT, Xdr.fixedArray(INT, 16));
    private static final XdrCodec<Optional<Attributes>> ATTRIBUTES = Xdr.optional(ALL_ATTRIBUTES);
    private static final XdrCodec<Optional<Integer>> WORD = Xdr.optional(INT);
    private static final XdrCodec<NewAttributes> NEW_ATTRIBUTES =
            Xdr.record(NewAttributes.class, WORD, WORD, WORD, Xdr.fixedArray(INT, 3));
    private static final XdrCodec<Change> CHANGE =
            Xdr.record(Change.class, Xdr.optional(Xdr.fixedArray(INT, 6)), ATTRIBUTES);
    private static final XdrCodec<Name> IN_DIRECTORY = Xdr.record(Name.class, HANDLE, NAME);
    private static final XdrCodec<ByteBuffer> BLOCK = Xdr.bulk(MAX_BLOCK_BYTES);
    private static final XdrCodec<List<Entry>> ENTRIES =
            Xdr.linkedList(Xdr.record(Entry.class, HYPER, NAME, HYPER), LISTING_BYTES);

    record Mapping(int program, int version, int protocol, int port) {}

    record Mounted(ByteBuffer root, List<Integer> flavours) {}

    record Attributes(int type, int mode, int links, int owner, int group, List<Integer> more) {}

    /** The last words leave the size and both times alone. */
    record NewAttributes(Optional<Integer> mode, Optional<Integer> owner, Optional<Integer> group, List<Integer> rest) {
        static NewAttributes ofMode(int mode) {
            return new NewAttributes(Optional.of(mode), Optional.empty(), Optional.empty(), List.of(0, 0, 0));
        }

        static NewAttributes ofOwners(Optional<Integer> owner, int group) {
            return new NewAttributes(Optional.empty(), owner, Optional.of(group), List.of(0, 0, 0));
        }
    }

    record SetAttributes(ByteBuffer file, NewAttributes attributes, boolean guarded) {}

    record Access(ByteBuffer file, int rights) {}

    record Granted(Optional<Attributes> attributes, int rights) {}

    record Rename(Name from, Name to) {}

    record Change(Optional<List<Integer>> before, Optional<Attributes> after) {}

    record Name(ByteBuffer directory, String name) {}

    record Found(ByteBuffer file, Optional<Attributes> attributes, Optional<Attributes> directory) {}

    record Read(ByteBuffer file, long offset, int count) {}

    record Data(Optional<Attributes> attributes, int count, boolean end, ByteBuffer bytes) {}

    record Write(ByteBuffer file, long offset, int count, int stability, ByteBuffer bytes) {}

    record Written(Change change, int count, int stability, long verifier) {}

    record Create(Name name, int how, NewAttributes attributes) {}

    record Created(Optional<ByteBuffer> file, Optional<Attributes> attributes, Change directory) {}

    record Page(ByteBuffer directory, long cookie, long verifier, int maxBytes) {}

    record Entry(long id, String name, long cookie) {}

    record Listing(Optional<Attributes> attributes, long verifier, List<Entry> entries, boolean end) {}

    record Info(Optional<Attributes> attributes, int maxRead, long readHints, int maxWrite, List<Integer> more) {}

    static final Procedure<Mapping, Integer> GETPORT = PORTMAPPER
            .procedure(3, Xdr.record(Mapping.class, INT, INT, INT, INT), INT)
            .idempotent();

    static final Procedure<String, Result<Mounted>> MNT = MOUNT.procedure(
                    1, NAME, Result.codec(Xdr.record(Mounted.class, HANDLE, Xdr.array(INT, 64))))
            .idempotent();

    static final Procedure<ByteBuffer, Result<Attributes>> GETATTR = nfs(1, HANDLE, Result.codec(ALL_ATTRIBUTES));

    static final Procedure<SetAttributes, Result<Change>> SETATTR =
            nfs(2, Xdr.record(SetAttributes.class, HANDLE, NEW_ATTRIBUTES, BOOL), Result.codec(CHANGE));

    static final Procedure<Name, Result<Found>> LOOKUP =
            nfs(3, IN_DIRECTORY, Result.codec(Xdr.record(Found.class, HANDLE, ATTRIBUTES, ATTRIBUTES)));

    static final Procedure<Access, Result<Granted>> ACCESS =
            nfs(4, Xdr.record(Access.class, HANDLE, INT), Result.codec(Xdr.record(Granted.class, ATTRIBUTES, INT)));

    static final Procedure<Read, Result<Data>> READ = nfs(
            6,
            Xdr.record(Read.class, HANDLE, HYPER, INT),
            Result.codec(Xdr.record(Data.class, ATTRIBUTES, INT, BOOL, BLOCK)));

    static final Procedure<Write, Result<Written>> WRITE = nfs(
            7,
            Xdr.record(Write.class, HANDLE, HYPER, INT, INT, BLOCK),
            Result.codec(Xdr.record(Written.class, CHANGE, INT, INT, HYPER)));

    /** Not idempotent: a lost one that ran after the rename would leave an empty file behind. */
    static final Procedure<Create, Result<Created>> CREATE = NFS.procedure(
            8,
            Xdr.record(Create.class, IN_DIRECTORY, INT, NEW_ATTRIBUTES),
            Result.codec(Xdr.record(Created.class, Xdr.optional(HANDLE), ATTRIBUTES, CHANGE)));

    static final Procedure<Name, Result<Change>> REMOVE = nfs(12, IN_DIRECTORY, Result.codec(CHANGE));

    /** Not idempotent: a repeat would not find the file, and so report that the first had failed. */
    static final Procedure<Rename, Result<List<Change>>> RENAME = NFS.procedure(
            14, Xdr.record(Rename.class, IN_DIRECTORY, IN_DIRECTORY), Result.codec(Xdr.fixedArray(CHANGE, 2)));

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
