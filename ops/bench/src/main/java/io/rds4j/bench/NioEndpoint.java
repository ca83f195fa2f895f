package io.rds4j.bench;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** A blocking socket with length-prefixed messages. With no acks, threads or recovery, it is a ceiling. */
final class NioEndpoint implements Endpoint {
    private static final int BUFFER_BYTES = 64 << 10;

    private final ServerSocketChannel listener =
            ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    private final ByteBuffer out = ByteBuffer.allocateDirect(BUFFER_BYTES);
    private final ByteBuffer in = ByteBuffer.allocateDirect(BUFFER_BYTES).flip();
    private SocketChannel channel = SocketChannel.open();

    NioEndpoint() throws IOException {}

    @Override
    public String address() {
        return Integer.toString(listener.socket().getLocalPort());
    }

    @Override
    public void connect(Role role, String peer) throws IOException {
        if (role == Role.DRIVER) {
            channel.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(peer)));
        } else {
            channel.close();
            channel = listener.accept();
        }
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
    }

    @Override
    public void send(ByteBuffer message) throws IOException {
        if (out.remaining() < Integer.BYTES + message.remaining()) {
            flush();
        }
        out.putInt(message.remaining()).put(message);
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
    public void receive(ByteBuffer into) throws IOException {
        fill(Integer.BYTES);
        int length = in.getInt();
        fill(length);
        into.put(into.position(), in, in.position(), length).position(into.position() + length);
        in.position(in.position() + length);
    }

    /** It streams unasked, with no copy of its own. The first byte marks the last buffer. */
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

    @Override
    public void close() throws IOException {
        try (listener) {
            channel.close();
        }
    }
}
