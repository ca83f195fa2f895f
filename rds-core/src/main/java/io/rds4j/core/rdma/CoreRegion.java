package io.rds4j.core.rdma;

import io.rds4j.RdmaCookie;
import io.rds4j.Region;
import io.rds4j.RegionOption;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.transport.Atomic;
import io.rds4j.core.transport.RdmaRequest;
import io.rds4j.core.transport.Registration;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A memory region. The CPU accesses it only under its lock, so a close waits for at most one copy. Thread-safe. */
public final class CoreRegion implements Region {
    private static final VarHandle WORD = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

    final SocketRegions owner;

    private final BriefLock lock = new BriefLock();
    private final ByteBuffer bytes;
    private final Set<RegionOption> options;
    private final RdmaCookie cookie;
    private final @Nullable Registration registration;
    private volatile boolean usedUp;
    private volatile boolean closed;

    CoreRegion(
            SocketRegions owner,
            ByteBuffer bytes,
            Set<RegionOption> options,
            RdmaCookie cookie,
            @Nullable Registration registration) {
        this.owner = owner;
        this.bytes = bytes;
        this.options = options;
        this.cookie = cookie;
        this.registration = registration;
    }

    @Override
    public RdmaCookie cookie() {
        return cookie;
    }

    @Override
    public ByteBuffer buffer() {
        return bytes.duplicate();
    }

    @Override
    public boolean isOpen() {
        return !usedUp && !closed;
    }

    boolean has(RegionOption option) {
        return options.contains(option);
    }

    /** Marks a use-once region as used, and returns whether it was open until this call. */
    boolean useUp() {
        return lock.get(() -> {
            boolean first = isOpen();
            usedUp = true;
            return first;
        });
    }

    boolean grants(RegionOption right, long address, long length) {
        long start = Cookies.address(cookie);
        return has(right) && length >= 0 && address >= start && address - start <= bytes.capacity() - length;
    }

    /** Returns a view of a granted range, to be accessed only between {@link #enter} and {@link #leave}. */
    public ByteBuffer slice(long address, int length) {
        return bytes.slice((int) (address - Cookies.address(cookie)), length);
    }

    /** Keeps the region open until {@link #leave}. Returns false if it is already closed. */
    @SuppressWarnings("LockNotBeforeTry") // The caller unlocks with leave().
    public boolean enter() {
        lock.lock();
        if (closed) {
            lock.unlock();
            return false;
        }
        return true;
    }

    public void leave() {
        lock.unlock();
    }

    /** Applies a granted atomic, as {@link Registration#update} says. The caller has called {@link #enter}. */
    OptionalLong update(RdmaRequest.Update request) {
        LongSupplier byProcessor = () -> update(request.address(), request.change());
        return registration == null
                ? OptionalLong.of(byProcessor.getAsLong())
                : registration.update(request, byProcessor);
    }

    private long update(long address, Atomic change) {
        int at = (int) (address - Cookies.address(cookie));
        // The lock is not enough: the owner, or another region over the same bytes, may change the word too.
        long old = (long) WORD.getVolatile(bytes, at);

        for (long seen; (seen = (long) WORD.compareAndExchange(bytes, at, old, change.apply(old))) != old; ) {
            old = seen;
        }

        return old;
    }

    @Override
    public void close() {
        // All under the lock, so that a second close also returns only when the memory is deregistered. Nothing here
        // allocates, so a full heap cannot leave the region open to peers.
        lock.lock();
        try {
            boolean wasOpen = !closed;
            closed = true;
            if (wasOpen && registration != null) {
                registration.close();
            }
        } finally {
            lock.unlock();
        }
        owner.forget(this);
    }

    @Override
    public String toString() {
        return "Region[" + bytes.capacity() + " bytes, " + options + "]";
    }
}
