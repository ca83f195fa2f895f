package io.rds4j.bench;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import org.agrona.CloseHelper;

/** A proxy in front of both ends. On request it resets every connection after each 7 MB, five times. */
final class ResettingProxy implements Closeable {
    static final int RESETS = 5;

    private static final long BYTES_BETWEEN = 7_000_000;

    private final List<ServerSocketChannel> fronts = new ArrayList<>();
    private final List<SocketChannel> legs = new ArrayList<>();
    private int resetsLeft;
    private long bytes;

    /** Opens a port for an end that will {@linkplain #forward be named} later. */
    int openFront() throws IOException {
        ServerSocketChannel front =
                ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        fronts.add(front);
        return front.socket().getLocalPort();
    }

    /** Passes the connections of a front, by its order of opening, to a port. */
    void forward(int front, int port) {
        ServerSocketChannel listener = fronts.get(front);
        start(() -> {
            while (listener.isOpen()) {
                try {
                    join(listener.accept(), port);
                } catch (IOException closedOrRefused) {
                    // The dialler sees its connection end.
                }
            }
        });
    }

    synchronized void arm() {
        resetsLeft = RESETS;
        bytes = 0;
    }

    synchronized int resetsLeft() {
        return resetsLeft;
    }

    private void join(SocketChannel near, int port) throws IOException {
        SocketChannel far = SocketChannel.open();
        try {
            far.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
            for (SocketChannel leg : List.of(near, far)) {
                leg.setOption(StandardSocketOptions.TCP_NODELAY, true).setOption(StandardSocketOptions.SO_LINGER, 0);
            }
        } catch (IOException refused) {
            end(List.of(near, far));
            throw refused;
        }
        synchronized (this) {
            legs.addAll(List.of(near, far));
        }
        start(() -> copy(near, far));
        start(() -> copy(far, near));
    }

    private void copy(SocketChannel from, SocketChannel to) {
        ByteBuffer buffer = ByteBuffer.allocateDirect(64 << 10);
        try {
            while (from.read(buffer.clear()) >= 0) {
                count(to.write(buffer.flip()));
            }
        } catch (IOException reset) {
            // Resets are expected.
        }
        end(List.of(from, to));
    }

    private synchronized void count(int more) {
        bytes += more;
        if (resetsLeft > 0 && bytes >= BYTES_BETWEEN) {
            resetsLeft--;
            bytes = 0;
            end(legs);
            legs.clear();
        }
    }

    private static void end(List<? extends Closeable> channels) {
        channels.forEach(CloseHelper::quietClose);
    }

    private static void start(Runnable task) {
        Thread thread = new Thread(task, "bench-proxy");
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public synchronized void close() {
        end(fronts);
        end(legs);
    }
}
