package io.rds4j.ib.transport.ring;

import io.rds4j.Errno;
import io.rds4j.RdsException;
import io.rds4j.core.buffer.DirectMemory;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.ProtectionDomain;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A transport's registered memory, in a few regions that stay until it closes. A ring <em>takes</em> the few blocks that
 * it cannot work without, and <em>borrows</em> more while it is busy. Thread-safe.
 */
public final class BlockPool {
    static final int MIN_REGION_BLOCKS = Math.max(8, blocksWithinJvm(32, 32));
    public static final int MAX_BORROWED_BLOCKS = blocksWithinJvm(1024, 8);

    private static final Logger LOG = LoggerFactory.getLogger(BlockPool.class);
    private static final int MAX_REGION_BLOCKS = 512;
    private static final int ALIGNMENT = Fragment.align(1);

    /** Never lent, so that busy links cannot keep two new ones from starting when no more memory can be locked. */
    private static final int RESERVED_BLOCKS = 2 * (SendRing.MIN_BLOCKS + ReceiveRing.MIN_BLOCKS);

    private final ProtectionDomain domain;
    private final List<MemoryRegion> regions = new ArrayList<>();
    private final ArrayDeque<RegisteredBlock> free = new ArrayDeque<>();

    /** Idle rings must leave blocks for busy ones, and locked memory for new peers and for regions. */
    private final long maxPrefillBlocks;

    private int total;
    private int borrowed;
    private boolean refused;

    /** Registers the first region, so that a limit on locked memory shows when the node opens. */
    public BlockPool(ProtectionDomain domain) throws IOException {
        this.domain = domain;
        maxPrefillBlocks = Math.min(MAX_BORROWED_BLOCKS / 2, domain.mostRegisteredBytes() / 8 / RegisteredBlock.BYTES);
        addRegion(DirectMemory.allocate(regionBytes(MIN_REGION_BLOCKS)));
    }

    /** Returns the usual number of blocks, or as many as fit one part of the JVM's direct memory. */
    private static int blocksWithinJvm(int usual, int parts) {
        return (int) (DirectMemory.defaultLimit((long) usual * RegisteredBlock.BYTES, parts) / RegisteredBlock.BYTES);
    }

    public synchronized RegisteredBlock take() throws IOException {
        if (free.isEmpty() && !grow()) {
            ByteBuffer memory = DirectMemory.tryAllocateUrgently(regionBytes(RESERVED_BLOCKS));
            if (memory == null) {
                throw new RdsException(Errno.ENOMEM, "no room for RDMA buffers; raise -XX:MaxDirectMemorySize");
            }
            addRegion(memory);
        }
        return free.pop();
    }

    /** Returns a block if one can be spared. */
    public synchronized @Nullable RegisteredBlock borrow() {
        if (borrowed >= MAX_BORROWED_BLOCKS || (free.size() <= RESERVED_BLOCKS && !tryToGrow())) {
            return null;
        }
        borrowed++;
        return free.pop();
    }

    /**
     * Returns how many blocks a ring should borrow that may never need them. It is an eighth of what is left for such rings, so
     * that later ones get some too.
     */
    synchronized int blocksToPrefill() {
        return (int) Math.max(0, (maxPrefillBlocks - borrowed) / 8);
    }

    /** Takes back a block that the device has finished with. Blocks are alike, so only the counts must match. */
    public synchronized void release(RegisteredBlock block, boolean wasBorrowed) {
        if (wasBorrowed) {
            borrowed--;
        }
        block.bytes.clear();
        free.push(block);
    }

    private boolean tryToGrow() {
        if (!refused) {
            try {
                return grow();
            } catch (IOException failure) {
                refused = true;
                LOG.warn("RDMA links will be slower for want of buffers: {}", failure.getMessage());
            }
        }
        return false;
    }

    /** Returns false if the JVM has no direct memory to spare now. It does not wait for any, since locks are held. */
    private boolean grow() throws IOException {
        int doubling = Math.min(total, MAX_REGION_BLOCKS);
        // Regions stay until the transport closes, so a large one leaves as much again for others.
        if (doubling > MIN_REGION_BLOCKS && !refused && 2L * regionBytes(doubling) <= DirectMemory.available()) {
            try {
                if (tryToAddRegion(doubling)) {
                    return true;
                }
            } catch (IOException failure) {
                LOG.debug("Trying a smaller region: {}", failure.getMessage());
            }
        }
        return tryToAddRegion(MIN_REGION_BLOCKS);
    }

    private boolean tryToAddRegion(int blocks) throws IOException {
        ByteBuffer memory = DirectMemory.tryAllocate(regionBytes(blocks));
        if (memory != null) {
            addRegion(memory);
        }
        return memory != null;
    }

    private static int regionBytes(int blocks) {
        return blocks * RegisteredBlock.BYTES + ALIGNMENT;
    }

    private void addRegion(ByteBuffer unaligned) throws IOException {
        int blocks = unaligned.capacity() / RegisteredBlock.BYTES;
        ByteBuffer memory = unaligned.alignedSlice(ALIGNMENT).slice(0, blocks * RegisteredBlock.BYTES);
        MemoryRegion region = domain.register(memory);
        regions.add(region);
        for (int i = 0; i < blocks; i++) {
            free.add(new RegisteredBlock(
                    region, i * RegisteredBlock.BYTES, memory.slice(i * RegisteredBlock.BYTES, RegisteredBlock.BYTES)));
        }
        total += blocks;
    }

    public synchronized long registeredBytes() {
        return regions.isEmpty() ? 0 : (long) total * RegisteredBlock.BYTES;
    }

    public synchronized int blocksInUse() {
        return total - free.size();
    }

    /** Deregisters everything. No queue pair may be left. */
    public synchronized void close() {
        regions.forEach(MemoryRegion::close);
        regions.clear();
        free.clear();
    }
}
