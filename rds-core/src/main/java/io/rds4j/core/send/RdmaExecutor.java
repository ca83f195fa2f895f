package io.rds4j.core.send;

import io.rds4j.core.wire.ProtocolViolation;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Takes a queue's RDMA operations over one link. The transmitter calls it while it holds its bit. */
public interface RdmaExecutor {
    /** For a peer that has no RDMA. Its operations are failed as they come. */
    RdmaExecutor NONE = new RdmaExecutor() {
        @Override
        public boolean hasWork() {
            return false;
        }

        @Override
        public void transmit() {}
    };

    /** Returns whether {@link #transmit} has something new to start. Under the queue's lock. */
    boolean hasWork();

    /** Does a bounded part of its work, without the queue's lock. */
    void transmit();

    /** Returns whether the link is full in the middle of one of its frames, so that nothing else may be written. */
    default boolean isMidFrame() {
        return false;
    }

    /** See {@link io.rds4j.core.transport.LinkHandler#divert}. Under the loop's lock. */
    default @Nullable ByteBuffer divert(ByteBuffer buffer, int at, int present) throws ProtocolViolation {
        return null;
    }

    /**
     * Lets an operation that has begun run on without its caller's buffers, and returns whether it can. It then ends as dropped.
     * Under the loop's lock, the bit and the queue's lock.
     */
    default boolean abandon(Operation operation) {
        return false;
    }

    /** Lets go of the link, which gets no more writes. Under the loop's lock, but neither the bit nor the queue's lock. */
    default void close() {}
}
