package io.rds4j.ib.disni;

import io.rds4j.ib.disni.jni.NativeException;
import io.rds4j.ib.disni.jni.Natives;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.support.IoAddresses;
import io.rds4j.ib.verbs.support.OpenObjects;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.Objects;

/**
 * Registered memory. What peers may use has an address of {@link IoAddresses}. Our own has its virtual address, because
 * drivers use a request's address both ways: mlx5 copies short receives through it as a pointer, and MANA gives that of an
 * inline SEND to the device.
 */
final class DisniRegion implements MemoryRegion {
    /** One for the process, since a region may get the key of any that was closed. */
    private static final IoAddresses ADDRESSES = new IoAddresses(new SecureRandom(), Natives.pageBytes());

    private final OpenObjects objects;
    private final ByteBuffer memory;
    private final boolean forPeers;
    private final long handle;
    private final long address;
    final int localKey;
    private final int remoteKey;

    DisniRegion(OpenObjects objects, long domain, ByteBuffer memory, int rights, boolean relaxedOrdering)
            throws NativeException {
        this.objects = objects;
        this.memory = memory;
        // A cookie works over TCP too, even if the device has none of its rights.
        forPeers = (rights & (REMOTE_RIGHTS | SHORT_ADDRESS)) != 0;
        address = forPeers ? ADDRESSES.next(memory, rights) : Natives.virtualAddress(memory);
        boolean relaxed = relaxedOrdering && (rights & RELAXED_ORDERING) != 0;
        long[] keys = new long[2];
        handle = Natives.register(domain, memory, address, rights & (LOCAL_WRITE | REMOTE_RIGHTS), relaxed, keys);
        localKey = (int) keys[0];
        remoteKey = (int) keys[1];
    }

    /** Returns the address of a work request's memory, which must lie within the region. */
    long address(long offset, int length) {
        if (forPeers) {
            throw new IllegalArgumentException("a region with a remote right cannot be a work request's own memory");
        }
        return address + Objects.checkFromIndexSize(offset, length, memory.capacity());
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
