package io.rds4j.ib.transport;

import io.rds4j.RdsException;
import io.rds4j.core.wire.Header;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** Buffers for frames of several fragments, shared by a transport's links. Payload sizes are powers of two. */
final class FramePool {
    private static final int MAX_IDLE_BYTES = 16 << 20;

    private final List<ArrayDeque<ByteBuffer>> idle = new ArrayList<>();
    private int idleBytes;

    FramePool() {
        while (idle.size() <= sizeClass(Header.MAX_PAYLOAD)) {
            idle.add(new ArrayDeque<>());
        }
    }

    /** Returns a buffer with room for a header and this much payload. */
    ByteBuffer take(int payloadBytes) throws RdsException {
        int sizeClass = sizeClass(payloadBytes);
        ByteBuffer buffer = idle.get(sizeClass).poll();
        if (buffer == null) {
            return BlockPool.allocate(Header.BYTES + (1 << sizeClass));
        }
        idleBytes -= buffer.capacity();
        return buffer.clear();
    }

    void release(ByteBuffer buffer) {
        if (idleBytes + buffer.capacity() <= MAX_IDLE_BYTES) {
            idleBytes += buffer.capacity();
            idle.get(sizeClass(buffer.capacity() - Header.BYTES)).push(buffer);
        }
    }

    private static int sizeClass(int payloadBytes) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(payloadBytes - 1);
    }
}
