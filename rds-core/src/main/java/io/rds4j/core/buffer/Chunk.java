package io.rds4j.core.buffer;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A pooled block of memory. Its holder owns every field, and says which thread may touch which. */
public final class Chunk {
    private static final int CACHE_LINE_BYTES = 64;
    private static final int STRETCH_BYTES = 16 * CACHE_LINE_BYTES;

    private static final int BYTES_PER_REFERENCE = 64;
    private static final Object[] NONE = {};

    /** For absolute access only; its position and limit never move. */
    public final ByteBuffer bytes;

    /** The end of what has been written. */
    public int end;

    public @Nullable Chunk next;

    /** How many hold it besides its list. The last to let go of it, list or borrower, releases it. */
    public int borrowers;

    final SpareChunks.Node spareNode;

    private final ByteBuffer view;
    private Object[] references = NONE;
    private int referenceCount;

    Chunk(ByteBuffer bytes) {
        this.bytes = bytes;
        view = bytes.duplicate();
        spareNode = new SpareChunks.Node(this);
    }

    public int capacity() {
        return bytes.capacity();
    }

    public boolean hasRoom(int size) {
        return capacity() - end >= size;
    }

    /** Returns the chunk's one view for relative access, set to a range. */
    public ByteBuffer view(int from, int to) {
        return view.limit(to).position(from);
    }

    /** Keeps an object for the bytes to refer to. Returns its index, or -1 if there is no room for another. */
    public int refer(Object target) {
        if (referenceCount > 0 && references[referenceCount - 1] == target) {
            return referenceCount - 1;
        }
        if (references.length == 0) {
            references = new Object[capacity() / BYTES_PER_REFERENCE];
        }
        if (referenceCount == references.length) {
            return -1;
        }
        references[referenceCount] = target;
        return referenceCount++;
    }

    public Object reference(int index) {
        return references[index];
    }

    void reset() {
        Arrays.fill(references, 0, referenceCount, null);
        referenceCount = 0;
        end = 0;
        borrowers = 0;
        next = null;
    }

    /**
     * Moves the end past a short append, and each time that enters a new stretch, writes to the whole of the next. A sender that
     * appends to many chunks in turn defeats the processor's prefetcher, and would otherwise wait for each cache line by itself.
     */
    public void extendTo(int newEnd) {
        if ((end ^ newEnd) >= STRETCH_BYTES) {
            int from = (newEnd | (STRETCH_BYTES - 1)) + 1;
            int to = Math.min(capacity(), from + STRETCH_BYTES);
            for (int at = from; at < to; at += CACHE_LINE_BYTES) {
                bytes.put(at, (byte) 0);
            }
        }
        end = newEnd;
    }
}
