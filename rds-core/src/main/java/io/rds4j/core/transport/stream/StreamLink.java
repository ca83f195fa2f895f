package io.rds4j.core.transport.stream;

import io.rds4j.TransportKind;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkDetails;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.transport.UnexpectedFailure;
import java.io.IOException;
import java.net.InetAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.security.cert.X509Certificate;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Frames on a stream of bytes. */
final class StreamLink implements Link, ByteStream.Listener {
    /** At 256 KiB a read, this many reads empty any socket buffer. */
    private static final int READS_TO_EMPTY = 1024;

    private final ByteStream stream;
    private final Function<IoLoop, FrameMemory> memories;
    private final FrameReader reader;
    private @Nullable LinkHandler handler;

    /** Why the stream ended. Bytes may have been lost, so nothing more is read. */
    private @Nullable IOException failure;

    private boolean reading = true;
    private boolean stalled;

    StreamLink(ByteStream stream, Function<IoLoop, FrameMemory> memories) {
        this.memories = memories;
        this.stream = stream;
        reader = new FrameReader(
                stream::read,
                stream.remote().getAddress(),
                memories.apply(stream.loop()),
                () -> stream.setReading(isReading()));
    }

    void start(LinkHandler given) {
        setHandler(given);
        stream.setListener(this);
    }

    @Override
    public void setHandler(LinkHandler next) {
        handler = next;
        reader.setHandler(next);
    }

    @Override
    public boolean moveTo(IoLoop loop) {
        FrameMemory memory = memories.apply(loop);
        boolean moved = failure == null && stream.moveTo(loop);
        if (moved) {
            reader.moveTo(memory);
        }
        return moved;
    }

    @Override
    public void onConnected() {
        if (handler != null) {
            handler.onConnected();
        }
    }

    @Override
    public void onReadable() throws IOException {
        if (stalled) {
            // Not a protocol violation: a network partition does the same to an honest peer.
            throw new SocketTimeoutException("a frame stalled half way while others waited for its memory");
        }
        if (handler != null && failure == null && isReading()) {
            reader.read();
        }
    }

    @Override
    public void onWritable() {
        if (handler != null) {
            handler.onWritable();
        }
    }

    @Override
    public void onFailed(IOException cause) {
        failure = failure == null ? cause : failure;
        if (handler != null) {
            handler.onClosed(failure);
        }
    }

    @Override
    public TransportKind kind() {
        return TransportKind.TCP;
    }

    @Override
    public InetAddress localAddress() {
        return stream.local().getAddress();
    }

    @Override
    public InetAddress remoteAddress() {
        return stream.remote().getAddress();
    }

    @Override
    public @Nullable X509Certificate peerCertificate() {
        return stream.peerCertificate();
    }

    @Override
    public LinkDetails details() {
        return new LinkDetails.Tcp(
                stream.local().getPort(), stream.remote().getPort(), reader.headerRemaining(), reader.dataRemaining());
    }

    @Override
    public void write(ByteBuffer frames) {
        stream.write(frames);
    }

    @Override
    public void write(ByteBuffer frames, ByteBuffer tail) {
        if (!stream.tryGather(frames, tail)) {
            Link.super.write(frames, tail);
        }
    }

    @Override
    public void discardDiverted() {
        reader.discardDiverted();
    }

    @Override
    public void onRds4jPeer(int typeOfService) {
        if (typeOfService != 0) {
            stream.setTypeOfService(typeOfService);
        }
    }

    @Override
    public void shutdownOutput() {
        stream.shutdownOutput();
    }

    @Override
    public void setReading(boolean wanted) {
        reading = wanted;
        stream.setReading(isReading());
    }

    @Override
    public boolean isReading() {
        return reading && !reader.isWaiting();
    }

    @Override
    public void onHeartbeat() {
        if (reading && reader.isHoldingOthersUp()) {
            stalled = true;
            stream.schedule();
        }
    }

    @Override
    public void readRemaining() {
        if (failure != null) {
            onFailed(failure);
            return;
        }
        try {
            int reads = 0;
            while (handler != null && reads < READS_TO_EMPTY && reader.readAtAnyCost()) {
                reads++;
            }
        } catch (IOException | RuntimeException | OutOfMemoryError | InternalError thrown) {
            onFailed(UnexpectedFailure.wrap(thrown));
        }
    }

    @Override
    public void close(boolean graceful) {
        if (handler != null) {
            handler = null;
            reader.close();
            stream.close(graceful);
        }
    }
}
