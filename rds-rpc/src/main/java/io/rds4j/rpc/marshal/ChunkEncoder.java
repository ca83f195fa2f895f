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

    /** Room for a few more words, or for a transport header. */
    private static final int SPARE_BYTES = 64;

    /** Above this, the JDK's vectorized conversion makes up for the array that it allocates. */
    private static final int SHORT_CHARS = 40;

    /** The most that a wrong guess of a message's length can waste. */
    private static final int MAX_EXPECTED_BYTES = 256 << 10;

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

    /** As {@link #forReply}, but other items move to read chunks if they would take the stream past {@code inlineCapacity}. */
    static ChunkEncoder forOfferedReply(ChunkLimits limits, List<RdmaChunk> writeChunks, int inlineCapacity) {
        return new ChunkEncoder(
                limits.maxMessage(), inlineCapacity, inlineCapacity, limits.maxReadChunks() - 1, writeChunks);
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
        int at = advancePadded(count);
        source.get(source.position(), bytes, at, count);
    }

    void putFixed(byte[] source) {
        int at = advancePadded(source.length);
        System.arraycopy(source, 0, bytes, at, source.length);
    }

    /** Puts a length and a text, if the text is short and ASCII and the array has room at its end. Otherwise nothing changes. */
    boolean tryPutShortAscii(String text) {
        int count = text.length();
        long end = position + 4 + Padding.padded(count);
        if (count > SHORT_CHARS || position != length || end > bytes.length || end + movedBytes > maxLength) {
            return false;
        }
        byte[] target = bytes;
        int at = position + 4;
        // The array holds zeros after the stream's end. They are the padding, or must be put back.
        for (int i = 0; i < count; i++) {
            char each = text.charAt(i);
            if (each >= 0x80) {
                Arrays.fill(target, at, at + i, (byte) 0);
                return false;
            }
            target[at + i] = (byte) each;
        }
        INT.set(target, position, count);
        position = (int) end;
        length = position;
        return true;
    }

    /** Makes room for about this many more bytes, as far as the limits allow. */
    void expect(long count) {
        long end = Math.min(maxLength - movedBytes, position + Math.min(count, MAX_EXPECTED_BYTES));
        if (end > bytes.length) {
            grow(end);
        }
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

    /** Returns the heap that the inline bytes hold. */
    public int capacity() {
        return bytes.length;
    }

    /** Returns a view of the inline bytes. */
    public ByteBuffer inline() {
        return ByteBuffer.wrap(bytes, 0, length);
    }

    /** Whether an operation failed because the message grew past its limit. */
    public boolean overflowed() {
        return overflowed;
    }

    byte[] toByteArray() {
        return Arrays.copyOf(bytes, length);
    }

    void copyInlineTo(ByteBuffer target) {
        target.put(bytes, 0, length);
    }

    /** Returns the inline bytes, after room for a header. It gives up its array if that is long enough, and is then of no more use. */
    ByteBuffer takeInlineAfter(int headerBytes) {
        byte[] whole = headerBytes + length <= bytes.length ? bytes : new byte[headerBytes + length];
        System.arraycopy(bytes, 0, whole, headerBytes, length);
        return ByteBuffer.wrap(whole, 0, headerBytes + length);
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
        if (bulkItems < writeChunks.size()
                && !writeChunks.get(bulkItems).segments().isEmpty()) {
            return true;
        }
        return moved.size() < maxMoved && (count >= threshold || position + Padding.padded(count) > inlineCapacity);
    }

    /** As {@link #advance}, with zeroed padding after the bytes, which the caller then writes. */
    private int advancePadded(int count) {
        int at = advance(Padding.padded(count));
        if (count > 0) {
            INT.set(bytes, position - 4, 0);
        }
        return at;
    }

    /** Advances the position and returns the old one. It may replace the array. */
    private int advance(long count) {
        int at = position;
        long end = at + count;
        if (end > length) {
            checkCapacity(end);
            if (end > bytes.length) {
                grow(end);
            }
            length = (int) end;
        }
        position = (int) end;
        return at;
    }

    private void grow(long end) {
        int capacity = (int) Math.min(maxLength, Math.max(end + SPARE_BYTES, 2L * bytes.length));
        beforeGrowing.accept(capacity);
        bytes = Arrays.copyOf(bytes, capacity);
    }

    private void checkCapacity(long end) {
        if (end + movedBytes > maxLength) {
            throw overflow();
        }
    }

    private XdrException overflow() {
        overflowed = true;
        return new XdrException("the message exceeds the limit of " + maxLength + " bytes");
    }
}
