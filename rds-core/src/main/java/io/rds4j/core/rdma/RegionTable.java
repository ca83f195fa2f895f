package io.rds4j.core.rdma;

import io.rds4j.Errno;
import io.rds4j.RdmaCookie;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.RegionOption;
import io.rds4j.core.transport.RdmaRequest;
import io.rds4j.core.transport.Registration;
import io.rds4j.core.transport.Scatter;
import io.rds4j.core.transport.Transport;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The regions of one local address, by key. Where the address has a device, a region's key is the device's, so that one
 * cookie works on every transport. Thread-safe.
 */
public final class RegionTable {
    private static final int PAGE_BYTES = 4096;

    /** The most bytes that a loopback transfer copies while it holds a region's lock. */
    private static final int PIECE_BYTES = 1 << 20;

    private final Map<Integer, CoreRegion> regions = new ConcurrentHashMap<>();
    private final AtomicInteger count = new AtomicInteger();
    private final List<Transport> transports;

    /** Not the node's random source, whose numbers a peer sees and could predict. */
    private final SecureRandom random = new SecureRandom();

    public RegionTable(List<Transport> transports) {
        this.transports = transports;
    }

    CoreRegion add(SocketRegions owner, ByteBuffer bytes, Set<RegionOption> options) throws RdsException {
        boolean added = false;
        try {
            if (count.incrementAndGet() > RdsSocket.MAX_REGIONS) {
                throw new RdsException(Errno.ENOBUFS, "this address already has " + RdsSocket.MAX_REGIONS + " regions");
            }
            CoreRegion region = addUnderFreeKey(owner, bytes, options);
            added = true;
            return region;
        } finally {
            if (!added) {
                count.decrementAndGet();
            }
        }
    }

    private CoreRegion addUnderFreeKey(SocketRegions owner, ByteBuffer bytes, Set<RegionOption> options)
            throws RdsException {
        // A device takes no empty memory, and needs none: it checks no key for an empty transfer.
        Registration registration = bytes.hasRemaining() ? register(bytes, options) : null;
        RdmaCookie cookie = registration == null
                ? Cookies.of(random.nextInt(), bytes.alignmentOffset(0, PAGE_BYTES))
                : Cookies.of(registration.key(), registration.address());
        CoreRegion region = new CoreRegion(owner, bytes, options, cookie, registration);
        if (regions.putIfAbsent(Cookies.key(cookie), region) == null) {
            return region;
        }
        // A region from before the device was reopened has this key. Retry while registered, to get another key.
        try (registration) {
            return addUnderFreeKey(owner, bytes, options);
        }
    }

    private @Nullable Registration register(ByteBuffer bytes, Set<RegionOption> options) throws RdsException {
        for (Transport transport : transports) {
            try {
                Registration registration = transport.register(bytes, options);
                if (registration != null) {
                    return registration;
                }
            } catch (IOException failure) {
                throw new RdsException(
                        Errno.ENOMEM,
                        "cannot make a region of " + bytes.capacity() + " bytes: " + failure.getMessage(),
                        failure);
            }
        }
        return null;
    }

    void remove(CoreRegion region) {
        if (regions.remove(Cookies.key(region.cookie()), region)) {
            count.decrementAndGet();
        }
    }

    /** Returns the sum of the regions' sizes. */
    public long bytes() {
        return regions.values().stream()
                .mapToLong(region -> region.buffer().capacity())
                .sum();
    }

    @Nullable
    CoreRegion find(int key) {
        return regions.get(key);
    }

    /** Returns the region that grants a right to a whole range, if there is one. It may close at any time. */
    public @Nullable CoreRegion grant(int key, RegionOption right, long address, long length) {
        CoreRegion region = regions.get(key);
        return region != null && region.grants(right, address, length) ? region : null;
    }

    /**
     * Carries out an atomic, and returns the old value unless it is refused.
     *
     * @throws java.io.UncheckedIOException if a device failed, so that the atomic may or may not have happened
     */
    public OptionalLong update(RdmaRequest.Update request) {
        CoreRegion region = grant(request.key(), RegionOption.ATOMIC, request.address(), Long.BYTES);
        if (region == null || request.address() % Long.BYTES != 0 || !region.enter()) {
            return OptionalLong.empty();
        }
        try {
            return region.update(request);
        } finally {
            region.leave();
        }
    }

    /** Carries out a read or write for a caller on this node, and returns false if it is refused. */
    public boolean transfer(RdmaRequest.Transfer request) {
        Scatter local = request.local();
        CoreRegion region = grant(
                request.key(),
                request.isRead() ? RegionOption.READ : RegionOption.WRITE,
                request.address(),
                local.length());
        while (region != null && local.remaining() > 0 && region.enter()) {
            try {
                int bytes = (int) Math.min(local.remaining(), PIECE_BYTES);
                ByteBuffer piece = region.slice(request.address() + local.length() - local.remaining(), bytes);
                if (request.isRead()) {
                    local.fillFrom(piece, 0, bytes);
                } else {
                    local.drainTo(piece, 0, bytes);
                }
            } finally {
                region.leave();
            }
        }
        return region != null && local.remaining() == 0;
    }
}
