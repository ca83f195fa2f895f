package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.RdmaChunk;
import io.rds4j.rpc.chunk.Transfer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Reads one call's chunks, and frees the pooled arguments when the call ends. */
final class ChunkFetcher {
    private final RemoteMemory memory;

    private final List<GuardedBytes> guards = new ArrayList<>();

    // Volatile, because a handler may use a deferred block after its call, on another thread.
    private volatile boolean closed;

    ChunkFetcher(RemoteMemory memory) {
        this.memory = memory;
    }

    /** Returns some of a chunk's bytes in a new heap buffer, which anyone may keep. */
    ByteBuffer fetch(RdmaChunk chunk, int from, int length) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(length);
        read(chunk, from, buffer);
        return buffer;
    }

    /** Returns the start of a chunk in pooled memory, which {@link #close} takes back. */
    GuardedBytes borrow(RdmaChunk chunk, int length) throws IOException {
        ByteBuffer buffer = memory.allocatePooled(length);
        read(chunk, 0, buffer);
        return guard(buffer);
    }

    /** Returns bytes that expire at {@link #close}. */
    GuardedBytes guard(ByteBuffer bytes) {
        GuardedBytes guarded = GuardedBytes.borrowed(bytes);
        guards.add(guarded);
        return guarded;
    }

    /** Fills a buffer's remaining bytes from an offset in a chunk. Its position stays. */
    void read(RdmaChunk chunk, int from, ByteBuffer into) throws IOException {
        if (closed) {
            throw new IOException("the call has ended, so its bytes cannot be fetched");
        }
        List<Transfer> transfers = new ArrayList<>();
        chunk.addTransfers(from, into, transfers);
        if (!transfers.isEmpty()) {
            memory.read(transfers);
        }
    }

    /** As {@link #read}, but after a failure it waits until nothing can write to the buffer, which the handler may reuse. */
    void readForHandler(RdmaChunk chunk, int from, ByteBuffer into) throws IOException {
        try {
            read(chunk, from, into);
        } catch (IOException | RuntimeException | Error failure) {
            memory.awaitSettled();
            throw failure;
        }
    }

    /** It allocates nothing, so it works on a full heap. */
    void close() {
        closed = true;
        while (!guards.isEmpty()) {
            guards.remove(guards.size() - 1).expire();
        }
        memory.freePooled();
    }
}
