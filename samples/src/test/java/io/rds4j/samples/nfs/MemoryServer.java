package io.rds4j.samples.nfs;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * A minimal NFS server on the soft adapter, with MOUNT on TCP. It exports one directory in memory, as {@code /export}, and
 * has enough for Linux to mount it. A handle is a file's number; the directory's is 1.
 */
public final class MemoryServer implements AutoCloseable {
    private static final int ROOT = 1;
    private static final int FIRST_FILE = 2;
    private static final int PAGE_ENTRIES = 200;
    private static final int NOENT = 2;
    private static final int NOTDIR = 20;
    private static final int ISDIR = 21;
    private static final int ROFS = 30;
    private static final XdrCodec<List<Integer>> TWO_WORDS = Xdr.fixedArray(Xdr.INT, 2);
    private static final Nfs3.Change NO_CHANGE = new Nfs3.Change(Optional.empty(), Optional.empty());

    /** What it says that a READ or a WRITE may move. */
    volatile int blockBytes = Nfs3.MAX_BLOCK_BYTES;

    /** What one really moves. */
    volatile int movedBytes = Nfs3.MAX_BLOCK_BYTES;

    volatile int stability = Nfs3.FILE_SYNC;
    volatile int pageEntries = PAGE_ENTRIES;

    private final List<String> names = new ArrayList<>();
    private final List<byte[]> contents = new ArrayList<>();
    private final boolean writable;
    private final RpcServer nfs;
    private final RpcServer mount;

    public MemoryServer(NodeAddress address, int port, boolean writable) throws IOException {
        this(address, "soft", port, writable);
    }

    /** MOUNT listens on the same port number as NFS, or with 0 each on any. */
    public MemoryServer(NodeAddress address, String adapter, int port, boolean writable) throws IOException {
        this.writable = writable;
        nfs = RpcServer.builder()
                .handle(
                        Nfs3.NFS.procedure(1, Nfs3.HANDLE, Result.codec(Xdr.fixedArray(Xdr.INT, 21))),
                        (file, caller) -> ok(attributes(file.getInt(0)).orElseThrow()))
                .handle(Nfs3.LOOKUP, (name, caller) -> lookUp(name))
                // ACCESS: no attributes, and the rights to read, look up and execute.
                .handle(
                        Nfs3.NFS.procedure(4, Nfs3.HANDLE, Result.codec(TWO_WORDS)),
                        (file, caller) -> ok(List.of(0, 0x23)))
                .handle(Nfs3.READ, (read, caller) -> read(read))
                .handle(Nfs3.WRITE, (write, caller) -> write(write))
                .handle(Nfs3.CREATE, (create, caller) -> create(create.name().name()))
                .handle(Nfs3.READDIR, (page, caller) -> list(page))
                .handle(Nfs3.FSINFO, (root, caller) -> info())
                // PATHCONF: no attributes, the most links, the longest name, and four flags.
                .handle(
                        Nfs3.NFS.procedure(20, Nfs3.HANDLE, Result.codec(Xdr.fixedArray(Xdr.INT, 7))),
                        (file, caller) -> ok(List.of(0, 1, 255, 1, 1, 0, 1)))
                .open(Carrier.rdma(address, adapter), port);
        mount = RpcServer.builder()
                .handle(
                        Nfs3.MNT,
                        (path, caller) ->
                                path.equals("/export") ? ok(new Nfs3.Mounted(handle(ROOT), List.of(1))) : error(NOENT))
                .open(Carrier.tcp(address.host()), port);
    }

    public RdsAddress address() {
        return nfs.address();
    }

    public RdsAddress mountAddress() {
        return mount.address();
    }

    public synchronized void store(String name, byte[] bytes) {
        if (names.contains(name)) {
            contents.set(names.indexOf(name), bytes);
        } else {
            names.add(name);
            contents.add(bytes);
        }
    }

    public synchronized byte[] file(String name) {
        return contents.get(names.indexOf(name));
    }

    @Override
    public void close() {
        mount.close();
        nfs.close();
    }

    private Result<Nfs3.Info> info() {
        long hints = (long) blockBytes << 32 | 4096;
        return ok(new Nfs3.Info(
                attributes(ROOT), blockBytes, hints, blockBytes, List.of(blockBytes, 4096, 32 << 10, 1, 0, 1, 0, 8)));
    }

    private synchronized Result<Nfs3.Found> lookUp(Nfs3.Name name) {
        if (name.directory().getInt(0) != ROOT) return error(NOTDIR);
        if (!names.contains(name.name())) return error(NOENT);
        int id = FIRST_FILE + names.indexOf(name.name());
        return ok(new Nfs3.Found(handle(id), attributes(id), attributes(ROOT)));
    }

    private synchronized Result<Nfs3.Data> read(Nfs3.Read read) {
        int id = read.file().getInt(0);
        if (id == ROOT) return error(ISDIR);
        byte[] file = contents.get(id - FIRST_FILE);
        int from = (int) Math.min(read.offset(), file.length);
        int count = Math.min(Math.min(read.count(), movedBytes), file.length - from);
        return ok(
                new Nfs3.Data(attributes(id), count, from + count == file.length, ByteBuffer.wrap(file, from, count)));
    }

    private synchronized Result<Nfs3.Written> write(Nfs3.Write write) {
        if (!writable) return error(ROFS);
        int index = write.file().getInt(0) - FIRST_FILE;
        int from = (int) write.offset();
        int count = Math.min(write.count(), movedBytes);
        if (from + count > contents.get(index).length) {
            contents.set(index, Arrays.copyOf(contents.get(index), from + count));
        }
        write.bytes().get(contents.get(index), from, count);
        return ok(new Nfs3.Written(NO_CHANGE, count, stability, 0));
    }

    /** It gives no handle, which is allowed, and which Linux never does. */
    private Result<Nfs3.Created> create(String name) {
        if (!writable) return error(ROFS);
        store(name, new byte[0]);
        return ok(new Nfs3.Created(Optional.empty(), Optional.empty(), NO_CHANGE));
    }

    private synchronized Result<Nfs3.Listing> list(Nfs3.Page page) {
        if (page.directory().getInt(0) != ROOT) return error(NOTDIR);
        List<Nfs3.Entry> entries = new ArrayList<>();
        int next = (int) page.cookie();
        for (int room = page.maxBytes() - 128; next < names.size() && entries.size() < pageEntries; next++) {
            room -= 28 + 3 * names.get(next).length();
            if (room < 0) break;
            entries.add(new Nfs3.Entry(FIRST_FILE + next, names.get(next), next + 1));
        }
        return ok(new Nfs3.Listing(attributes(ROOT), 0, entries, next == names.size()));
    }

    private synchronized Optional<List<Integer>> attributes(int id) {
        int size = id == ROOT ? 4096 : contents.get(id - FIRST_FILE).length;
        int type = id == ROOT ? 2 : 1;
        // Type, mode, links, owner and group; then in two words each, size, space, device, file system, id and 3 times.
        return Optional.of(List.of(type, 0555, 1, 0, 0, 0, size, 0, size, 0, 0, 0, 1, 0, id, 1, 0, 1, 0, 1, 0));
    }

    private static ByteBuffer handle(int id) {
        return ByteBuffer.allocate(4).putInt(0, id);
    }

    private static <T> Result<T> ok(T value) {
        return new Result<>(0, value);
    }

    private static <T> Result<T> error(int status) {
        return new Result<>(status, null);
    }
}
