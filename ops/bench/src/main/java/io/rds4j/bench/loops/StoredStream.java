package io.rds4j.bench.loops;

import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.transport.stream.ByteStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/**
 * A stream that can store what arrives, and later hand it over from memory as fast as it is read. What is written meanwhile is
 * stored too, so that the sender stays asleep.
 */
final class StoredStream implements ByteStream {
    interface Step {
        void run() throws IOException;
    }

    private enum Mode {
        PASSING,
        STORING,
        REPLAYING
    }

    private final ByteStream socket;
    private final ByteBuffer incoming;
    private final ByteBuffer outgoing = ByteBuffer.allocateDirect(1 << 20);
    private Mode mode = Mode.PASSING;
    private Step beforeRead = () -> {};
    private Runnable onReplayed = () -> {};
    private volatile int replayedBytes;

    StoredStream(ByteStream socket, int capacityBytes) {
        this.socket = socket;
        incoming = ByteBuffer.allocateDirect(capacityBytes);
    }

    synchronized void store() {
        incoming.clear();
        mode = Mode.STORING;
    }

    synchronized int storedBytes() {
        return incoming.position();
    }

    /** Hands over what is stored from the next read on. Each read runs {@code beforeRead}, and the last runs {@code onReplayed}. */
    synchronized void replay(Step beforeRead, Runnable onReplayed) {
        this.beforeRead = beforeRead;
        incoming.flip();
        this.onReplayed = onReplayed;
        replayedBytes = 0;
        mode = Mode.REPLAYING;
    }

    /** Returns how much of what it has handed over has been dealt with. It never blocks. */
    int replayedBytes() {
        return replayedBytes;
    }

    /** Becomes a plain stream again. */
    synchronized void pass() {
        mode = Mode.PASSING;
        socket.write(outgoing.flip());
        if (outgoing.hasRemaining()) {
            throw new IllegalStateException("the socket did not take the stored acks");
        }
        outgoing.clear();
    }

    @Override
    public synchronized int read(ByteBuffer into) throws IOException {
        if (mode == Mode.STORING) {
            return Math.min(0, socket.read(incoming));
        }
        if (mode == Mode.PASSING) {
            return socket.read(into);
        }
        beforeRead.run();
        replayedBytes = incoming.position();
        int count = Math.min(into.remaining(), incoming.remaining());
        into.put(into.position(), incoming, incoming.position(), count).position(into.position() + count);
        incoming.position(incoming.position() + count);
        if (count > 0) {
            socket.schedule();
        } else if (!incoming.hasRemaining()) {
            onReplayed.run();
            onReplayed = () -> {};
        }
        return count;
    }

    @Override
    public synchronized void write(ByteBuffer bytes) {
        if (mode == Mode.PASSING) {
            socket.write(bytes);
        } else {
            outgoing.put(bytes);
        }
    }

    @Override
    public void setListener(Listener listener) {
        socket.setListener(listener);
    }

    @Override
    public IoLoop loop() {
        return socket.loop();
    }

    @Override
    public boolean moveTo(IoLoop loop) {
        return socket.moveTo(loop);
    }

    @Override
    public InetSocketAddress local() {
        return socket.local();
    }

    @Override
    public InetSocketAddress remote() {
        return socket.remote();
    }

    @Override
    public void setReading(boolean reading) {
        socket.setReading(reading);
    }

    @Override
    public void schedule() {
        socket.schedule();
    }

    @Override
    public void shutdownOutput() {
        socket.shutdownOutput();
    }

    @Override
    public void close(boolean graceful) {
        socket.close(graceful);
    }
}
