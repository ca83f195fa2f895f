package io.rds4j.ib.transport.onesided;

import io.rds4j.ib.transport.ring.BlockPool;
import io.rds4j.ib.transport.ring.RegisteredBlock;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.ProtectionDomain;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds registered memory for one link's RDMA requests. A large direct buffer is registered where it lies. Anything else,
 * and whatever the device will not pin, goes through blocks.
 */
public final class TransferMemory {
    private static final Logger LOG = LoggerFactory.getLogger(TransferMemory.class);

    /** Pinning holds up the link, so a long transfer is pinned as it goes. */
    private static final int MAX_PINNED_BYTES = 1 << 20;

    private static final int MAX_BYTES_IN_FLIGHT = 4 << 20;

    /**
     * The local side of one work request.
     *
     * @param block null if the region is the caller's own memory
     */
    record Segment(
            MemoryRegion region,
            int offset,
            int length,
            @Nullable RegisteredBlock block,
            boolean borrowed) {}

    private final ProtectionDomain domain;
    private final BlockPool pool;
    private int bytesInFlight;

    public TransferMemory(ProtectionDomain domain, BlockPool pool) {
        this.domain = domain;
        this.pool = pool;
    }

    boolean isFull() {
        return bytesInFlight >= MAX_BYTES_IN_FLIGHT;
    }

    boolean isWorthPinning(ByteBuffer part) {
        return part.isDirect() && part.remaining() >= domain.leastBytesWorthRegistering();
    }

    /** Registers the start of a buffer's remaining bytes, or returns null if the device refuses. */
    @Nullable
    public Segment pin(ByteBuffer part, boolean written) {
        int length = Math.min(part.remaining(), MAX_PINNED_BYTES);
        try {
            MemoryRegion region =
                    domain.register(part.slice(part.position(), length), written ? MemoryRegion.LOCAL_WRITE : 0);
            bytesInFlight += length;
            return new Segment(region, 0, length, null, false);
        } catch (IOException refusal) {
            LOG.debug("Copying an RDMA buffer that cannot be pinned: {}", refusal.getMessage());
            return null;
        }
    }

    /** Returns room for up to this many bytes, or null if none can be spared until a request in flight ends. */
    @Nullable
    Segment block(int bytes) throws IOException {
        boolean borrowed = bytesInFlight > 0;
        RegisteredBlock block = borrowed ? pool.borrow() : pool.take();
        if (block == null) {
            return null;
        }
        bytesInFlight += RegisteredBlock.BYTES;
        return new Segment(block.region, block.offset, Math.min(bytes, RegisteredBlock.BYTES), block, borrowed);
    }

    /** Takes back what the device has finished with. */
    void release(Segment segment) {
        if (segment.block == null) {
            bytesInFlight -= segment.length;
            segment.region.close();
        } else {
            bytesInFlight -= RegisteredBlock.BYTES;
            pool.release(segment.block, segment.borrowed);
        }
    }
}
