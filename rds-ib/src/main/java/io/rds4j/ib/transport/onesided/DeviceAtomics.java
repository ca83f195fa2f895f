package io.rds4j.ib.transport.onesided;

import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.core.transport.RdmaRequest;
import io.rds4j.ib.adapter.Adapter;
import io.rds4j.ib.transport.ring.BlockPool;
import io.rds4j.ib.verbs.ProtectionDomain;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Carries out the atomics that come over TCP or loopback, for a device whose own are not atomic with the processor's. While
 * any peer can reach the regions through the device, these go through it too. Thread-safe.
 */
public final class DeviceAtomics {
    private static final FaultLog FAULTS = new FaultLog(LoggerFactory.getLogger(DeviceAtomics.class), System::nanoTime);

    /** A failure holds up the node, so atomics are then refused for this many times as long as it took. */
    private static final int BACKOFF_FACTOR = 6;

    private final Adapter adapter;
    private final ProtectionDomain domain;
    private final BlockPool pool;
    private final BriefLock lock = new BriefLock();
    private boolean linked;
    private @Nullable SelfConnection connection;
    private long nextTryNanos = System.nanoTime();

    public DeviceAtomics(Adapter adapter, ProtectionDomain domain, BlockPool pool) {
        this.adapter = adapter;
        this.domain = domain;
        this.pool = pool;
    }

    /** Call it before a queue pair is made in the regions' domain. */
    public void beforeLink() {
        lock.run(() -> linked = true);
    }

    /** Call it when no such queue pair is left. */
    public void onLastLinkFreed() {
        lock.run(() -> {
            linked = false;
            disconnect();
        });
    }

    /** See {@link io.rds4j.core.transport.Registration#update}. */
    public OptionalLong update(RdmaRequest.Update request, LongSupplier byProcessor) {
        return lock.get(() -> linked ? updateThroughDevice(request) : OptionalLong.of(byProcessor.getAsLong()));
    }

    private OptionalLong updateThroughDevice(RdmaRequest.Update request) {
        long start = System.nanoTime();
        if (start - nextTryNanos < 0) {
            return OptionalLong.empty();
        }
        try {
            if (connection == null) {
                connection = SelfConnection.open(adapter, domain, pool);
            }
            return connection.update(request);
        } catch (IOException failure) {
            long now = System.nanoTime();
            nextTryNanos = now + BACKOFF_FACTOR * (now - start);
            FAULTS.warn("An atomic from TCP or loopback could not go through the RDMA device", failure.getMessage());
            if (connection == null) {
                return OptionalLong.empty();
            }
            throw new UncheckedIOException("an atomic failed in the RDMA device: " + failure.getMessage(), failure);
        } finally {
            if (connection != null && !connection.isIdle()) {
                disconnect();
            }
        }
    }

    private void disconnect() {
        if (connection != null) {
            connection.close();
            connection = null;
        }
    }
}
