package io.rds4j.bench.isolation;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.agrona.CloseHelper;

/** A long path to a loopback port: it holds what it reads for half the round trip, in each direction. */
public final class DelayingProxy implements Closeable {
    /** Four times a socket's default send limit, so that the path is not what limits a socket. */
    private static final int MAX_HELD_BYTES = 32 << 20;

    private static final int READ_BYTES = 256 << 10;

    /** No bytes stand for the end of the stream. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Chunk(long dueNanos, byte[] bytes) {}

    private final ServerSocket front = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    private final Queue<Socket> legs = new ConcurrentLinkedQueue<>();
    private final AtomicLong forwarded = new AtomicLong();
    private final long delayNanos;

    /** Starts to accept connections for a port. */
    public DelayingProxy(int port, Duration roundTrip) throws IOException {
        delayNanos = roundTrip.toNanos() / 2;
        Background.start(() -> {
            while (true) {
                Socket near = keep(front.accept());
                Socket far = keep(new Socket(front.getInetAddress(), port));
                copy(near, far);
                copy(far, near);
            }
        });
    }

    /** Returns the port to dial. */
    public int port() {
        return front.getLocalPort();
    }

    /** Returns the bytes that have entered the path, in both directions. */
    public long forwardedBytes() {
        return forwarded.get();
    }

    private Socket keep(Socket leg) throws IOException {
        legs.add(leg);
        leg.setTcpNoDelay(true);
        return leg;
    }

    private void copy(Socket from, Socket to) {
        BlockingQueue<Chunk> held = new LinkedBlockingQueue<>();
        Semaphore room = new Semaphore(MAX_HELD_BYTES);
        Background.start(() -> {
            byte[] buffer = new byte[READ_BYTES];
            try {
                for (int bytes; (bytes = from.getInputStream().read(buffer)) > 0; ) {
                    room.acquire(bytes);
                    forwarded.addAndGet(bytes);
                    held.add(new Chunk(System.nanoTime() + delayNanos, Arrays.copyOf(buffer, bytes)));
                }
            } finally {
                held.add(new Chunk(0, new byte[0]));
            }
        });
        Background.start(() -> {
            try (from;
                    to) {
                for (Chunk chunk = held.take(); chunk.bytes().length > 0; chunk = held.take()) {
                    TimeUnit.NANOSECONDS.sleep(chunk.dueNanos() - System.nanoTime());
                    to.getOutputStream().write(chunk.bytes());
                    room.release(chunk.bytes().length);
                }
            } finally {
                room.release(MAX_HELD_BYTES); // Wakes the reader, which then finds its socket closed.
            }
        });
    }

    @Override
    public void close() {
        CloseHelper.quietClose(front);
        CloseHelper.quietCloseAll(legs);
    }
}
