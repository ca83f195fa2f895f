package io.rds4j.ib.verbs.support;

import io.rds4j.ib.verbs.MemoryRegion;
import java.nio.ByteBuffer;
import java.util.random.RandomGenerator;

/**
 * Chooses the addresses by which peers know regions. A device may give a closed region's key to the very next one, as mlx5
 * does, and then only the address makes a stale cookie fail.
 *
 * <p>Each region lies just below the one before, where no offset from an older cookie can reach. The first lies at random,
 * so that a restart does not repeat the last run's. Thread-safe.
 */
public final class IoAddresses {
    private static final long SHORT_MASK = (1L << Integer.SIZE) - 1;

    /** As wide as a virtual address, which every device takes. */
    private static final long LONG_MASK = (1L << 47) - 1;

    private final int pageBytes;
    private long lastShort;
    private long lastLong;

    public IoAddresses(RandomGenerator random, int pageBytes) {
        this.pageBytes = pageBytes;
        lastShort = random.nextLong();
        lastLong = random.nextLong();
    }

    /** Returns the address for a whole direct buffer that is registered with these rights and options. */
    public synchronized long next(ByteBuffer memory, int rights) {
        if ((rights & MemoryRegion.SHORT_ADDRESS) != 0) {
            lastShort = below(lastShort, memory);
            return lastShort & SHORT_MASK;
        }
        lastLong = below(lastLong, memory);
        return lastLong & LONG_MASK;
    }

    /** The kernel insists that the address has the memory's own offset in its page. */
    private long below(long limit, ByteBuffer memory) {
        int offset = memory.alignmentOffset(0, pageBytes);
        return ((limit - memory.capacity() - offset) & -pageBytes) + offset;
    }
}
