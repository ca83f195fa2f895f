package io.rds4j.ib.disni;

import com.ibm.disni.verbs.IbvPd;
import io.rds4j.ib.disni.jni.NativeException;
import io.rds4j.ib.disni.jni.Natives;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.ProtectionDomain;
import io.rds4j.ib.verbs.support.OpenObjects;
import java.io.IOException;
import java.nio.ByteBuffer;

/** A protection domain. */
record DisniDomain(OpenObjects objects, IbvPd domain, boolean relaxedOrdering) implements ProtectionDomain {

    long openHandle() throws IOException {
        if (!domain.isOpen()) {
            throw new IOException("the protection domain is closed");
        }
        return Natives.handle(domain);
    }

    @Override
    public MemoryRegion register(ByteBuffer memory, int rights) throws IOException {
        ProtectionDomain.checkRights(memory, rights);
        try {
            return objects.add(new DisniRegion(objects, openHandle(), memory, rights, relaxedOrdering));
        } catch (NativeException failure) {
            throw LockedMemory.explain(failure, memory.capacity());
        }
    }

    /** Registering and deregistering each call the kernel and the device, and take as long as copying this much. */
    @Override
    public int leastBytesWorthRegistering() {
        return 1 << 20;
    }

    @Override
    public long mostRegisteredBytes() {
        return LockedMemory.limit().orElse(Long.MAX_VALUE);
    }

    @Override
    public void close() {
        if (objects.remove(this)) {
            Cleanup.free("a protection domain", domain::deallocPd);
        }
    }
}
