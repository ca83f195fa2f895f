package io.rds4j.core.transport.stream;

import io.rds4j.core.buffer.ChunkPool;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Bounds what a node holds for frames that have partly come. Links that have not greeted have a room of their own, so
 * that strangers cannot hold up peers. Under the protocol lock.
 */
final class FrameMemory {
    /** What each link may hold without asking: a congestion map and a little more, which is one size of chunk. */
    static final int FREE_BYTES = ChunkPool.nextSize(null, 8 << 10);

    private static final long LEAST_ROOM_BYTES = 2 << 20;

    final ChunkPool pool;
    private final Room peers;
    private final Room strangers = new Room(LEAST_ROOM_BYTES);

    FrameMemory(ChunkPool pool, long memoryLimit) {
        this.pool = pool;
        peers = new Room(Math.max(LEAST_ROOM_BYTES, memoryLimit / 8));
    }

    Room room(boolean greeted) {
        return greeted ? peers : strangers;
    }

    /** It may be overdrawn by one frame. Readers wait in it only while it is full. */
    static final class Room {
        private final long limit;
        private final Set<FrameReader> waiting = new LinkedHashSet<>();
        private long used;

        private Room(long limit) {
            this.limit = limit;
        }

        boolean isFull() {
            return used >= limit;
        }

        boolean isWanted() {
            return !waiting.isEmpty();
        }

        void enqueue(FrameReader reader) {
            waiting.add(reader);
        }

        void withdraw(FrameReader reader) {
            waiting.remove(reader);
        }

        /** Takes bytes or gives them back, and lets in the longest waiters that then fit. */
        void change(int bytes) {
            used += bytes;
            while (isWanted() && !isFull()) {
                FrameReader first = waiting.iterator().next();
                waiting.remove(first);
                used += first.admit();
            }
        }
    }
}
