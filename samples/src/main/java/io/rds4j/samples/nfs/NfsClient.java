package io.rds4j.samples.nfs;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.rpc.CallOptions;
import io.rds4j.rpc.RpcClient;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.FileSystemException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;

/** Gets, puts and lists the files of one export. What the server refuses is a {@link FileSystemException}. */
public final class NfsClient {
    /** Blocks in flight, so that the network works while the disks do. */
    private static final int WINDOW = 4;

    private static final int PORTMAPPER_PORT = 111;
    private static final int TCP = 6;

    private final RpcClient rdma;
    private final RdsAddress server;
    private final ByteBuffer root;
    private final Nfs3.Info info;

    /** Takes each name in a directory. It is the server's text, and may hold any characters. */
    public interface Names {
        void accept(String name) throws IOException;
    }

    private record Block<R>(long offset, ByteBuffer buffer, Future<Result<R>> reply) {}

    /** Asks a host's portmapper where MOUNT listens. */
    public static RdsAddress findMount(RpcClient tcp, NodeAddress host) throws IOException {
        Nfs3.Mapping wanted = new Nfs3.Mapping(Nfs3.MOUNT.number(), Nfs3.MOUNT.version(), TCP, 0);
        int port = tcp.call(host.port(PORTMAPPER_PORT), Nfs3.GETPORT, wanted);
        if (port < 1 || port > 65535) {
            throw new FileSystemException(host.toString(), null, "its portmapper knows no MOUNT version 3 on TCP");
        }
        return host.port(port);
    }

    /** Mounts an export. Only this step uses TCP. */
    public NfsClient(RpcClient tcp, RdsAddress mount, String export, RpcClient rdma, RdsAddress server)
            throws IOException {
        this.rdma = rdma;
        this.server = server;
        root = tcp.call(mount, Nfs3.MNT, export).orThrow(export).root();
        info = rdma.call(server, Nfs3.FSINFO, root).orThrow(export);
    }

    /** Writes a file's bytes to a blocking channel. */
    public void get(String path, WritableByteChannel out) throws IOException {
        ByteBuffer file = find(names(path), path);
        int size = blockSize(info.maxRead());
        Queue<Block<Nfs3.Data>> window = new ArrayDeque<>();
        for (long i = 0; i < WINDOW; i++) {
            window.add(read(file, i * size, ByteBuffer.allocateDirect(size)));
        }
        while (true) {
            Block<Nfs3.Data> block = window.remove();
            boolean more = fill(file, block, path);
            for (ByteBuffer bytes = block.buffer().flip(); bytes.hasRemaining(); ) {
                out.write(bytes);
            }
            if (!more) {
                return;
            }
            window.add(read(
                    file, block.offset() + (long) WINDOW * size, block.buffer().clear()));
        }
    }

    /**
     * Makes or replaces a file with all of a blocking channel's bytes. When it returns they are on stable storage. After a failure
     * or an interrupt the file is the old one, or if only the last reply was lost the whole new one.
     */
    public void put(String path, ReadableByteChannel in) throws IOException {
        List<String> names = names(path);
        check(!names.isEmpty() && !path.endsWith("/"), path, "a file's name is missing");
        int last = names.size() - 1;
        Nfs3.Name name = new Nfs3.Name(find(names.subList(0, last), path), names.get(last));
        try (RemotePartFile part = new RemotePartFile(rdma, server, name, path)) {
            upload(part.create(), in, path);
            part.finish();
        }
    }

    private void upload(ByteBuffer file, ReadableByteChannel in, String path) throws IOException {
        Queue<Block<Nfs3.Written>> window = new ArrayDeque<>();
        boolean more = true;
        for (long offset = 0; more; ) {
            ByteBuffer buffer = window.size() < WINDOW
                    ? ByteBuffer.allocateDirect(blockSize(info.maxWrite()))
                    : finish(file, window.remove(), path).clear();
            while (more && buffer.hasRemaining()) {
                more = in.read(buffer) >= 0;
            }
            if (buffer.flip().hasRemaining()) {
                window.add(write(file, offset, buffer));
                offset += buffer.limit();
            }
        }
        for (Block<Nfs3.Written> block : window) {
            finish(file, block, path);
        }
    }

