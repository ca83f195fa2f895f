package io.rds4j.ib.disni;

import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.OpenObjects;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Objects;

/** Registered memory. The device knows it only by its I/O address, in local requests as in a peer's. */
final class DisniRegion implements MemoryRegion {
    private static final int KNOWN_RIGHTS = LOCAL_WRITE | REMOTE_WRITE | REMOTE_READ | REMOTE_ATOMIC;

    private final OpenObjects objects;
    private final ByteBuffer memory;
    private final long handle;
    private final long address;
    private final long virtualAddress;
    private final int localKey;
    private final int remoteKey;

    DisniRegion(OpenObjects objects, long domain, ByteBuffer memory, int rights, boolean relaxedOrdering)
            throws NativeException {
        this.objects = objects;
        this.memory = memory;
        long[] values = new long[4];
        handle = Natives.register(domain, memory, rights & KNOWN_RIGHTS, relaxedOrdering, values);
        address = values[0];
        localKey = (int) values[1];
        remoteKey = (int) values[2];
        virtualAddress = values[3];
    }

    /** Returns the I/O address of a range, which must lie within the region. */
    long address(long offset, int length) {
        return address + Objects.checkFromIndexSize(offset, length, memory.capacity());
    }

    /** Returns where the processor finds a range. The library copies inline data from there. */
    long virtualAddress(long offset, int length) {
        return virtualAddress + Objects.checkFromIndexSize(offset, length, memory.capacity());
    }

    int localKey() {
        return localKey;
    }

    @Override
    public int remoteKey() {
        return remoteKey;
    }

    @Override
    public long remoteAddress() {
        return address;
    }

    @Override
    public void close() {
        if (objects.remove(this)) {
            try {
                Cleanup.free("a memory region", () -> Natives.deregister(handle));
            } finally {
                Reference.reachabilityFence(memory);
            }
        }
    }
}
