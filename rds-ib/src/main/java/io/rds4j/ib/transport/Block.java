package io.rds4j.ib.transport;

import io.rds4j.ib.verbs.MemoryRegion;
import java.nio.ByteBuffer;

/** A piece of registered memory. It belongs to the pool or to one ring at a time. */
final class Block {
    static final int SLOTS = 8;
    static final int BYTES = SLOTS * Fragment.SLOT_BYTES;

    final MemoryRegion region;

    /** Where the block starts in its region. */
    final int offset;

    final ByteBuffer bytes;

    /** In a send ring, the number of the last SEND that reads from it. */
    long lastSend;

    Block(MemoryRegion region, int offset, ByteBuffer bytes) {
        this.region = region;
        this.offset = offset;
        this.bytes = bytes;
    }
}
