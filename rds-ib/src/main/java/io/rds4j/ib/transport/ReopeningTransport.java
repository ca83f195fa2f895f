package io.rds4j.ib.transport;

import io.rds4j.Counter;
import io.rds4j.RdsException;
import io.rds4j.RegionOption;
import io.rds4j.TransportKind;
import io.rds4j.core.transport.Acceptor;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.transport.Registration;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.TransportProvider.Request;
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
 * Outlives its device. Once that is gone and its links have ended, this lets go of it, which a kernel that removes a
 * device waits for. It then keeps trying to open the same adapter on the same ports.
 */
final class ReopeningTransport implements Transport {
    static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final Logger LOG = LoggerFactory.getLogger(ReopeningTransport.class);

    private final Request request;
    private final long retryNanos;
    private final Semaphore wakeups = new Semaphore(0);
    private final Map<Counter, Long> earlierCounts = new EnumMap<>(Counter.class);
    private @Nullable Acceptor acceptor;
    private String whyGone = "";
    private volatile @Nullable IbTransport current;

    /** Opening is slow, so {@link #await} does it outside the protocol lock, and leaves the result here for a poll. */
    private volatile @Nullable IbTransport reopened;

    /** When the device was let go, or last looked for. */
    private volatile long lastTryNanos;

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
        String spent = open.whySpent();
        if (spent != null) {
            whyGone = spent;
            LOG.warn("{}; the node will use it again once it is back", spent);
            letGo(open);
        }
        return worked;
    }

    private boolean adoptReopened() {
        // While callers poll without a pause the worker never awaits, so a poll must take the try that is overdue.
        if (reopened == null && (System.nanoTime() - lastTryNanos) / 2 >= retryNanos) {
            tryToReopen();
        }
        IbTransport fresh = reopened;
        if (fresh == null) {
            return false;
        }
        reopened = null;
        current = fresh;
        try {
            if (acceptor != null) {
                fresh.listen(acceptor);
            }
            LOG.info("RDMA is back on {}", fresh.address().getHostAddress());
        } catch (RdsException failure) {
            LOG.debug("RDMA is not back yet: {}", failure.getMessage());
            letGo(fresh);
        }
        return true;
    }

    private void letGo(IbTransport open) {
        current = null;
        lastTryNanos = System.nanoTime();
        addCounts(open, earlierCounts);
        open.close();
    }

    @Override
    public void await() {
        IbTransport open = current;
        if (open != null) {
            open.await();
            return;
        }
        try {
            if (reopened == null && !wakeups.tryAcquire(retryNanos, TimeUnit.NANOSECONDS)) {
                tryToReopen();
            }
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        }
    }

    private void tryToReopen() {
        try {
            reopened = IbTransportProvider.openTransport(request);
        } catch (RdsException failure) {
            LOG.debug("RDMA is not back yet: {}", failure.getMessage());
        } finally {
            lastTryNanos = System.nanoTime();
        }
    }

    @Override
    public void wakeup() {
        IbTransport open = current;
        if (open != null) {
            open.wakeup();
        } else if (wakeups.availablePermits() == 0) {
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
        IbTransport open = current != null ? current : reopened;
        reopened = null;
        whyGone = "the node is closed";
        if (open != null) {
            letGo(open);
        }
    }
}
