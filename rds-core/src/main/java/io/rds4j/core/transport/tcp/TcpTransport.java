package io.rds4j.core.transport.tcp;

import io.rds4j.RdsException;
import io.rds4j.TransportKind;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.loop.IoLoops;
import io.rds4j.core.transport.Acceptor;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.stream.StreamLinks;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The listener of one local address, and its dials. */
final class TcpTransport implements Transport, SelectorPoller.Handler {
    private static final Logger LOG = LoggerFactory.getLogger(TcpTransport.class);
    private static final int ACCEPTS_PER_POLL = 64;
    private static final long ACCEPT_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final InetAddress local;
    private final int nodePort;
    private final @Nullable ServerSocketChannel listener;
    private final StreamLinks links;
    private final FaultLog faults = new FaultLog(LOG, System::nanoTime);
    private @Nullable IoLoop control;
    private @Nullable Acceptor acceptor;
    private @Nullable SelectionKey listening;
    private boolean acceptFailureLogged;

    TcpTransport(InetAddress local, int nodePort, @Nullable ServerSocketChannel listener, StreamLinks links) {
        this.local = local;
        this.nodePort = nodePort;
        this.listener = listener;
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
    public void start(IoLoops loops) {
        control = loops.control();
    }

    @Override
    public void listen(Acceptor given) throws RdsException {
        acceptor = given;
        try {
            listening = Objects.requireNonNull(listener).register(SelectorPoller.selectorOf(control()), 0, this);
            resumeAccepting();
        } catch (IOException failure) {
            throw new RdsException(null, "cannot listen on TCP: " + failure, failure);
        }
    }

    @Override
    public Link connect(InetAddress remote, int remotePort, int typeOfService, LinkHandler handler) throws IOException {
        SocketChannel channel = SocketChannel.open();
        try {
            InetSocketAddress target = TcpProvider.socketAddress(remote, remotePort);
            SocketStream stream = new SocketStream(channel, control(), target);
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
    public void close() {
        closeQuietly(listener);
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

    private IoLoop control() {
        return Objects.requireNonNull(control);
    }

    /** The descriptor of a closed channel is freed only by the next select. */
    private void wakeup() {
        SelectorPoller poller = control().findPoller(SelectorPoller.class);
        if (poller != null) {
            poller.wakeup();
        }
    }

    private void resumeAccepting() {
        Objects.requireNonNull(listening)
                .interestOps(SelectionKey.OP_ACCEPT)
                .selector()
                .wakeup();
    }

    @Override
    public void onReady(int operations) {
        try {
            SocketChannel channel;
            for (int i = 0;
                    i < ACCEPTS_PER_POLL
                            && (channel = Objects.requireNonNull(listener).accept()) != null;
                    i++) {
                acceptFailureLogged = false;
                adopt(channel, Objects.requireNonNull(acceptor));
            }
        } catch (IOException failure) {
            if (!acceptFailureLogged) {
                LOG.warn("Cannot accept TCP connections on {}: {}", local.getHostAddress(), failure.getMessage());
                acceptFailureLogged = true;
            }
            // Accepting fails when descriptors run out. Left armed, the listener would spin the control thread.
            control().newWork(this::resumeAccepting).queueAfter(ACCEPT_PAUSE_NANOS);
            Objects.requireNonNull(listening).interestOps(0);
        }
    }

    private void adopt(SocketChannel channel, Acceptor acceptor) {
        try {
            InetSocketAddress remote = (InetSocketAddress) channel.getRemoteAddress();
            if (acceptor.admits(remote.getAddress())) {
                links.accept(new SocketStream(channel, control(), remote), acceptor);
            } else {
                close(channel, false);
            }
        } catch (IOException failure) {
            LOG.debug("A TCP connection ended as it was accepted", failure);
            closeQuietly(channel);
        } catch (RuntimeException | OutOfMemoryError | InternalError failure) {
            close(channel, false);
            wakeup();
            faults.error("Cannot accept a TCP connection on " + local.getHostAddress(), failure);
        }
    }
}
