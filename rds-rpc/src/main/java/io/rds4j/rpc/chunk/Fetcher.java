package io.rds4j.rpc.chunk;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Reads one call's chunks, and owns the memory that it took for them. */
final class Fetcher {
    private final RemoteMemory memory;
    private final List<ByteBuffer> borrowed = new ArrayList<>();

    // A handler may keep a deferred block past its call, on a thread of its own.
    private volatile boolean closed;

    Fetcher(RemoteMemory memory) {
        this.memory = memory;
    }

    /** Returns some of a chunk's bytes in memory that lasts until {@link #close}. */
    ByteBuffer fetch(Chunk chunk, int from, int length) throws IOException {
        ByteBuffer buffer = allocate(length);
        ByteBuffer view = buffer.slice();
        try {
            read(chunk, from, view);
        } catch (IOException | RuntimeException e) {
            memory.free(borrowed.remove(borrowed.size() - 1));
            throw e;
        }
        return view;
    }

    ByteBuffer allocate(int length) throws IOException {
        checkOpen();
        ByteBuffer buffer = memory.allocate(length);
        borrowed.add(buffer);
        return buffer;
    }

    /** Fills a buffer's remaining bytes from an offset in a chunk. Its position stays. */
    void read(Chunk chunk, int from, ByteBuffer into) throws IOException {
        checkOpen();
        List<Transfer> transfers = new ArrayList<>();
        chunk.addTransfers(from, into, transfers);
        if (!transfers.isEmpty()) {
            memory.read(transfers);
        }
    }

    void close() {
        closed = true;
        borrowed.forEach(memory::free);
        borrowed.clear();
    }

    private void checkOpen() throws IOException {
        if (closed) {
            throw new IOException("the call has ended, so its bytes cannot be fetched");
        }
    }
}
