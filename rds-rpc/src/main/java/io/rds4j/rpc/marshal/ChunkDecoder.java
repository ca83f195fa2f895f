package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.Padding;
import io.rds4j.rpc.chunk.RdmaChunk;
import io.rds4j.rpc.spi.XdrProvider.BytesReader;
import io.rds4j.rpc.spi.XdrProvider.Nesting;
import io.rds4j.rpc.xdr.XdrDecoder;
import io.rds4j.rpc.xdr.XdrException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The stream that decodes a message: a call with its read chunks, or a reply with its write chunks. Nothing that it returns
 * refers to pooled memory, except through {@link GuardedBytes}. A READ that fails is an {@link UncheckedIOException}.
 */
public final class ChunkDecoder extends Nesting implements XdrDecoder {
    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    private final ByteBuffer in;

    /** The buffer's array, if it has one. It is faster to read. */
    private final byte @Nullable [] array;

    private final int arrayOffset;
    private final int threshold;
    private final List<RdmaChunk> reads;
    private final @Nullable ChunkFetcher fetcher;
    private final List<ResultSlot> results;

    private int position;
    private int movedBytes;
    private int nextRead;
    private int nextResult;

    /** Makes a stream of a buffer's remaining bytes, with no chunks. The buffer's position stays. */
    public ChunkDecoder(ByteBuffer message) {
        this(message, 0, List.of(), null, List.of());
    }

    /** Makes a stream of a whole array. It needs no slice, which would be a tenth of the cost of a small value. */
    ChunkDecoder(byte[] message) {
        in = ByteBuffer.wrap(message);
        array = message;
        arrayOffset = 0;
        threshold = 0;
        reads = List.of();
        fetcher = null;
        results = List.of();
    }

    private ChunkDecoder(
            ByteBuffer message,
            int threshold,
            List<RdmaChunk> reads,
            @Nullable ChunkFetcher fetcher,
            List<ResultSlot> results) {
        this.in = message.slice();
        this.array = in.hasArray() ? in.array() : null;
        this.arrayOffset = in.hasArray() ? in.arrayOffset() : 0;
        this.threshold = threshold;
        this.reads = reads;
        this.fetcher = fetcher;
        this.results = results;
    }

    static ChunkDecoder forCall(ByteBuffer message, int threshold, List<RdmaChunk> reads, ChunkFetcher fetcher) {
        return new ChunkDecoder(message, threshold, reads, fetcher, List.of());
    }

    static ChunkDecoder forReply(
            ByteBuffer message, int threshold, @Nullable OfferedReply offered, List<ResultSlot> results) {
        return offered == null
                ? new ChunkDecoder(message, threshold, List.of(), null, results)
                : new ChunkDecoder(message, threshold, offered.lists.reads(), offered.fetcher, results);
    }

    @Override
    public int getInt() {
        int value = peekInt();
        position += 4;
        return value;
    }

    @Override
    public long getLong() {
        need(position, 8);
        int at = position;
        position = at + 8;
        return array != null ? (long) LONG.get(array, arrayOffset + at) : in.getLong(at);
    }

    @Override
    public int peekInt() {
        need(position, 4);
        return array != null ? (int) INT.get(array, arrayOffset + position) : in.getInt(position);
    }

    @Override
    public byte[] getFixed(int length) {
        checkNotNegative(length);
        DeferredBlock block = blockAt(position, length);
        if (block == null) {
            return copy(position, length);
        }
        byte[] bytes = block.rest().array();
        passChunk(position, length);
        return bytes;
    }

    /** As {@link #getFixed}, but a reader makes a value of the bytes, where they are if it can. */
    <T> T readFixed(int length, BytesReader<T> reader) {
        if (array == null || nextChunkOffset() == position) {
            return reader.read(getFixed(length), 0, length);
        }
        int at = arrayOffset + position;
        skip(length);
        return reader.read(array, at, length);
    }

    /** Gets a length and its bytes, from the stream, a read chunk or a write chunk. */
    public ByteBuffer getBulk(int max) {
        int length = peekLength(max);
        int at = position + 4;
        if (nextResult < results.size()) {
            return getResult(results.get(nextResult), at, length);
        }
        DeferredBlock block = blockAt(at, length);
        if (block == null) {
            return ByteBuffer.wrap(copy(at, length));
        }
        ByteBuffer fetched = block.rest();
        passChunk(at, length);
        return fetched;
    }

