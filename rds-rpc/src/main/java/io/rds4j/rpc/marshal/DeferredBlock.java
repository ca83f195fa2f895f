package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.RdmaChunk;
import io.rds4j.rpc.xdr.DeferredBytes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;

/** Bytes to be read later: from a read chunk, or from a buffer if they came inline. */
abstract class DeferredBlock implements DeferredBytes {
    private final int length;
    private int done;

    private DeferredBlock(int length) {
        this.length = length;
    }

    static DeferredBlock local(ByteBuffer bytes) {
        ByteBuffer all = bytes.slice();
        return new DeferredBlock(all.remaining()) {
            @Override
            void copy(int from, ByteBuffer into) {
                into.put(get(from, into.remaining()));
            }

            @Override
            ByteBuffer get(int from, int count) {
                return all.slice(from, count);
            }
        };
    }

    static DeferredBlock remote(ChunkFetcher fetcher, RdmaChunk chunk, int length) {
        return new DeferredBlock(length) {
            @Override
            void copy(int from, ByteBuffer into) throws IOException {
                fetcher.read(chunk, from, into);
            }

            @Override
            ByteBuffer get(int from, int count) throws IOException {
                return count == 0 ? ByteBuffer.allocate(0) : fetcher.fetch(chunk, from, count);
            }
        };
    }

    @Override
    public final int remaining() {
        return length - done;
    }

    @Override
    public final int read(ByteBuffer into) throws IOException {
        if (into.isReadOnly()) {
            throw new ReadOnlyBufferException();
        }
        int count = Math.min(remaining(), into.remaining());
        copy(done, into.slice(into.position(), count));
        into.position(into.position() + count);
        done += count;
        return count;
    }

    /** Returns the unread bytes, without advancing. */
    final ByteBuffer rest() {
        try {
            return get(done, remaining());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    abstract void copy(int from, ByteBuffer into) throws IOException;

    abstract ByteBuffer get(int from, int count) throws IOException;
}
