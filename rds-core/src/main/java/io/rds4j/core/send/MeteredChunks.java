package io.rds4j.core.send;

import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.buffer.ChunkSource;
import io.rds4j.core.flow.SendShares;

/** Counts the send memory that some logs hold, and tells the node how much of it is stalled. Under the queue's lock. */
final class MeteredChunks implements ChunkSource {
    private final SendShares shares;

    /** The node's budget, or a cache in front of it. */
    ChunkSource source;

    private long bytes;
    private boolean stalled = true;

    MeteredChunks(SendShares shares, ChunkSource source) {
        this.shares = shares;
        this.source = source;
    }

    long bytes() {
        return bytes;
    }

    long stalledBytes() {
        return stalled ? bytes : 0;
    }

    void setStalled(boolean now) {
        if (stalled != now) {
            stalled = now;
            shares.addStalled(now ? bytes : -bytes);
        }
    }

    @Override
    public Chunk take(int size) {
        Chunk chunk = source.take(size);
        add(chunk.capacity());
        return chunk;
    }

    @Override
    public void release(Chunk chunk) {
        int capacity = chunk.capacity();
        source.release(chunk);
        add(-capacity);
        shares.forRoom.onRelease();
    }

    /** Takes note of a chunk that has passed to another's logs. */
    void moveTo(MeteredChunks other, Chunk chunk) {
        other.add(chunk.capacity());
        add(-chunk.capacity());
    }

    private void add(long change) {
        bytes += change;
        if (stalled) {
            shares.addStalled(change);
        }
    }
}
