package io.rds4j.ib.soft.engine;

import io.rds4j.core.concurrent.MappedFiles;
import io.rds4j.ib.verbs.MemoryRegion;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;

/** A buffer with a random key and rights. */
public final class SoftRegion implements MemoryRegion {
    /** For {@link #allows}: the device may always read a region for its owner. */
    public static final int LOCAL_READ = 0;

    private static final VarHandle WORD = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

    /** A view of our own, so that the owner's position, limit and byte order do not matter. */
    public final ByteBuffer bytes;

    private final SoftDomain domain;
    private final int rights;
    private final long start;
    private final int key;
    private final boolean mapping;
    private boolean closed;

    SoftRegion(SoftDomain domain, ByteBuffer memory, int rights) throws IOException {
        this.domain = domain;
        this.rights = rights;
        bytes = memory.duplicate().clear();
        mapping = MappedFiles.isMapping(bytes);
        start = domain.context.engine.addresses.next(bytes, rights);
        key = domain.context.engine.regions.add(this);
    }

    /** Returns the region of a work request, having checked the request's bounds. */
    public static SoftRegion of(MemoryRegion region, int offset, long length) {
        if (!(region instanceof SoftRegion soft)) {
            throw new IllegalArgumentException("the region is of another adapter");
        }
        Objects.checkFromIndexSize(offset, length, soft.bytes.capacity());
        return soft;
    }

    @Override
    public int remoteKey() {
        return key;
    }

    @Override
    public long remoteAddress() {
        return start;
    }

    /** Asked before every access, since a region may be closed in the middle of a message. */
    public boolean allows(SoftDomain user, int right) {
        return user == domain && !closed && (rights & right) == right;
    }

    boolean contains(long address, long length) {
        return address >= start && address - start <= bytes.capacity() - length;
    }

    /** Returns the index of an address that it contains. */
    public int offsetOf(long address) {
        return (int) (address - start);
    }

    void copyIn(int offset, ByteBuffer source, int at, int length) {
        bytes.put(offset, source, at, length);
        checkAccess();
    }

    void copyOut(int offset, ByteBuffer target, int at, int length) {
        target.put(at, bytes, offset, length);
        checkAccess();
    }

    public void putWord(int offset, long value) {
        WORD.set(bytes, offset, value);
        checkAccess();
    }

    public long fetchAndAdd(int offset, long addend) {
        return (long) WORD.getAndAdd(bytes, offset, addend);
    }

    public long compareAndSwap(int offset, long expected, long value) {
        return (long) WORD.compareAndExchange(bytes, offset, expected, value);
    }

    private void checkAccess() {
        if (mapping) {
            MappedFiles.raiseFault();
        }
    }

    @Override
    public void close() {
        DeviceEngine engine = domain.context.engine;
        synchronized (engine) {
            if (domain.context.objects.remove(this)) {
                closed = true;
                engine.regions.remove(key);
            }
        }
    }
}
