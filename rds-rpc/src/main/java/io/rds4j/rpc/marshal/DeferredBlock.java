package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.RdmaChunk;
import io.rds4j.rpc.xdr.DeferredBytes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;

/** Bytes to be read later: from a read chunk, or from a buffer if they came inline. */
abstract sealed class DeferredBlock implements DeferredBytes {
    private final int length;
    private int done;

    private DeferredBlock(int length) {
        this.length = length;
    }

    static DeferredBlock local(ByteBuffer bytes) {
        return new Local(bytes.slice());
    }

    static DeferredBlock remote(ChunkFetcher fetcher, RdmaChunk chunk, int length) {
        return new Remote(fetcher, chunk, length);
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

    private static final class Local extends DeferredBlock {
        private final ByteBuffer bytes;

        Local(ByteBuffer bytes) {
            super(bytes.remaining());
            this.bytes = bytes;
        }

        @Override
        void copy(int from, ByteBuffer into) {
            into.put(get(from, into.remaining()));
        }

        @Override
        ByteBuffer get(int from, int count) {
            return bytes.slice(from, count);
        }
    }

    private static final class Remote extends DeferredBlock {
        private final ChunkFetcher fetcher;
        private final RdmaChunk chunk;

        Remote(ChunkFetcher fetcher, RdmaChunk chunk, int length) {
            super(length);
            this.fetcher = fetcher;
            this.chunk = chunk;
        }

        @Override
        void copy(int from, ByteBuffer into) throws IOException {
            fetcher.readForHandler(chunk, from, into);
        }

        @Override
        ByteBuffer get(int from, int count) throws IOException {
            return count == 0 ? ByteBuffer.allocate(0) : fetcher.fetch(chunk, from, count);
        }
    }
}
