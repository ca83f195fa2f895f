package io.rds4j.rpc.chunk;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Lends memory that suits a carrier's RDMA. */
public interface BufferSource {
    /** Returns a buffer with position 0 and the length as its limit. */
    ByteBuffer allocate(int length) throws IOException;

    /** Takes back the very object that {@link #allocate} returned. */
    void free(ByteBuffer buffer);
}
