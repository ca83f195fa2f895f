package io.rds4j.core.transport.tcp;

import io.rds4j.RdsException;
import io.rds4j.TransportKind;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.core.concurrent.LinkedQueue;
import io.rds4j.core.transport.Acceptor;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.stream.StreamLinks;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The listener and the streams of one local address, on one selector. */
final class TcpTransport implements Transport {
    private static final Logger LOG = LoggerFactory.getLogger(TcpTransport.class);
    private static final int ACCEPTS_PER_POLL = 64;
    private static final int SUMMONS_PER_POLL = 64;
    private static final long ACCEPT_PAUSE_MILLIS = 250;

    private final InetAddress local;
    private final int nodePort;
    private final @Nullable ServerSocketChannel listener;
    private final Selector selector;
    private final StreamLinks links;
    private final FaultLog faults = new FaultLog(LOG, System::nanoTime);
    private final LinkedQueue<SocketStream> summoned = new LinkedQueue<>();
    private final Consumer<SelectionKey> dispatch = this::dispatch;

    /** The selector's own wake-up is used up by a poll, and must still end the next await. */
    private final AtomicBoolean woken = new AtomicBoolean();

    /** The listener's key while accepting fails, as when descriptors run out. Left armed, it would spin the worker. */
    private volatile @Nullable SelectionKey pausedListener;

    private @Nullable SocketStream lastRead;

    /** Whether the stream that was read last was also read before that. */
    private boolean repeated;

    private long resumeAcceptingAt;
    private boolean acceptFailureLogged;

    TcpTransport(
            InetAddress local,
            int nodePort,
            @Nullable ServerSocketChannel listener,
            Selector selector,
            StreamLinks links) {
        this.local = local;
        this.nodePort = nodePort;
        this.listener = listener;
        this.selector = selector;
        this.links = links;
    }

    @Override
    public TransportKind kind() {
        return TransportKind.TCP;
    }

    @Override
    public int nodePort() {
        return nodePort;
    }

    @Override
    public void listen(Acceptor acceptor) throws RdsException {
        try {
            Objects.requireNonNull(listener).register(selector, SelectionKey.OP_ACCEPT, acceptor);
            wakeup();
        } catch (IOException failure) {
            throw new RdsException(null, "cannot listen on TCP: " + failure, failure);
        }
    }

    @Override
    public Link connect(InetAddress remote, int remotePort, int typeOfService, LinkHandler handler) throws IOException {
        SocketChannel channel = SocketChannel.open();
        try {
            InetSocketAddress target = TcpProvider.socketAddress(remote, remotePort);
            SocketStream stream = new SocketStream(channel, selector, target, this::summon);
            if (!local.isAnyLocalAddress()) {
                channel.bind(new InetSocketAddress(local, 0)); // A kernel knows its peer by the source address.
            }
            channel.connect(target);
            return links.dial(stream, handler);
        } catch (IOException | UnsupportedAddressTypeException failure) {
            closeQuietly(channel);
            wakeup();
            throw failure instanceof IOException io ? io : new IOException("this JVM has no IPv6", failure);
        } catch (RuntimeException | Error failure) {
            closeQuietly(channel);
            wakeup();
            throw failure;
        }
    }

    @Override
    public boolean poll() {
        SelectionKey paused = pausedListener;
        if (paused != null && System.nanoTime() - resumeAcceptingAt >= 0) {
            paused.interestOps(SelectionKey.OP_ACCEPT);
            pausedListener = null;
        }
        try {
            boolean worked = selector.selectNow(dispatch) > 0;
            return pollSummoned() || worked;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** A read that finds data saves the system call that would have announced it. */
    @Override
    public boolean pollLikely() {
        SocketStream likely = lastRead;
        return (likely != null && repeated && likely.wantsToRead()) ? likely.readUnannounced() : poll();
    }

    @Override
    public void await() {
        try {
            if (!woken.getAndSet(false) && summoned.isEmpty()) {
                selector.select(key -> {}, pausedListener == null ? 0 : ACCEPT_PAUSE_MILLIS);
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    @Override
    public void wakeup() {
        woken.set(true);
        selector.wakeup();
    }

    @Override
    public void close() {
        closeQuietly(listener);
        closeQuietly(selector);
        faults.summarize();
    }

    static void closeQuietly(@Nullable Closeable resource) {
        try {
            if (resource != null) {
                resource.close();
            }
        } catch (IOException failure) {
            LOG.debug("Closing {} failed", resource, failure);
        }
    }

    static void close(SocketChannel channel, boolean graceful) {
        try {
            if (!graceful) {
                channel.setOption(StandardSocketOptions.SO_LINGER, 0);
            }
        } catch (IOException alreadyReset) {
            LOG.trace("Cannot reset a stream", alreadyReset);
        }
        closeQuietly(channel);
    }

    private void summon(SocketStream stream) {
        if (!stream.summoned.getAndSet(true)) {
            summoned.add(stream);
        }
        wakeup();
    }

    private boolean pollSummoned() {
        int count = 0;
        for (SocketStream stream; count < SUMMONS_PER_POLL && (stream = summoned.poll()) != null; count++) {
            stream.summoned.set(false);
            stream.onReady(SelectionKey.OP_READ);
        }
        return count > 0;
    }

    private void dispatch(SelectionKey key) {
        if (key.attachment() instanceof SocketStream stream) {
            // An earlier stream of this poll may have closed it.
            int ready = key.isValid() ? key.readyOps() : 0;
            if ((ready & SelectionKey.OP_READ) != 0) {
                repeated = stream.equals(lastRead);
                lastRead = stream;
            }
            stream.onReady(ready);
        } else {
            accept(key, (Acceptor) key.attachment());
        }
    }

    private void accept(SelectionKey key, Acceptor acceptor) {
        try {
            SocketChannel channel;
            for (int i = 0;
                    i < ACCEPTS_PER_POLL && (channel = ((ServerSocketChannel) key.channel()).accept()) != null;
                    i++) {
                acceptFailureLogged = false;
                adopt(channel, acceptor);
            }
        } catch (IOException failure) {
            if (!acceptFailureLogged) {
                LOG.warn("Cannot accept TCP connections on {}: {}", local.getHostAddress(), failure.getMessage());
                acceptFailureLogged = true;
            }
            resumeAcceptingAt = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(ACCEPT_PAUSE_MILLIS);
            pausedListener = key.interestOps(0);
        }
    }

    private void adopt(SocketChannel channel, Acceptor acceptor) {
        try {
            InetSocketAddress remote = (InetSocketAddress) channel.getRemoteAddress();
            if (acceptor.admits(remote.getAddress())) {
                links.accept(new SocketStream(channel, selector, remote, this::summon), acceptor);
            } else {
                close(channel, false);
            }
        } catch (IOException failure) {
            LOG.debug("A TCP connection ended as it was accepted", failure);
            closeQuietly(channel);
        } catch (RuntimeException | OutOfMemoryError | InternalError failure) {
            // Thrown on, it would reach whichever caller happens to be polling.
            close(channel, false);
            wakeup();
            faults.error("Cannot accept a TCP connection on " + local.getHostAddress(), failure);
        }
    }
}