    /** As {@link #getBulk}, but an argument expires with its call, and so its read chunk can go into pooled memory. */
    GuardedBytes getPooled(int max) {
        if (fetcher == null || nextResult < results.size()) {
            return GuardedBytes.lasting(getBulk(max));
        }
        int length = peekLength(max);
        int at = position + 4;
        RdmaChunk chunk = chunkAt(at, length);
        if (chunk == null || length == 0) {
            return fetcher.guard(getBulk(max));
        }
        try {
            GuardedBytes fetched = fetcher.borrow(chunk, length);
            passChunk(at, length);
            return fetched;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** As {@link #getBulk}, but a read chunk is not fetched yet. */
    DeferredBlock getDeferred(int max) {
        int length = peekLength(max);
        DeferredBlock block = nextResult < results.size() ? null : blockAt(position + 4, length);
        if (block == null) {
            return DeferredBlock.local(getBulk(max));
        }
        passChunk(position + 4, length);
        Objects.requireNonNull(fetcher).defer();
        return block;
    }

    @Override
    public void skip(int length) {
        checkNotNegative(length);
        need(position, Padding.padded(length));
        position += (int) Padding.padded(length);
    }

    @Override
    public int remaining() {
        return in.limit() - position;
    }

    @Override
    public int position() {
        return position;
    }

    @Override
    public void position(int target) {
        if (target < 0 || target > in.limit() || target % 4 != 0) {
            throw new XdrException("position " + target + " is unaligned or not within " + in.limit() + " bytes");
        }
        position = target;
    }

    @Override
    public Optional<ByteBuffer> view(int length) {
        if (length < 0
                || length % 4 != 0
                || length > remaining()
                || (threshold != 0 && length >= threshold)
                || nextChunkOffset() <= position + length) {
            return Optional.empty();
        }
        ByteBuffer view = in.slice(position, length);
        position += length;
        return Optional.of(view.asReadOnlyBuffer());
    }

    /** Checks that decoding used every chunk that holds data. Bytes may remain in the stream. */
    public void finish() {
        if (nextRead < reads.size()) {
            throw new XdrException("no argument is at the position of a read chunk, "
                    + reads.get(nextRead).position());
        }
        for (int i = nextResult; i < results.size(); i++) {
            if (results.get(i).written() > 0) {
                throw new XdrException("no result belongs to the data in write chunk " + i);
            }
        }
    }

    private ByteBuffer getResult(ResultSlot slot, int at, int length) {
        ByteBuffer result;
        DeferredBlock block = slot.isOffered() ? null : blockAt(at, length);
        if (slot.isOffered()) {
            result = slot.take(length);
            position = at;
        } else if (block != null) {
            result = slot.adopt(block.rest());
            passChunk(at, length);
        } else {
            need(at, Padding.padded(length));
            result = slot.deliver(in.slice(at, length));
            position = at + (int) Padding.padded(length);
        }
        nextResult++;
        return result;
    }

    /** Returns the offset in the stream at which the next read chunk belongs. */
    private long nextChunkOffset() {
        return nextRead < reads.size() ? reads.get(nextRead).position() - movedBytes : Long.MAX_VALUE;
    }

    private @Nullable DeferredBlock blockAt(int offset, int length) {
        RdmaChunk chunk = chunkAt(offset, length);
        return chunk == null ? null : DeferredBlock.remote(Objects.requireNonNull(fetcher), chunk, length);
    }

    private @Nullable RdmaChunk chunkAt(int offset, int length) {
        if (nextChunkOffset() != offset) {
            return null;
        }
        RdmaChunk chunk = reads.get(nextRead);
        int total = chunk.length();
        if (!Padding.holds(total, length)) {
            throw new XdrException("a read chunk of " + total + " bytes is too " + (total < length ? "short" : "big")
                    + " for an item of " + length);
        }
        return chunk;
    }

    private void passChunk(int offset, int length) {
        position = offset;
        movedBytes += (int) Padding.padded(length);
        nextRead++;
    }

    private byte[] copy(int offset, int length) {
        need(offset, Padding.padded(length));
        byte[] bytes = new byte[length];
        in.get(offset, bytes);
        position = offset + (int) Padding.padded(length);
        return bytes;
    }

    private int peekLength(int max) {
        int length = peekInt();
        if (Integer.compareUnsigned(length, max) > 0) {
            throw new XdrException(Integer.toUnsignedString(length) + " bytes exceed the limit of " + max);
        }
        return length;
    }

    private void need(int offset, long count) {
        if (count > in.limit() - offset) {
            throw cutOff(offset, count);
        }
    }

    private XdrException cutOff(int offset, long count) {
        return new XdrException("the message ends at " + in.limit() + ", within " + count + " bytes at " + offset);
    }

    private static void checkNotNegative(int length) {
        if (length < 0) {
            throw new XdrException("length " + length + " is negative");
        }
    }
}
