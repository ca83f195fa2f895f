package io.rds4j.cli.stress;

import io.rds4j.cli.stress.wire.Field;
import io.rds4j.cli.stress.wire.StressException;
import java.nio.ByteBuffer;

/**
 * Allocates a side's RDMA buffers from large slabs. The buffers are contiguous, and start at the chosen offset from a
 * page boundary.
 */
final class RdmaMemory {
    private static final int PAGE_BYTES = 4096;
    private static final int SLAB_BYTES = 64 << 20;

    private final int bytes;
    private final int alignment;
    private final long totalBytes;
    private long takenBytes;
    private ByteBuffer slab = ByteBuffer.allocate(0);

    RdmaMemory(StressSide side) {
        bytes = side.options().transferBytes();
        alignment = side.options().get(Field.RDMA_ALIGNMENT);
        totalBytes = side.options().slots() * bytes * (side.sendsRequests() && side.getsRequests() ? 2 : 1);
    }

    /** Returns a made-up address for the next buffer. No peer needs the real one. */
    long nextAddress() {
        return PAGE_BYTES + alignment + takenBytes;
    }

    ByteBuffer take() throws StressException {
        if (slab.remaining() < bytes) {
            int size = (int) Math.min(totalBytes - takenBytes, Math.max(1, SLAB_BYTES / bytes) * (long) bytes);
            try {
                ByteBuffer pages = ByteBuffer.allocateDirect(size + alignment + 2 * PAGE_BYTES);
                slab = pages.alignedSlice(PAGE_BYTES).slice(alignment, size);
            } catch (OutOfMemoryError refused) {
                throw new StressException(
                        "the RDMA buffers need " + (totalBytes >> 20) + " MiB, which this JVM cannot have; lower the"
                                + " RDMA size (-D), or raise -XX:MaxDirectMemorySize in JAVA_OPTS",
                        refused);
            }
        }
        ByteBuffer buffer = slab.slice(slab.position(), bytes);
        slab.position(slab.position() + bytes);
        takenBytes += bytes;
        return buffer;
    }
}
