package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.Padding;
import io.rds4j.rpc.chunk.RdmaChunk;
import io.rds4j.rpc.spi.XdrProvider.Nesting;
import io.rds4j.rpc.xdr.XdrEncoder;
import io.rds4j.rpc.xdr.XdrException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.IntConsumer;

/**
 * The stream that encodes a message. It only records which bulk items move to chunks. Nothing is registered or transferred
 * until the whole message is encoded, so a failure has nothing to undo.
 */
public final class ChunkEncoder extends Nesting implements XdrEncoder {
    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    private static final int FIRST_CAPACITY = 192;

    private final int maxLength;
    private final int threshold;
    private final int inlineCapacity;
    private final int maxMoved;
    private final List<RdmaChunk> writeChunks;

    private byte[] bytes = new byte[FIRST_CAPACITY];
    private int position;
    private int length;
    private int movedBytes;
    private int bulkItems;
    private boolean overflowed;
    private List<Moved> moved = List.of();
    private IntConsumer beforeGrowing = capacity -> {};

    /** An item that moves to a chunk. {@code index} counts all bulk items, and {@code position} is in the whole message. */
    record Moved(int index, int position, ByteBuffer bytes) {}

    /** Makes a stream that keeps every item inline. */
    public ChunkEncoder(int maxLength) {
        this(maxLength, 0, 0, 0, List.of());
    }

    private ChunkEncoder(int maxLength, int threshold, int inlineCapacity, int maxMoved, List<RdmaChunk> writeChunks) {
        this.maxLength = maxLength;
        this.threshold = threshold;
        this.inlineCapacity = inlineCapacity;
        this.maxMoved = maxMoved;
        this.writeChunks = writeChunks;
    }

    /** An item moves to a chunk if it reaches the threshold, or would take the stream past {@code inlineCapacity}. */
    static ChunkEncoder forCall(ChunkLimits limits, int inlineCapacity) {
        int maxMoved = limits.threshold() == 0 ? 0 : limits.maxReadChunks();
        return new ChunkEncoder(limits.maxMessage(), limits.threshold(), inlineCapacity, maxMoved, List.of());
    }

    /** Items take the write chunks in order, whatever their size. */
    static ChunkEncoder forReply(ChunkLimits limits, List<RdmaChunk> writeChunks) {
        return new ChunkEncoder(limits.maxMessage(), limits.threshold(), 0, 0, writeChunks);
    }

    /** Sets a listener that is called with each new capacity before it is allocated. The listener may block. */
    public void beforeGrowing(IntConsumer listener) {
        beforeGrowing = listener;
    }

    @Override
    public void putInt(int value) {
        int at = advance(4);
        INT.set(bytes, at, value);
    }

    @Override
    public void putLong(long value) {
        int at = advance(8);
        LONG.set(bytes, at, value);
    }

    @Override
    public void putFixed(ByteBuffer source) {
        int count = source.remaining();
        int at = advance(Padding.padded(count));
        source.get(source.position(), bytes, at, count);
        Arrays.fill(bytes, at + count, position, (byte) 0);
    }

    /** Puts a length, and then bytes that may move to a chunk together with their padding. */
    public void putBulk(ByteBuffer source) {
        int count = source.remaining();
        long padded = Padding.padded(count);
        if (position != length) {
            throw new XdrException("a bulk item must be put at the end of the stream");
        }
        checkCapacity(position + 4 + padded);
        putInt(count);
        if (goesInChunk(count)) {
            if (moved.isEmpty()) {
                moved = new ArrayList<>();
            }
            moved.add(new Moved(bulkItems, position + movedBytes, source.slice()));
            movedBytes += (int) padded;
        } else {
            putFixed(source);
        }
        bulkItems++;
    }

    @Override
    public int position() {
        return position;
    }

    @Override
    public void position(int target) {
        if (target < 0 || target % 4 != 0) {
            throw new XdrException("position " + target + " is negative or unaligned");
        }
        advance((long) target - position);
    }

    @Override
    public Optional<ByteBuffer> view(int count) {
        if (count < 0
                || count % 4 != 0
                || (long) position + count + movedBytes > maxLength
                || (threshold != 0 && count >= threshold)) {
            return Optional.empty();
        }
        int at = advance(count);
        Arrays.fill(bytes, at, position, (byte) 0);
        return Optional.of(ByteBuffer.wrap(bytes, at, count).slice());
    }

    /** Returns a word that was put. */
    public int wordAt(int offset) {
        if (offset > length - 4) {
            throw new XdrException("no word was put at " + offset);
        }
        return (int) INT.get(bytes, offset);
    }

    /** Returns the length of the inline bytes. */
    public int length() {
        return length;
    }

    /** Returns a view of the inline bytes. */
    public ByteBuffer inline() {
        return ByteBuffer.wrap(bytes, 0, length);
    }

    /** Whether an operation failed because the message grew past its limit. */
    public boolean overflowed() {
        return overflowed;
    }

    void copyInlineTo(ByteBuffer target) {
        target.put(bytes, 0, length);
    }

    int wholeLength() {
        return length + movedBytes;
    }

    /** Fills a buffer of {@link #wholeLength} with the message, with every item inline. The buffer's position stays. */
    void copyWholeTo(ByteBuffer whole) {
        ByteBuffer out = whole.slice();
        int copied = 0;
        for (Moved item : moved) {
            int bytesBeforeItem = item.position - out.position();
            out.put(bytes, copied, bytesBeforeItem).put(item.bytes.duplicate());
            copied += bytesBeforeItem;
            while (out.position() % 4 != 0) {
                out.put((byte) 0);
            }
        }
        out.put(bytes, copied, length - copied);
    }

    /** Returns the items that move to chunks, in order. None is empty. */
    List<Moved> moved() {
        return moved;
    }

    private boolean goesInChunk(int count) {
        if (count == 0) {
            return false;
        }
        if (bulkItems < writeChunks.size()) {
            return !writeChunks.get(bulkItems).segments().isEmpty();
        }
        return moved.size() < maxMoved && (count >= threshold || position + Padding.padded(count) > inlineCapacity);
    }

    /** Advances the position and returns the old one. It may replace the array. */
    private int advance(long count) {
        int at = position;
        long end = at + count;
        if (end > length) {
            checkCapacity(end);
            if (end > bytes.length) {
                int capacity = (int) Math.min(maxLength, Math.max(end + 64, 2L * bytes.length));
                beforeGrowing.accept(capacity);
                bytes = Arrays.copyOf(bytes, capacity);
            }
            length = (int) end;
        }
        position = (int) end;
        return at;
    }

    private void checkCapacity(long end) {
        if (end + movedBytes > maxLength) {
            overflowed = true;
            throw new XdrException("the message exceeds the limit of " + maxLength + " bytes");
        }
    }
}
