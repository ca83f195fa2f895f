package io.rds4j.core.buffer;

import io.rds4j.core.concurrent.BriefLock;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * Free chunks that no pool keeps, in a stack for each size. They are weakly reachable: anyone in the JVM may reuse them,
 * until a collection frees them for whoever else needs the memory. Thread-safe, and no method allocates.
 */
final class SpareChunks {
    static final SpareChunks DIRECT = new SpareChunks();
    static final SpareChunks ON_HEAP = new SpareChunks();

    /** A chunk's entry in a stack. It is made with the chunk, so that a release works on a full heap. */
    static final class Node extends WeakReference<Chunk> {
        private final int sizeIndex;
        private @Nullable Node next;
        private boolean counted;

        Node(Chunk chunk) {
            super(chunk, (chunk.bytes.isDirect() ? DIRECT : ON_HEAP).collected);
            sizeIndex = ChunkPool.sizeIndex(chunk.capacity());
        }
    }

    private final BriefLock lock = BriefLock.innermost();
    private final ReferenceQueue<Chunk> collected = new ReferenceQueue<>();
    private final @Nullable Node[] stacks = new Node[ChunkPool.ALL_SIZES];
    private final int[] counts = new int[ChunkPool.ALL_SIZES];

    private SpareChunks() {}

    /** Returns the bytes of the chunks whose size index is below {@code sizes}. */
    long bytes(int sizes) {
        lock.lock();
        try {
            for (Reference<? extends Chunk> freed; (freed = collected.poll()) != null; ) {
                uncount((Node) freed);
            }
            long bytes = 0;
            for (int index = 0; index < sizes; index++) {
                bytes += (long) counts[index] * ChunkPool.capacity(index);
            }
            return bytes;
        } finally {
            lock.unlock();
        }
    }

    void add(Chunk chunk) {
        Node node = chunk.spareNode;
        lock.lock();
        try {
            node.next = stacks[node.sizeIndex];
            node.counted = true;
            stacks[node.sizeIndex] = node;
            counts[node.sizeIndex]++;
        } finally {
            lock.unlock();
        }
    }

    @Nullable
    Chunk poll(int sizeIndex) {
        lock.lock();
        try {
            Chunk chunk = null;
            for (Node node; chunk == null && (node = stacks[sizeIndex]) != null; ) {
                stacks[sizeIndex] = node.next;
                node.next = null;
                uncount(node);
                chunk = node.get();
            }
            return chunk;
        } finally {
            lock.unlock();
        }
    }

    private void uncount(Node node) {
        counts[node.sizeIndex] -= node.counted ? 1 : 0;
        node.counted = false;
    }
}
