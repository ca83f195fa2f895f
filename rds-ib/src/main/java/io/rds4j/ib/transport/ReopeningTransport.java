package io.rds4j.ib.transport;

import io.rds4j.Counter;
import io.rds4j.Errno;
import io.rds4j.RdsException;
import io.rds4j.RegionOption;
import io.rds4j.TransportKind;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.loop.IoLoops;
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
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A transport that survives the loss of its device. Once the device is lost and its links have ended, this closes it: a
 * kernel that removes a device waits for that. A {@link Reopener} then opens the same adapter on the same ports again.
 */
final class ReopeningTransport implements Transport {
    private static final Logger LOG = LoggerFactory.getLogger(ReopeningTransport.class);

    private final Request request;
    private final long retryNanos;
    private final Map<Counter, Long> earlierCounts = new EnumMap<>(Counter.class);
    private @Nullable Acceptor acceptor;
    private String whyGone = "";
    private volatile @Nullable IbTransport current;

    private @Nullable Reopener<IbTransport> reopener;
    private @Nullable IoLoop control;
    private @Nullable DevicePoller poller;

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
    public void start(IoLoops loops) throws RdsException {
        control = loops.control();
        poller = new DevicePoller(loops.first());
        try {
            loops.first().addPoller(poller);
        } catch (OutOfMemoryError noThread) {
            throw new RdsException(Errno.ENOMEM, "cannot start a thread for RDMA", noThread);
        }
        use(Objects.requireNonNull(current));
    }

    private void use(IbTransport open) {
        current = open;
        open.start(Objects.requireNonNull(control), Objects.requireNonNull(poller), reason -> {
            whyGone = reason;
            LOG.warn("{}; the node will use it again once it is back", reason);
            release(open);
            startReopener();
        });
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

    private void startReopener() {
        IoLoop loop = Objects.requireNonNull(control);
        Reopener<IbTransport> fresh = new Reopener<>(
                () -> IbTransportProvider.openTransport(request),
                IbTransport::close,
                loop.newWork(this::adoptReopened)::queue,
                retryNanos);
        try {
            fresh.start(retryNanos);
            reopener = fresh;
        } catch (OutOfMemoryError noThread) {
            loop.newWork(this::startReopener).queueAfter(retryNanos);
        }
    }

    private void adoptReopened() {
        IbTransport fresh = reopener == null ? null : reopener.take();
        if (fresh == null) {
            return;
        }
        reopener = null;
        use(fresh);
        try {
            if (acceptor != null) {
                fresh.listen(acceptor);
            }
            LOG.info("RDMA is back on {}", fresh.address().getHostAddress());
        } catch (RdsException failure) {
            LOG.debug("RDMA is not back yet: {}", failure.getMessage());
            release(fresh);
            startReopener();
        }
    }

    private void release(IbTransport open) {
        current = null;
        addCounts(open, earlierCounts);
        open.close();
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
        whyGone = "the node is closed";
        IbTransport open = current;
        if (open != null) {
            release(open);
        } else if (reopener != null) {
            reopener.close();
        }
    }
}
