package io.rds4j.ib.transport.onesided;

import io.rds4j.RegionOption;
import io.rds4j.core.transport.RdmaRequest;
import io.rds4j.core.transport.Registration;
import io.rds4j.ib.verbs.DeviceAttributes;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.ProtectionDomain;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The memory that a transport lets peers use. Thread-safe, and its regions may outlive it. */
public final class PeerRegions {
    private final ProtectionDomain domain;
    private final DeviceAttributes device;
    private final DeviceAtomics atomics;
    private final Set<MemoryRegion> regions = ConcurrentHashMap.newKeySet();

    /** Shared by those who use the domain, since pinning a large region takes long and must hold nobody else up. */
    private final ReadWriteLock lock = new ReentrantReadWriteLock();

    private boolean closed;

    public PeerRegions(ProtectionDomain domain, DeviceAttributes device, DeviceAtomics atomics) {
        this.device = device;
        this.domain = domain;
        this.atomics = atomics;
    }

    @Nullable
    public Registration register(ByteBuffer memory, Set<RegionOption> options) throws IOException {
        int rights = (options.contains(RegionOption.READ) ? MemoryRegion.REMOTE_READ : 0)
                | (options.contains(RegionOption.WRITE) ? MemoryRegion.REMOTE_WRITE | MemoryRegion.LOCAL_WRITE : 0)
                | (options.contains(RegionOption.ATOMIC) && device.atomics()
                        ? MemoryRegion.REMOTE_ATOMIC | MemoryRegion.LOCAL_WRITE
                        : 0);
        lock.readLock().lock();
        try {
            if (closed) {
                return null;
            }
            MemoryRegion region = domain.register(memory, rights | MemoryRegion.SHORT_ADDRESS);
            regions.add(region);
            return new Entry(region, region.remoteKey(), (int) region.remoteAddress());
        } finally {
            lock.readLock().unlock();
        }
    }

    public void close() {
        lock.writeLock().lock();
        try {
            closed = true;
            regions.forEach(MemoryRegion::close);
            regions.clear();
        } finally {
            lock.writeLock().unlock();
        }
    }

    private final class Entry implements Registration {
        private final MemoryRegion region;
        private final int key;
        private final int address;

        Entry(MemoryRegion region, int key, int address) {
            this.region = region;
            this.key = key;
            this.address = address;
        }

        @Override
        public int key() {
            return key;
        }

        @Override
        public int address() {
            return address;
        }

        @Override
        public OptionalLong update(RdmaRequest.Update request, LongSupplier byProcessor) {
            return device.atomics() && !device.atomicWithProcessor()
                    ? atomics.update(request, byProcessor)
                    : OptionalLong.of(byProcessor.getAsLong());
        }

        @Override
        public void close() {
            lock.readLock().lock();
            try {
                if (regions.remove(region)) {
                    region.close();
                }
            } finally {
                lock.readLock().unlock();
            }
        }
    }
}
