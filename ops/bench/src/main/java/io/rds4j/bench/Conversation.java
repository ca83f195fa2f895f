package io.rds4j.bench;

import io.rds4j.bench.endpoint.Endpoint;
import io.rds4j.bench.endpoint.Sink;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.HdrHistogram.Histogram;

/** One end's state: it numbers what goes, and checks and answers what comes. It allocates nothing. */
final class Conversation implements Sink {
    static final int MAX_STREAMS = 1024;

    private static final long LONGEST_NANOS = 60_000_000_000L;

    final Histogram latencies = new Histogram(LONGEST_NANOS, 3);

    private final BenchMessage.Stream[] streams = new BenchMessage.Stream[MAX_STREAMS];
    private final long[] expected = new long[MAX_STREAMS];
    private final ByteBuffer incoming = ByteBuffer.allocate(Endpoint.LARGE_BYTES);
    private final ByteBuffer outgoing = ByteBuffer.allocate(Endpoint.LARGE_BYTES);
    private long received;
    private long lastAt = -1;
    private volatile long pingUntilNanos;

    Conversation() {
        Arrays.setAll(streams, BenchMessage.Stream::new);
    }

    BenchMessage.Stream stream(int id) {
        return streams[id];
    }

    long sent() {
        long total = 0;
        for (BenchMessage.Stream stream : streams) {
            total += stream.count();
        }
        return total;
    }

    /** Returns the next message of the first stream. */
    ByteBuffer next(int length, byte kind, long value) {
        return streams[0].stamp(outgoing, length, kind, value);
    }

    void sendNow(Endpoint via, int length, byte kind, long value) throws IOException {
        via.send(next(length, kind, value));
        via.flush();
    }

    void sendLast(Endpoint via, int length) throws IOException {
        sendNow(via, length, BenchMessage.LAST, sent() + 1);
    }

    /** Sends a ping. Each echo sends the next, on the thread that reads it. */
    void beginPings(Endpoint via, int length, long endNanos) throws IOException {
        pingUntilNanos = endNanos;
        sendNow(via, length, BenchMessage.PING, System.nanoTime());
    }

    void record(long nanos) {
        latencies.recordValue(Math.max(0, Math.min(nanos, LONGEST_NANOS)));
    }

    @Override
    public ByteBuffer emptyBuffer() {
        return incoming.clear();
    }

    @Override
    public boolean take(ByteBuffer message, Endpoint via) throws IOException {
        int stream = message.getChar(BenchMessage.STREAM);
        if (message.getLong(BenchMessage.SEQUENCE) != expected[stream]++
                || message.getInt(BenchMessage.LENGTH) != message.position()) {
            throw new IOException("expected message " + (expected[stream] - 1) + " but got "
                    + message.getLong(BenchMessage.SEQUENCE) + ", of " + message.position() + " bytes");
        }
        byte kind = message.get(BenchMessage.KIND);
        if (kind != BenchMessage.PLAIN) {
            act(kind, message, via);
        }
        // With many peers, the last message sent may not be the last one read.
        if (++received == lastAt) {
            sendNow(via, message.position(), BenchMessage.DONE, 0);
            return true;
        }
        return kind == BenchMessage.DONE;
    }

    private void act(byte kind, ByteBuffer message, Endpoint via) throws IOException {
        long value = message.getLong(BenchMessage.VALUE);
        switch (kind) {
            case BenchMessage.TIMED -> record(System.nanoTime() - value);
            case BenchMessage.PING -> sendNow(via, message.position(), BenchMessage.ECHO, value);
            case BenchMessage.ECHO -> {
                long now = System.nanoTime();
                record(now - value);
                if (now - pingUntilNanos < 0) {
                    sendNow(via, message.position(), BenchMessage.PING, now);
                } else {
                    sendLast(via, message.position());
                }
            }
            case BenchMessage.LAST -> lastAt = value;
            default -> {}
        }
    }
}
