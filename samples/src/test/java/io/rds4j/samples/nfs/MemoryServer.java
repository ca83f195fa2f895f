package io.rds4j.samples.nfs;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.xdr.Xdr;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A minimal NFS server on the soft adapter, with MOUNT on TCP. It exports one directory in memory, as {@code /export}, and
 * has enough for Linux to mount it. A handle is a file's number; the directory's is 1.
 */
public final class MemoryServer implements AutoCloseable {
    private static final int ROOT = 1;
    private static final int FIRST_FILE = 2;
    private static final int PAGE_ENTRIES = 200;
    private static final int DIRECTORY = 2;
    private static final int READ_LOOKUP_EXECUTE = 0x23;
    private static final int PERM = 1;
    private static final int NOENT = 2;
    private static final int NOTDIR = 20;
    private static final int ISDIR = 21;
    private static final int NOSPC = 28;
    private static final int ROFS = 30;
    private static final Nfs3.Change NO_CHANGE = new Nfs3.Change(Optional.empty(), Optional.empty());

    /** What it says that a READ or a WRITE may move. */
    volatile int blockBytes = Nfs3.MAX_BLOCK_BYTES;

    /** What one really moves. */
    volatile int movedBytes = Nfs3.MAX_BLOCK_BYTES;

    volatile int roomBytes = Integer.MAX_VALUE;
    volatile boolean mayGiveAway = true;
    volatile int stability = Nfs3.FILE_SYNC;
    volatile int pageEntries = PAGE_ENTRIES;

    private static final class File {
        byte[] bytes;
        int mode;
        int owner;
        int group;
    }

    private final Map<String, Integer> ids = new LinkedHashMap<>();
    private final List<File> files = new ArrayList<>();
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
                        Nfs3.GETATTR,
                        (file, caller) -> ok(attributes(file.getInt(0)).orElseThrow()))
                .handle(Nfs3.SETATTR, (change, caller) -> setOwners(change))
                .handle(Nfs3.LOOKUP, (name, caller) -> lookUp(name))
                .handle(Nfs3.ACCESS, (access, caller) -> access(access.file().getInt(0)))
                .handle(Nfs3.REMOVE, (name, caller) -> remove(name.name()))
                .handle(
                        Nfs3.RENAME,
                        (rename, caller) ->
                                rename(rename.from().name(), rename.to().name()))
                .handle(Nfs3.READ, (read, caller) -> read(read))
                .handle(Nfs3.WRITE, (write, caller) -> write(write))
                .handle(Nfs3.CREATE, (create, caller) -> create(create))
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

    public void store(String name, byte[] bytes) {
        store(name, bytes, writable ? 0644 : 0555, 0);
    }

    /** The owner is the group too. */
    synchronized void store(String name, byte[] bytes, int mode, int owner) {
        File file = new File();
        file.bytes = bytes;
        file.mode = mode;
        file.owner = owner;
        file.group = owner;
        ids.put(name, FIRST_FILE + files.size());
        files.add(file);
    }

    public synchronized byte[] file(String name) {
        return file(ids.get(name)).bytes;
    }

    public synchronized List<String> names() {
        return List.copyOf(ids.keySet());
    }

    synchronized Nfs3.Attributes attributes(String name) {
        return attributes(ids.get(name)).orElseThrow();
    }

    private File file(int id) {
        return files.get(id - FIRST_FILE);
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
        Integer id = name.name().equals(".") ? Integer.valueOf(ROOT) : ids.get(name.name());
        if (id == null) return error(NOENT);
        return ok(new Nfs3.Found(handle(id), attributes(id), attributes(ROOT)));
    }

    private synchronized Result<Nfs3.Data> read(Nfs3.Read read) {
        int id = read.file().getInt(0);
        if (id == ROOT) return error(ISDIR);
        byte[] file = file(id).bytes;
        int from = (int) Math.min(read.offset(), file.length);
        int count = Math.min(Math.min(read.count(), movedBytes), file.length - from);
        return ok(
                new Nfs3.Data(attributes(id), count, from + count == file.length, ByteBuffer.wrap(file, from, count)));
    }

    private synchronized Result<Nfs3.Written> write(Nfs3.Write write) {
        if (!writable) return error(ROFS);
        File file = file(write.file().getInt(0));
        int from = (int) write.offset();
        int count = Math.min(write.count(), movedBytes);
        if (from + count > roomBytes) return error(NOSPC);
        if (from + count > file.bytes.length) file.bytes = Arrays.copyOf(file.bytes, from + count);
        write.bytes().get(file.bytes, from, count);
        return ok(new Nfs3.Written(NO_CHANGE, count, stability, 0));
    }

    /** It gives no handle, which is allowed, and which Linux never does. */
    private Result<Nfs3.Created> create(Nfs3.Create create) {
        if (!writable) return error(ROFS);
        store(create.name().name(), new byte[0], create.attributes().mode().orElseThrow(), 0);
        return ok(new Nfs3.Created(Optional.empty(), Optional.empty(), NO_CHANGE));
    }

    private synchronized Result<Nfs3.Change> setOwners(Nfs3.SetAttributes change) {
        if (!writable) return error(ROFS);
        if (change.attributes().owner().isPresent() && !mayGiveAway) return error(PERM);
        File file = file(change.file().getInt(0));
        file.owner = change.attributes().owner().orElse(file.owner);
        file.group = change.attributes().group().orElse(file.group);
        return ok(NO_CHANGE);
    }

    private synchronized Result<Nfs3.Granted> access(int id) {
        boolean mayModify = id != ROOT && (file(id).mode & 0200) != 0;
        return ok(new Nfs3.Granted(Optional.empty(), READ_LOOKUP_EXECUTE | (mayModify ? Nfs3.MAY_MODIFY : 0)));
    }

    private synchronized Result<Nfs3.Change> remove(String name) {
        if (!writable) return error(ROFS);
        return ids.remove(name) == null ? error(NOENT) : ok(NO_CHANGE);
    }

    private synchronized Result<List<Nfs3.Change>> rename(String from, String to) {
        if (!writable) return error(ROFS);
        ids.put(to, ids.remove(from));
        return ok(List.of(NO_CHANGE, NO_CHANGE));
    }

    private synchronized Result<Nfs3.Listing> list(Nfs3.Page page) {
        if (page.directory().getInt(0) != ROOT) return error(NOTDIR);
        List<Nfs3.Entry> entries = new ArrayList<>();
        List<String> names = names();
        int next = (int) page.cookie();
        for (int room = page.maxBytes() - 128; next < names.size() && entries.size() < pageEntries; next++) {
            room -= 28 + 3 * names.get(next).length();
            if (room < 0) break;
            entries.add(new Nfs3.Entry(ids.get(names.get(next)), names.get(next), next + 1));
        }
        return ok(new Nfs3.Listing(attributes(ROOT), 0, entries, next == names.size()));
    }

    private synchronized Optional<Nfs3.Attributes> attributes(int id) {
        int size = id == ROOT ? 4096 : file(id).bytes.length;
        // In two words each: size, space, device, file system, id and 3 times.
        List<Integer> more = List.of(0, size, 0, size, 0, 0, 0, 1, 0, id, 1, 0, 1, 0, 1, 0);
        return Optional.of(
                id == ROOT
                        ? new Nfs3.Attributes(DIRECTORY, 0555, 1, 0, 0, more)
                        : new Nfs3.Attributes(
                                Nfs3.REGULAR_FILE, file(id).mode, 1, file(id).owner, file(id).group, more));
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
