package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.RdmaChunk;
import io.rds4j.rpc.chunk.Transfer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads one message's chunks, and frees the pooled arguments when the call ends. */
final class ChunkFetcher {
    private final RemoteMemory memory;
    private final ChunkLists lists;

    // Both are made when they are first needed.
    private List<GuardedBytes> guards = List.of();
    private Map<RdmaChunk, ByteBuffer> fetched = Map.of();

    private boolean lends;

    // Volatile, because a handler may use a deferred block after its call, on another thread.
    private volatile boolean closed;

    ChunkFetcher(RemoteMemory memory, ChunkLists lists) {
        this.memory = memory;
        this.lists = lists;
    }

    /** Returns some of a chunk's bytes in a heap buffer, which anyone may keep. */
    ByteBuffer fetch(RdmaChunk chunk, int from, int length) throws IOException {
        ByteBuffer whole = from == 0 ? fetchAhead(chunk, length, false) : null;
        if (whole != null && whole.hasArray() && whole.capacity() == length) {
            return whole.duplicate();
        }
        ByteBuffer buffer = ByteBuffer.allocate(length);
        read(chunk, from, buffer);
        return buffer;
    }

    /** Returns the start of a chunk in pooled memory, which {@link #close} takes back. */
    GuardedBytes borrow(RdmaChunk chunk, int length) throws IOException {
        ByteBuffer buffer = fetchAhead(chunk, length, true);
        if (buffer == null) {
            buffer = memory.allocatePooled(length);
            read(chunk, 0, buffer);
        }
        return guard(buffer.slice(0, length));
    }

    /**
     * Returns a chunk that has been fetched, or null if the memory would wait for it. Otherwise it stops the decoding. The later chunks
     * are then fetched too, so that no codec is given the same bytes twice.
     */
    private @Nullable ByteBuffer fetchAhead(RdmaChunk chunk, int length, boolean pooled) throws IOException {
        ByteBuffer whole = closed ? null : fetched.get(chunk);
        if (whole != null || !memory.suspends()) {
            return whole;
        }
        List<Transfer> transfers = new ArrayList<>();
        plan(chunk, length, pooled, transfers);
        for (RdmaChunk later : chunk.equals(lists.call()) ? List.<RdmaChunk>of() : lists.reads()) {
            if (later.position() > chunk.position()) {
                plan(later, later.length(), pooled, transfers);
            }
        }
        if (!transfers.isEmpty()) {
            throw memory.suspend(transfers);
        }
        return fetched.get(chunk);
    }

    /** Gives every chunk a heap buffer, and returns the READs that must fill them before the message is decoded. */
    List<Transfer> planAll() throws IOException {
        List<Transfer> transfers = new ArrayList<>();
        if (lists.call() != null) {
            plan(lists.call(), lists.call().length(), false, transfers);
        }
        for (RdmaChunk chunk : lists.reads()) {
            plan(chunk, chunk.length(), false, transfers);
        }
        return transfers;
    }

    private void plan(RdmaChunk chunk, int length, boolean pooled, List<Transfer> transfers) throws IOException {
        ByteBuffer buffer = pooled ? memory.allocatePooled(length) : ByteBuffer.allocate(length);
        chunk.addTransfers(0, buffer, transfers);
        fetched = fetched.isEmpty() ? new IdentityHashMap<>() : fetched;
        fetched.put(chunk, buffer);
    }

    /** Returns bytes that expire at {@link #close}. */
    GuardedBytes guard(ByteBuffer bytes) {
        GuardedBytes guarded = GuardedBytes.borrowed(bytes);
        guards = guards.isEmpty() ? new ArrayList<>() : guards;
        guards.add(guarded);
        lends = true;
        return guarded;
    }

    /** Notes that a chunk is left for the handler to read. */
    void defer() {
        lends = true;
    }

    /** Returns whether some argument stops working at {@link #close}. */
    boolean lends() {
        return lends;
    }

    boolean hasFetchedAll() {
        return fetched.size() == lists.reads().size() + (lists.call() == null ? 0 : 1);
    }

    /** Fills a buffer's remaining bytes from an offset in a chunk. Its position stays. */
    void read(RdmaChunk chunk, int from, ByteBuffer into) throws IOException {
        checkOpen();
        ByteBuffer whole = fetched.get(chunk);
        if (whole != null) {
            into.put(into.position(), whole, from, into.remaining());
            // The call may have ended meanwhile, and another may have been given the pooled memory.
            checkOpen();
            return;
        }
        List<Transfer> transfers = new ArrayList<>();
        chunk.addTransfers(from, into, transfers);
        if (!transfers.isEmpty()) {
            memory.read(transfers);
        }
    }

    private void checkOpen() throws IOException {
        if (closed) {
            throw new IOException("the call has ended, so its bytes cannot be fetched");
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
