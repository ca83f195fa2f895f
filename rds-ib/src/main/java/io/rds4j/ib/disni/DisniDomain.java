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
final class DisniDomain implements ProtectionDomain {
    private final OpenObjects objects;
    private final IbvPd domain;
    private final boolean relaxedOrdering;

    DisniDomain(OpenObjects objects, IbvPd domain, boolean relaxedOrdering) {
        this.objects = objects;
        this.domain = domain;
        this.relaxedOrdering = relaxedOrdering;
    }

    IbvPd unwrap() {
        return domain;
    }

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

    /** A registration and its end are each a system call and a command to the device, which take as long as this copy. */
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
