package io.rds4j.core.transport.tcp;

import io.rds4j.core.buffer.HeapIo;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.loop.LoopTask;
import io.rds4j.core.transport.UnexpectedFailure;
import io.rds4j.core.transport.stream.ByteStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One TCP socket. It is never in blocking mode, so an interrupt of a thread that uses it cannot close it. */
final class SocketStream extends LoopTask implements ByteStream, SelectorPoller.Handler {
    private static final Logger LOG = LoggerFactory.getLogger(SocketStream.class);

    private final SocketChannel channel;
    private volatile SelectionKey key;
    private final InetSocketAddress remote;
    private @Nullable Listener listener;
    private boolean connected;
    private boolean heard;

    /** Set once handling an event has failed. Bytes may have been lost, so nothing more is read. */
    private @Nullable IOException broken;

    SocketStream(SocketChannel channel, IoLoop loop, InetSocketAddress remote) throws IOException {
        super(loop);
        this.channel = channel;
        this.remote = remote;
        channel.configureBlocking(false);
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        this.key = channel.register(SelectorPoller.selectorOf(loop), 0, this);
    }

    @Override
    public void setListener(Listener given) {
        listener = given;
        arm(channel.isConnected() ? SelectionKey.OP_WRITE : SelectionKey.OP_CONNECT);
    }

    @Override
    public boolean moveTo(IoLoop next) {
        SelectionKey old = key;
        try {
            Selector selector = SelectorPoller.selectorOf(next);
            if (channel.keyFor(selector) != null) {
                return false; // That selector still has the cancelled key from an earlier move.
            }
            key = channel.register(selector, old.interestOps(), this);
        } catch (IOException failure) {
            LOG.debug("Cannot move the stream to {} to another loop", remote, failure);
            return false;
        }
        setLoop(next);
        old.cancel();
        old.selector().wakeup();
        key.selector().wakeup();
        return true;
    }

    @Override
    protected boolean run() {
        onReady(SelectionKey.OP_READ);
        return true;
    }

    @Override
    public void onReady(int ready) {
        Listener to = listener;
        if (to == null) {
            return;
        }
        if (broken == null) {
            try {
                handle(ready, to);
                return;
            } catch (IOException | RuntimeException | OutOfMemoryError | InternalError thrown) {
                broken = UnexpectedFailure.wrap(thrown);
            }
        }
        if (key.isValid()) {
            key.interestOps(0); // The control thread closes it, and until then every poll would report it.
        }
        if (Heap.hasRoom()) {
            to.onFailed(broken);
        } else {
            schedule(); // Ending a link needs heap too.
        }
    }

    private void handle(int ready, Listener to) throws IOException {
        if (!connected) {
            finishConnecting(to);
            return;
        }
        if ((ready & SelectionKey.OP_READ) != 0) {
            to.onReadable();
        }
        if ((ready & SelectionKey.OP_WRITE) != 0 && listener != null) {
            key.interestOpsAnd(~SelectionKey.OP_WRITE);
            to.onWritable();
        }
    }

    /** Reads without waiting for the selector, and returns whether anything arrived. */
    boolean readUnannounced() {
        heard = false;
        onReady(SelectionKey.OP_READ);
        return heard;
    }

    @Override
    public InetSocketAddress local() {
        return (InetSocketAddress) channel.socket().getLocalSocketAddress();
    }

    @Override
    public InetSocketAddress remote() {
        return remote;
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        int count = into.isDirect() ? channel.read(into) : HeapIo.read(channel, into);
        heard |= count != 0;
        return count;
    }

    @Override
    public void write(ByteBuffer bytes) {
        write(null, bytes);
    }

    @Override
    public boolean tryGather(ByteBuffer head, ByteBuffer tail) {
        boolean direct = head.isDirect() && tail.isDirect();
        if (direct) {
            write(head, tail);
        }
        return direct;
    }

    private void write(@Nullable ByteBuffer head, ByteBuffer bytes) {
        try {
            if (head != null) {
                channel.write(new ByteBuffer[] {head, bytes});
            } else if (bytes.isDirect()) {
                channel.write(bytes);
            } else {
                HeapIo.write(channel, bytes);
            }
            if (bytes.hasRemaining()) {
                arm(SelectionKey.OP_WRITE);
            }
        } catch (IOException failure) {
            // The reader reports the failure after it has read the buffered frames, which a kernel will not resend.
            LOG.trace("A write to {} failed", remote, failure);
        }
    }

    @Override
    public void setTypeOfService(int typeOfService) {
        try {
            channel.setOption(StandardSocketOptions.IP_TOS, typeOfService);
        } catch (IOException failure) {
            LOG.debug("Cannot mark the stream to {} with its type of service", remote, failure);
        }
    }

    @Override
    public void shutdownOutput() {
        try {
            channel.shutdownOutput();
        } catch (IOException alreadyReset) {
            LOG.trace("Cannot end the stream to {}", remote, alreadyReset);
        }
    }

    @Override
    public void setReading(boolean reading) {
        if (reading) {
            arm(SelectionKey.OP_READ);
        } else {
            key.interestOpsAnd(~SelectionKey.OP_READ);
        }
    }

    @Override
    public void close(boolean graceful) {
        listener = null;
        TcpTransport.close(channel, graceful);
        key.selector().wakeup(); // The descriptor is closed only by the next select.
    }

    private void finishConnecting(Listener to) throws IOException {
        if (!channel.finishConnect()) {
            return;
        }
        // With nobody listening on a local port, TCP can pick that port as the source and connect to itself.
        if (channel.getLocalAddress().equals(channel.getRemoteAddress())) {
            throw new ConnectException("Connection refused");
        }
        connected = true;
        key.interestOps(SelectionKey.OP_READ);
        to.onConnected();
    }

    private void arm(int operation) {
        if ((key.interestOpsOr(operation) & operation) == 0) {
            key.selector().wakeup();
        }
    }
}
