package io.rds4j.core.transport.stream;

import io.rds4j.core.buffer.ChunkPool;
import io.rds4j.core.buffer.ChunkSource;
import io.rds4j.core.buffer.FairShare;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * Limits one loop's memory for incomplete frames. One frame may exceed the limit. Links in their handshake are on the
 * control loop, so they cannot take the memory of established peers. Under the loop's lock.
 */
final class FrameMemory {
    /** What each link may hold uncharged: the chunk size that fits a congestion map and a little more. */
    static final int FREE_BYTES = ChunkPool.nextSize(null, 8 << 10);

    final ChunkSource chunks;

    private final LongSupplier limit;
    private final Map<InetAddress, Share> shares = new HashMap<>();
    private final Map<FrameReader, Share> waiting = new LinkedHashMap<>();
    private long used;

    FrameMemory(ChunkSource chunks, LongSupplier limit) {
        this.chunks = chunks;
        this.limit = limit;
    }

    /** Returns the share of one address, which the reader must {@linkplain Share#leave leave}. */
    Share join(InetAddress source) {
        Share share = shares.computeIfAbsent(source, Share::new);
        share.readers++;
        return share;
    }

    private long free() {
        return limit.getAsLong() - used;
    }

    /** Admits the waiting readers that now fit, oldest first. */
    private void admit() {
        for (var queue = waiting.entrySet().iterator(); free() > 0 && queue.hasNext(); ) {
            Map.Entry<FrameReader, Share> next = queue.next();
            if (!next.getValue().isFull()) {
                queue.remove();
                next.getValue().take(next.getKey().admit());
            }
        }
    }

    /** What one address holds, which is at most its {@link FairShare}. */
    final class Share {
        private final InetAddress source;
        private int readers;
        private long held;

        private Share(InetAddress source) {
            this.source = source;
        }

        boolean isFull() {
            return FairShare.isFull(held, free());
        }

        boolean isWanted() {
            return !waiting.isEmpty();
        }

        void enqueue(FrameReader reader) {
            waiting.put(reader, this);
        }

        void withdraw(FrameReader reader) {
            waiting.remove(reader);
        }

        /** Charges bytes, or releases them if negative. */
        void change(int bytes) {
            take(bytes);
            if (bytes < 0 && isWanted()) {
                admit();
            }
        }

        void leave() {
            if (--readers == 0) {
                shares.remove(source);
            }
        }

        private void take(int bytes) {
            held += bytes;
            used += bytes;
        }
    }
}
