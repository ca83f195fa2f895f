package io.rds4j.core.dialect;

import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.buffer.ChunkPool;
import io.rds4j.core.concurrent.MappedFiles;
import io.rds4j.core.rdma.CoreRegion;
import io.rds4j.core.send.SendQueue;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.Scatter;
import io.rds4j.core.wire.CongestionMap;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.Header;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Gathers RDMA frames for one write. Small data is copied in. Large direct data ends the batch, and is written to the
 * link without a copy.
 */
final class RdmaFrameWriter {
    /** Below this a copy costs less than a separate write. */
    static final int LEAST_UNCOPIED_BYTES = 32 << 10;

    /** Limits a frame's data, since a frame blocks the link until it ends, and the receiver buffers all of it. */
    static final int MOST_DATA_BYTES = ChunkPool.BULK_BYTES;

    /** The header, type and fields of any frame, and some data. */
    private static final int LEAST_ROOM_BYTES = 256;

    private static final int BATCH_BYTES = 64 << 10;
    private final Link link;
    private final SendQueue queue;
    private @Nullable Chunk chunk;
    private int written;
    private @Nullable ByteBuffer tail;
    private @Nullable CoreRegion tailRegion;
    private boolean spoiled;

    RdmaFrameWriter(Link link, SendQueue queue) {
        this.link = link;
        this.queue = queue;
    }

    /** Returns whether it holds bytes that the link has not taken. */
    boolean isBusy() {
        return chunk != null;
    }

    boolean hasRoom() {
        return tail == null && (chunk == null || chunk.hasRoom(LEAST_ROOM_BYTES));
    }

    /** Returns how many of {@code bytes} the next frame should carry, given its number of fields. */
    int fit(int fields, long bytes, boolean uncopied) {
        int room = uncopied ? MOST_DATA_BYTES : open().capacity() - open().end - Control.frameBytes(fields);
        int count = (int) Math.min(bytes, room);
        // A frame of exactly this length would be a congestion map.
        return Control.frameBytes(fields) + count == Header.BYTES + CongestionMap.BYTES ? count - 1 : count;
    }

    /** Appends a frame up to its data, which must follow by {@link #copy} or {@link #attach}. */
    void put(int type, int dataBytes, long... fields) {
        Chunk into = open();
        ByteBuffer out = Control.put(into.view(into.end, into.capacity()), type, fields.length, dataBytes);
        for (long field : fields) {
            out.putLong(field);
        }
        into.end = out.position();
    }

    void copy(Scatter data, int count) {
        Chunk into = open();
        into.end += count;
        data.drainTo(into.bytes, into.end - count, count);
    }

    void copy(ByteBuffer data) {
        Chunk into = open();
        into.end += data.limit();
        try {
            into.bytes.put(into.end - data.limit(), data, 0, data.limit());
            MappedFiles.raiseFault();
        } catch (InternalError fault) {
            MappedFiles.logFault(fault);
            spoiled = true;
            into.bytes.put(into.end - data.limit(), new byte[data.limit()]);
        }
    }

    /** Ends the batch with data that is not copied. Data in a region is read only while the region is open. */
    void attach(ByteBuffer data, @Nullable CoreRegion region) {
        tail = data;
        tailRegion = region;
    }

    /** Returns and clears whether a region closed or lost its file before all its data was sent, so that zeros were sent instead. */
    boolean takeSpoiled() {
        boolean was = spoiled;
        spoiled = false;
        return was;
    }

    /** Writes as much as the link takes. */
    void flush() {
        Chunk from = chunk;
        if (from == null) {
            return;
        }
        ByteBuffer frames = from.view(written, from.end);
        if (tail != null) {
            flushWithTail(frames, tail);
        } else if (frames.hasRemaining()) {
            link.write(frames);
        }
        written = frames.position();
        if (written == from.end && (tail == null || !tail.hasRemaining())) {
            release();
        }
    }

    /** A mapping is checked first: one that has shrunk would only fail the write, which looks like a full link. */
    private void flushWithTail(ByteBuffer frames, ByteBuffer data) {
        CoreRegion region = tailRegion;
        if (region == null) {
            if (!MappedFiles.isBacked(data)) {
                throw new InternalError("the source of an RDMA write maps a file that has shrunk");
            }
            writeInPlace(frames, data);
        } else if (!writeFrom(region, frames, data)) {
            spoiled = true;
            ByteBuffer zeros = ByteBuffer.allocate(data.remaining());
            attach(zeros, null);
            flushWithTail(frames, zeros);
        }
    }

    /** Returns false, having written nothing, if the region has closed or lost its file. */
    private boolean writeFrom(CoreRegion region, ByteBuffer frames, ByteBuffer data) {
        if (!region.enter()) {
            return false;
        }
        try {
            boolean backed = MappedFiles.isBacked(data);
            if (backed) {
                writeInPlace(frames, data);
            }
            return backed;
        } finally {
            region.leave();
        }
    }

    private void writeInPlace(ByteBuffer frames, ByteBuffer data) {
        link.write(frames, data);
        MappedFiles.raiseFault(); // TLS reads the data from Java, and the file may have shrunk since the check.
    }

    void release() {
        if (chunk != null) {
            queue.loop().memory().scratch().release(chunk);
        }
        chunk = null;
        written = 0;
        tail = null;
        tailRegion = null;
    }

    private Chunk open() {
        if (chunk == null) {
            chunk = queue.loop().memory().scratch().take(BATCH_BYTES);
        }
        return chunk;
    }
}
