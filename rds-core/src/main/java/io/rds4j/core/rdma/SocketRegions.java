package io.rds4j.core.rdma;

import io.rds4j.Errno;
import io.rds4j.RdmaCookie;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsException;
import io.rds4j.Region;
import io.rds4j.RegionOption;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.MappedFiles;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.loop.IoLoop;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The regions that belong to one socket. Thread-safe. */
public final class SocketRegions {
    /** How long a used-up region stays readable, since a kernel's datagram can overtake its RDMA read. */
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final RegionTable table;
    private final IoLoop control;
    private final BriefLock lock = new BriefLock();
    private final Set<CoreRegion> regions = new HashSet<>();

    /** Used-up regions that still work, oldest first, with their expiry times. */
    private final Map<CoreRegion, Long> lingering = new LinkedHashMap<>();

    private final WorkQueue.Work expiry;
    private boolean closed;

    public SocketRegions(RegionTable table, IoLoop control) {
        this.table = table;
        this.control = control;
        expiry = control.newUnlockedWork(this::expire);
    }

    /** Makes a region of a buffer's remaining bytes. */
    public Region add(ByteBuffer buffer, Collection<RegionOption> asked) throws RdsException {
        Set<RegionOption> options = EnumSet.noneOf(RegionOption.class);
        options.addAll(asked);
        check(buffer, options);
        CoreRegion region = table.add(this, buffer.slice(), options);
        if (!lock.get(() -> !closed && regions.add(region))) {
            region.close();
            throw new RdsClosedException("the socket is closed");
        }
        return region;
    }

    private static void check(ByteBuffer buffer, Set<RegionOption> options) throws RdsException {
        boolean changes = options.contains(RegionOption.WRITE) || options.contains(RegionOption.ATOMIC);
        if (!buffer.isDirect()) {
            throw new RdsException(Errno.EINVAL, "a region needs a direct buffer, as from ByteBuffer.allocateDirect");
        }
        if (!changes && !options.contains(RegionOption.READ)) {
            throw new RdsException(Errno.EINVAL, "a region needs at least one of READ, WRITE and ATOMIC");
        }
        if (changes && buffer.isReadOnly()) {
            throw new RdsException(Errno.EINVAL, "a read-only buffer cannot have WRITE or ATOMIC");
        }
        // The JVM survives a fault in a plain access, but not one in an atomic instruction.
        if (options.contains(RegionOption.ATOMIC) && MappedFiles.isMapping(buffer)) {
            throw new RdsException(
                    Errno.EINVAL,
                    "a mapped file cannot have ATOMIC: a peer's atomic would crash the JVM if the file shrank or its"
                            + " disk filled; keep such words in a buffer from ByteBuffer.allocateDirect");
        }
        Arenas.checkLasting(buffer);
    }

    /** Returns this socket's open region that has a cookie, or throws. */
    public Region get(RdmaCookie cookie) throws RdsException {
        CoreRegion region = table.find(Cookies.key(cookie));
        if (region == null
                || region.owner != this
                || !region.isOpen()
                || !region.cookie().equals(cookie)) {
            throw new RdsException(Errno.EINVAL, cookie + " is not of an open region of this socket");
        }
        return region;
    }

    /** Called when a datagram says that a read or write used a key. If {@code mayBeRunning}, it may be unfinished. */
    public void onUsed(int key, boolean mayBeRunning) {
        CoreRegion region = table.find(key);
        if (region == null || region.owner != this || !region.has(RegionOption.USE_ONCE) || !region.useUp()) {
            return;
        }
        if (mayBeRunning && region.has(RegionOption.READ) && !region.has(RegionOption.INVALIDATE)) {
            lock.run(() -> lingering.put(region, control.now() + GRACE_NANOS));
            expiry.queueAfter(GRACE_NANOS);
        } else {
            region.close();
        }
    }

    public void flush() {
        lock.get(() -> List.copyOf(lingering.keySet())).forEach(CoreRegion::close);
    }

    public void close() {
        lock.run(() -> closed = true);
        lock.get(() -> List.copyOf(regions)).forEach(CoreRegion::close);
        expiry.cancel();
    }

    void forget(CoreRegion region) {
        table.remove(region);
        lock.run(() -> {
            regions.remove(region);
            lingering.remove(region);
        });
    }

    private void expire() {
        for (Map.Entry<CoreRegion, Long> oldest; (oldest = oldestLingering()) != null; ) {
            long left = oldest.getValue() - control.now();
            if (left > 0) {
                expiry.queueAfter(left);
                return;
            }
            oldest.getKey().close();
        }
    }

    private Map.@Nullable Entry<CoreRegion, Long> oldestLingering() {
        return lock.get(() -> lingering.entrySet().stream().findFirst().map(Map.Entry::copyOf))
                .orElse(null);
    }
}
