package io.rds4j.ib.transport;

import io.rds4j.Counter;
import io.rds4j.RdsException;
import io.rds4j.RegionOption;
import io.rds4j.TransportKind;
import io.rds4j.core.loop.IoLoops;
import io.rds4j.core.loop.Poller;
import io.rds4j.core.transport.Acceptor;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.transport.Registration;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.TransportProvider.Request;
import io.rds4j.ib.adapter.Reopener;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A transport that survives the loss of its device. Once the device is lost and its links have ended, this closes it: a
 * kernel that removes a device waits for that. A {@link Reopener} then opens the same adapter on the same ports again.
 */
final class ReopeningTransport implements Transport, Poller {
    private static final Logger LOG = LoggerFactory.getLogger(ReopeningTransport.class);

    private final Request request;
    private final long retryNanos;
    private final Semaphore wakeups = new Semaphore(0);
    private final Map<Counter, Long> earlierCounts = new EnumMap<>(Counter.class);
    private @Nullable Acceptor acceptor;
    private String whyGone = "";
    private volatile @Nullable IbTransport current;

    private @Nullable Reopener<IbTransport> reopener;
    private boolean closed;

    ReopeningTransport(Request first, long retryNanos) throws RdsException {
        IbTransport opened = IbTransportProvider.openTransport(first);
        current = opened;
        request = new Request(first.address(), opened.nodePort(), first.listen(), first.adapter());
        this.retryNanos = retryNanos;
    }

    @Override
    public TransportKind kind() {
        return TransportKind.IB;
    }

    @Override
    public int nodePort() {
        return request.nodePort();
    }

    @Override
    public boolean canReach(InetAddress remote) {
        return remote.getAddress().length == request.address().getAddress().length;
    }

    @Override
    public void start(IoLoops loops) {
        loops.control().addPoller(this);
    }

    @Override
    public void listen(Acceptor newAcceptor) throws RdsException {
        acceptor = newAcceptor;
        IbTransport open = current;
        if (open != null) {
            open.listen(newAcceptor);
        }
    }

    @Override
    public Link connect(InetAddress remote, int nodePort, int typeOfService, LinkHandler handler) throws IOException {
        IbTransport open = current;
        if (open == null) {
            throw new IOException(whyGone);
        }
        return open.connect(remote, nodePort, typeOfService, handler);
    }

    @Override
    public @Nullable Registration register(ByteBuffer memory, Set<RegionOption> options) throws IOException {
        IbTransport open = current;
        return open == null ? null : open.register(memory, options);
    }

    @Override
    public void onSecretDropped() {
        IbTransport open = current;
        if (open != null) {
            open.onSecretDropped();
        }
    }

    @Override
    public long registeredBytes() {
        IbTransport open = current;
        return open == null ? 0 : open.registeredBytes();
    }

    @Override
    public boolean poll() {
        IbTransport open = current;
        if (open == null) {
            return adoptReopened();
        }
        boolean worked = open.poll();
        String reason = open.whyUnusable();
        if (reason != null) {
            whyGone = reason;
            LOG.warn("{}; the node will use it again once it is back", reason);
            release(open);
        }
        return worked;
    }

    private boolean adoptReopened() {
        if (reopener == null) {
            if (closed) {
                return false;
            }
            Reopener<IbTransport> fresh = new Reopener<>(
                    () -> IbTransportProvider.openTransport(request), IbTransport::close, this::wakeup, retryNanos);
            fresh.start(retryNanos);
            reopener = fresh;
        }
        IbTransport fresh = reopener.take();
        if (fresh == null) {
            return false;
        }
        reopener = null;
        current = fresh;
        // A thread may be about to wait on either side of the change.
        endWaitForDevice();
        fresh.wakeup();
        try {
            if (acceptor != null) {
                fresh.listen(acceptor);
            }
            LOG.info("RDMA is back on {}", fresh.address().getHostAddress());
        } catch (RdsException failure) {
            LOG.debug("RDMA is not back yet: {}", failure.getMessage());
            release(fresh);
        }
        return true;
    }

    /** Closes the device, and wakes the poller, whose next poll starts the reopener. */
    private void release(IbTransport open) {
        current = null;
        endWaitForDevice();
        addCounts(open, earlierCounts);
        open.close();
    }

    @Override
    public void await(long nanos) {
        IbTransport open = current;
        if (open != null) {
            open.await(nanos);
            return;
        }
        try {
            // The limit matters only if a poll failed to start the reopener's thread.
            boolean unused = wakeups.tryAcquire(Math.min(nanos, retryNanos), TimeUnit.NANOSECONDS);
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void wakeup() {
        IbTransport open = current;
        if (open != null) {
            open.wakeup();
        } else {
            endWaitForDevice();
        }
    }

    private void endWaitForDevice() {
        if (wakeups.availablePermits() == 0) {
            wakeups.release();
        }
    }

    @Override
    public Map<Counter, Long> counts() {
        Map<Counter, Long> counts = new EnumMap<>(earlierCounts);
        IbTransport open = current;
        if (open != null) {
            addCounts(open, counts);
        }
        return counts;
    }

    private static void addCounts(IbTransport from, Map<Counter, Long> sums) {
        from.counts().forEach((counter, count) -> sums.merge(counter, count, Long::sum));
    }

    @Override
    public void close() {
        closed = true;
        whyGone = "the node is closed";
        IbTransport open = current;
        if (open != null) {
            release(open);
        } else if (reopener != null) {
            reopener.close();
        }
    }
}
