package io.rds4j.ib.transport.ring;

import io.rds4j.ib.verbs.MemoryRegion;
import java.nio.ByteBuffer;

/** A piece of registered memory. It belongs to the pool or to one ring at a time. */
public final class RegisteredBlock {
    static final int SLOTS = 8;
    public static final int BYTES = SLOTS * Fragment.SLOT_BYTES;

    public final MemoryRegion region;

    /** Where the block starts in its region. */
    public final int offset;

    public final ByteBuffer bytes;

    /** In a send ring, the number of the last SEND that reads from it. */
    long lastSend;

    RegisteredBlock(MemoryRegion region, int offset, ByteBuffer bytes) {
        this.region = region;
        this.offset = offset;
        this.bytes = bytes;
    }
}
