package io.rds4j.core.peer;

import io.rds4j.TransportKind;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkDetails;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.ProtocolViolation;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** A link whose peer is the test. It takes all that is written, unless it is full. */
final class ScriptedLink implements Link {
    private final List<Frame> written = new ArrayList<>();
    LinkHandler handler;

    /** What a poll would hold. */
    BriefLock lock;

    boolean outputEnded;
    boolean full;
    boolean movable;
    TransportKind kind = TransportKind.IB;
    InetAddress remote = InetAddress.getLoopbackAddress();

    static Frame frame(Consumer<ByteBuffer> writer) {
        ByteBuffer out = ByteBuffer.allocate(Hello.MAX_WRITTEN_BYTES);
        writer.accept(out);
        return new Frame(Arrays.copyOf(out.array(), out.position()));
    }

    void receive(Frame... frames) throws ProtocolViolation {
        lock.lock();
        try {
            for (Frame frame : frames) {
                handler.onFrame(ByteBuffer.wrap(frame.bytes()), 0);
            }
            handler.onFramesEnd();
        } finally {
            lock.unlock();
        }
    }

    void breakWith(IOException cause) {
        lock.run(() -> handler.onClosed(cause));
    }

    /** Returns the frames written since the last call. */
    List<Frame> take() {
        List<Frame> frames = List.copyOf(written);
        written.clear();
        return frames;
    }

    @Override
    public void write(ByteBuffer frames) {
        while (!full && frames.hasRemaining()) {
            byte[] bytes = new byte[Header.frameBytes(frames, frames.position())];
            frames.get(bytes);
            written.add(new Frame(bytes));
        }
    }

    @Override
    public void setHandler(LinkHandler next) {
        handler = next;
    }

    @Override
    public TransportKind kind() {
        return kind;
    }

    @Override
    public InetAddress localAddress() {
        return InetAddress.getLoopbackAddress();
    }

    @Override
    public InetAddress remoteAddress() {
        return remote;
    }

    @Override
    public LinkDetails details() {
        return new LinkDetails.Ib("scripted", 1, 1, -1);
    }

    @Override
    public void onRds4jPeer(int typeOfService) {}

    @Override
    public void setReading(boolean reading) {}

    @Override
    public void shutdownOutput() {
        outputEnded = true;
    }

    @Override
    public void readRemaining() {}

    @Override
    public void close(boolean graceful) {}

    @Override
    public boolean moveTo(IoLoop loop) {
        lock = movable ? loop.lock() : lock;
        return movable;
    }
}
