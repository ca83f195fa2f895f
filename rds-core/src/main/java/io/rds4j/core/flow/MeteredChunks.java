package io.rds4j.core.flow;

import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.buffer.ChunkSource;

/** Counts the send memory that some logs hold, and tells the node how much of it is stalled. Under the queue's lock. */
public final class MeteredChunks implements ChunkSource {
    private final SendShares shares;

    /** The node's budget, or a cache in front of it. */
    public ChunkSource source;

    private long bytes;
    private boolean stalled = true;

    public MeteredChunks(SendShares shares, ChunkSource source) {
        this.shares = shares;
        this.source = source;
    }

    public long bytes() {
        return bytes;
    }

    public long stalledBytes() {
        return stalled ? bytes : 0;
    }

    public void setStalled(boolean now) {
        if (stalled != now) {
            stalled = now;
            shares.addStalled(now ? bytes : -bytes);
            if (now && bytes > 0) {
                shares.forRoom.onRelease();
            }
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
    public void moveTo(MeteredChunks other, Chunk chunk) {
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
