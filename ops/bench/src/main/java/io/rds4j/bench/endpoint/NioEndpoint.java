package io.rds4j.bench.endpoint;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** A socket with length-prefixed messages. With no acks, threads or recovery, it is a ceiling. */
final class NioEndpoint implements Endpoint {
    enum Mode {
        /** One write for each message. */
        BLOCKING,
        /** The same, on a socket that never blocks. */
        SPINNING,
        /** Blocking, with one write for each 64 KiB. */
        BATCHED
    }

    private static final int WRITE_BYTES = 64 << 10;
    private static final int BUFFER_BYTES = 256 << 10;

    private final Setup setup;
    private final Mode mode;
    private final ServerSocketChannel listener;
    private final ByteBuffer out = ByteBuffer.allocateDirect(BUFFER_BYTES);
    private final ByteBuffer in = ByteBuffer.allocateDirect(BUFFER_BYTES).flip();
    private SocketChannel channel = SocketChannel.open();

    NioEndpoint(Setup setup, Mode mode) throws IOException {
        this.setup = setup;
        this.mode = mode;
        listener = ServerSocketChannel.open().bind(new InetSocketAddress(setup.host(), 0));
    }

    @Override
    public String ports() {
        return Integer.toString(listener.socket().getLocalPort());
    }

    @Override
    public void connect(String peerPorts) throws IOException {
        if (setup.role() == Role.DRIVER) {
            channel.connect(new InetSocketAddress(setup.host(), Integer.parseInt(peerPorts)));
        } else {
            channel.close();
            channel = listener.accept();
        }
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(mode != Mode.SPINNING);
    }

    @Override
    public void send(ByteBuffer message) throws IOException {
        out.putInt(message.remaining()).put(message);
        if (mode != Mode.BATCHED || out.position() >= WRITE_BYTES) {
            flush();
        }
    }

    @Override
    public void flush() throws IOException {
        out.flip();
        while (out.hasRemaining()) {
            channel.write(out);
        }
        out.clear();
    }

    @Override
    public boolean receive() throws IOException {
        fill(Integer.BYTES);
        int length = in.getInt();
        fill(length);
        ByteBuffer message =
                setup.sink().emptyBuffer().put(0, in, in.position(), length).position(length);
        in.position(in.position() + length);
        return setup.sink().take(message, this);
    }

    /** Streams without requests, and with no copy of its own. The first byte marks the last buffer. */
    @Override
    public void offer(ByteBuffer source, long endNanos) throws IOException {
        for (boolean last = false; !last; ) {
            last = System.nanoTime() - endNanos >= 0;
            source.clear().put(0, (byte) (last ? 1 : 0));
            while (source.hasRemaining()) {
                channel.write(source);
            }
        }
    }

    @Override
    public long fetch(ByteBuffer into, long endNanos) throws IOException {
        long count = 0;
        do {
            into.clear();
            while (into.hasRemaining()) {
                read(into);
            }
            count++;
        } while (into.get(0) == 0);
        return count;
    }

    private void read(ByteBuffer into) throws IOException {
        if (channel.read(into) < 0) {
            throw new EOFException("the other end closed the connection");
        }
    }

    private void fill(int bytes) throws IOException {
        while (in.remaining() < bytes) {
            read(in.compact());
            in.flip();
        }
    }
}
