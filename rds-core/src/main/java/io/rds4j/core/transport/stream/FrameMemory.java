package io.rds4j.core.transport.stream;

import io.rds4j.core.buffer.ChunkPool;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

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

    /** Returns the share of one address, which the reader must {@linkplain Share#leave leave}. */
    Share join(InetAddress source, boolean greeted) {
        Room room = greeted ? peers : strangers;
        Share share = room.shares.computeIfAbsent(source, address -> new Share(room, address));
        share.readers++;
        return share;
    }

    /** It may be overdrawn by one frame. */
    private static final class Room {
        final Map<InetAddress, Share> shares = new HashMap<>();
        final Map<FrameReader, Share> waiting = new LinkedHashMap<>();
        long free;

        Room(long limit) {
            free = limit;
        }

        /** Lets in the longest waiters that fit. */
        void admit() {
            for (var line = waiting.entrySet().iterator(); free > 0 && line.hasNext(); ) {
                Map.Entry<FrameReader, Share> next = line.next();
                if (!next.getValue().isFull()) {
                    line.remove();
                    next.getValue().take(next.getKey().admit());
                }
            }
        }
    }

    /** An address may hold no more than is free: one gets about half, the next half of the rest, and so on. */
    static final class Share {
        private final Room room;
        private final InetAddress source;
        private int readers;
        private long held;

        private Share(Room room, InetAddress source) {
            this.room = room;
            this.source = source;
        }

        boolean isFull() {
            return held >= room.free;
        }

        boolean isWanted() {
            return !room.waiting.isEmpty();
        }

        void enqueue(FrameReader reader) {
            room.waiting.put(reader, this);
        }

        void withdraw(FrameReader reader) {
            room.waiting.remove(reader);
        }

        /** Takes bytes or gives them back. */
        void change(int bytes) {
            take(bytes);
            if (bytes < 0 && isWanted()) {
                room.admit();
            }
        }

        void leave() {
            if (--readers == 0) {
                room.shares.remove(source);
            }
        }

        private void take(int bytes) {
            held += bytes;
            room.free -= bytes;
        }
    }
}
