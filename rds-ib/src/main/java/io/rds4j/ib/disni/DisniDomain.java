package io.rds4j.ib.disni;

import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvPd;
import com.ibm.disni.verbs.SVCRegMr;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.ProtectionDomain;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Objects;

/** A protection domain and its regions. */
final class DisniDomain implements ProtectionDomain {
    private final IbvPd domain;

    DisniDomain(IbvPd domain) {
        this.domain = domain;
    }

    IbvPd unwrap() {
        return domain;
    }

    @Override
    public MemoryRegion register(ByteBuffer memory) throws IOException {
        SVCRegMr call = domain.regMr(memory, IbvMr.IBV_ACCESS_LOCAL_WRITE);
        try {
            return new Region(call.execute().getMr(), memory);
        } catch (NativeException failure) {
            throw LockedMemory.explain(failure, memory.capacity());
        } finally {
            call.free();
        }
    }

    @Override
    public void close() {
        if (domain.isOpen()) {
            Cleanup.free("a protection domain", domain::deallocPd);
        }
    }

    static final class Region implements MemoryRegion {
        private final IbvMr region;
        private final ByteBuffer memory;

        private Region(IbvMr region, ByteBuffer memory) {
            this.region = region;
            this.memory = memory;
        }

        /** Returns the address of a range, which must lie within the region. */
        long address(int offset, int length) {
            return region.getAddr() + Objects.checkFromIndexSize(offset, length, memory.capacity());
        }

        int localKey() {
            return region.getLkey();
        }

        @Override
        public void close() {
            if (region.isOpen()) {
                Cleanup.free("a memory region", () -> {
                    try {
                        region.deregMr().execute().free();
                        return 0;
                    } finally {
                        Reference.reachabilityFence(memory);
                    }
                });
            }
        }
    }
}