    /** Gives a directory's names in the server's order, without "." and "..". */
    public void list(String path, Names names) throws IOException {
        Nfs3.Page page = new Nfs3.Page(find(names(path), path), 0, 0, Nfs3.LISTING_BYTES);
        while (true) {
            Nfs3.Listing listing = rdma.call(server, Nfs3.READDIR, page).orThrow(path);
            long cookie = page.cookie();
            for (Nfs3.Entry entry : listing.entries()) {
                cookie = entry.cookie();
                if (!entry.name().equals(".") && !entry.name().equals("..")) {
                    names.accept(entry.name());
                }
            }
            if (listing.end()) {
                return;
            }
            check(cookie != page.cookie(), path, "the server's listing gets no further");
            page = new Nfs3.Page(page.directory(), cookie, listing.verifier(), page.maxBytes());
        }
    }

    private Block<Nfs3.Data> read(ByteBuffer file, long offset, ByteBuffer buffer) {
        Nfs3.Read read = new Nfs3.Read(file, offset + buffer.position(), buffer.remaining());
        CallOptions intoBuffer = CallOptions.DEFAULT.withResultBuffers(buffer);
        return new Block<>(offset, buffer, rdma.callAsync(server, Nfs3.READ, read, intoBuffer));
    }

    /** Waits until a block is full, and returns false if the file ends first. A server may give less than was asked. */
    private boolean fill(ByteBuffer file, Block<Nfs3.Data> block, String path) throws IOException {
        ByteBuffer buffer = block.buffer();
        for (Nfs3.Data data = await(block, path); ; data = await(read(file, block.offset(), buffer), path)) {
            buffer.position(buffer.position() + data.bytes().remaining());
            if (data.end() || !buffer.hasRemaining()) {
                return !data.end();
            }
            check(data.bytes().hasRemaining(), path, "the server read nothing before the end");
        }
    }

    private Block<Nfs3.Written> write(ByteBuffer file, long offset, ByteBuffer buffer) {
        Nfs3.Write write = new Nfs3.Write(file, offset + buffer.position(), buffer.remaining(), Nfs3.FILE_SYNC, buffer);
        return new Block<>(offset, buffer, rdma.callAsync(server, Nfs3.WRITE, write));
    }

    /** Waits until all of a block is written, and returns its buffer. A server may take less than was sent. */
    private ByteBuffer finish(ByteBuffer file, Block<Nfs3.Written> block, String path) throws IOException {
        ByteBuffer buffer = block.buffer();
        for (Nfs3.Written done = await(block, path); ; done = await(write(file, block.offset(), buffer), path)) {
            check(done.count() > 0 && done.count() <= buffer.remaining(), path, "the server miscounted a write");
            check(done.stability() == Nfs3.FILE_SYNC, path, "the server did not make a write stable");
            if (!buffer.position(buffer.position() + done.count()).hasRemaining()) {
                return buffer;
            }
        }
    }

    private ByteBuffer find(List<String> names, String path) throws IOException {
        ByteBuffer file = root;
        for (String name : names) {
            file = rdma.call(server, Nfs3.LOOKUP, new Nfs3.Name(file, name))
                    .orThrow(path)
                    .file();
        }
        return file;
    }

    private static List<String> names(String path) {
        return Arrays.stream(path.split("/")).filter(name -> !name.isEmpty()).toList();
    }

    private static int blockSize(int unsignedMax) {
        return (int) Math.max(1, Math.min(Integer.toUnsignedLong(unsignedMax), Nfs3.MAX_BLOCK_BYTES));
    }

    private static <R> R await(Block<R> block, String path) throws IOException {
        try {
            return block.reply().get().orThrow(path);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException failure ? failure : new IOException(e.getCause());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted");
        }
    }

    private static void check(boolean holds, String path, String otherwise) throws FileSystemException {
        if (!holds) {
            throw new FileSystemException(path, null, otherwise);
        }
    }
}
