package io.rds4j.ib.soft.engine;

import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.ProtectionDomain;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** A protection domain. It is an identity, which a region and a queue pair must share, and counts what peers move. */
public final class SoftDomain implements ProtectionDomain {
    public final EngineContext context;
    public final LongAdder read = new LongAdder();
    public final LongAdder written = new LongAdder();

    public SoftDomain(EngineContext context) {
        this.context = context;
    }

    @Override
    public MemoryRegion register(ByteBuffer memory, int rights) throws IOException {
        ProtectionDomain.checkRights(memory, rights);
        synchronized (context.engine) {
            return context.objects.add(new SoftRegion(this, memory, rights));
        }
    }

    /** Returns the region that gives a peer this right to all of a range, if there is one. */
    @Nullable
    public SoftRegion grant(int key, long address, long length, int right) {
        SoftRegion region = context.engine.regions.get(key);
        return region != null && region.allows(this, right) && region.contains(address, length) ? region : null;
    }

    @Override
    public long bytesRead() {
        return read.sum();
    }

    @Override
    public long bytesWritten() {
        return written.sum();
    }

    @Override
    public void close() {
        context.objects.remove(this);
    }
}
