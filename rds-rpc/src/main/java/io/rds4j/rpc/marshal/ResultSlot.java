package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.Padding;
import io.rds4j.rpc.chunk.RdmaChunk;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.xdr.XdrException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a client wants one bulk result: in the caller's buffers, or in a new one. */
final class ResultSlot {
    private final List<ByteBuffer> targets;
    private final int capacity;

    private @Nullable ByteBuffer staging;
    private boolean offered;
    private int written;

    /** The targets must be slices, and none may be empty. */
    ResultSlot(List<ByteBuffer> targets, int capacity) {
        this.targets = targets;
        this.capacity = capacity;
    }

    /** A short scatter list is not worth its registrations. */
    boolean wantsChunk(int threshold) {
        return capacity > 0 && (targets.size() <= 1 || capacity >= threshold);
    }

    /** Exposes the caller's own buffers if they are direct, and otherwise a staging buffer. */
    RdmaChunk offer(ExposedMemory exposures, int maxStagedBytes) throws IOException {
        offered = true;
        if (targets.isEmpty() || !targets.stream().allMatch(ByteBuffer::isDirect)) {
            staging = exposures.allocate(Math.min(capacity, maxStagedBytes));
            return new RdmaChunk(0, exposures.expose(staging, true));
        }
        List<Segment> segments = new ArrayList<>();
        for (ByteBuffer target : targets) {
            segments.addAll(exposures.expose(target, true));
        }
        return new RdmaChunk(0, segments);
    }

    void withdraw() {
        offered = false;
        staging = null;
        written = 0;
    }

    boolean isOffered() {
        return offered;
    }

    int written() {
        return written;
    }

    void written(int bytes) {
        written = bytes;
    }

    /** Returns the result that the server wrote to the chunk. */
    ByteBuffer take(int length) {
        if (!Padding.holds(written, length)) {
            throw new XdrException("a write chunk holds " + written + " bytes of a result of " + length);
        }
        return staging == null ? gather(length) : deliver(staging.slice(0, length));
    }

    /** Copies a result to where the caller wants it. */
    ByteBuffer deliver(ByteBuffer bytes) {
        int length = bytes.remaining();
        if (targets.isEmpty()) {
            return ByteBuffer.allocate(length).put(bytes).flip();
        }
        if (length > capacity) {
            throw new XdrException("a result of " + length + " bytes does not fit buffers of " + capacity);
        }
        int at = 0;
        for (ByteBuffer target : targets) {
            int count = Math.min(target.limit(), length - at);
            target.put(0, bytes, at, count);
            at += count;
        }
        return gather(length);
    }

    /** A result that spans several buffers is also copied into one, since it is returned as one buffer. */
    private ByteBuffer gather(int length) {
        if (length <= targets.get(0).limit()) {
            return targets.get(0).slice(0, length);
        }
        ByteBuffer all = ByteBuffer.allocate(length);
        for (ByteBuffer target : targets) {
            all.put(target.slice(0, Math.min(target.limit(), all.remaining())));
        }
        return all.flip();
    }
}
