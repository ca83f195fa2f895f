package io.rds4j.testkit.net;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/** One direction of a stream. Under the network's lock. */
final class Pipe {
    enum End {
        NONE,
        CLOSED,
        RESET
    }

    private record Segment(long dueNanos, ByteBuffer bytes) {}

    private final ArrayDeque<Segment> segments = new ArrayDeque<>(1);
    private final int window;
    private int buffered;
    private End end = End.NONE;
    private long lastDueNanos;

    /** How many more bytes may enter before the stream is cut. */
    long uncut = Long.MAX_VALUE;

    Pipe(int window, long nowNanos) {
        this.window = window;
        lastDueNanos = nowNanos;
    }

    boolean hasCapacity() {
        return buffered < window && end == End.NONE;
    }

    boolean hasEnded() {
        return end != End.NONE;
    }

    void write(ByteBuffer from, long dueNanos) {
        byte[] bytes = new byte[(int) Math.min(uncut, Math.min(window - buffered, from.remaining()))];
        if (end == End.NONE && bytes.length > 0) {
            from.get(bytes);
            segments.add(new Segment(after(dueNanos), ByteBuffer.wrap(bytes)));
            buffered += bytes.length;
            uncut -= bytes.length;
        }
    }

    void end(End how, long dueNanos) {
        if (end == End.NONE) {
            end = how;
            after(dueNanos);
        }
    }

    /** Loses what has not arrived yet, which on a blocked route is all that is unread. */
    void dropInFlight(long nowNanos, boolean blocked) {
        while (!segments.isEmpty() && (blocked || segments.getLast().dueNanos() - nowNanos > 0)) {
            buffered -= segments.removeLast().bytes().remaining();
        }
    }

    boolean isReadable(long nowNanos) {
        return segments.isEmpty() ? arrivedEnd(nowNanos) != End.NONE : isFirstDue(nowNanos);
    }

    /** Returns how long it is until there is something to read, or {@link Long#MAX_VALUE} if nothing is on its way. */
    long nanosUntilReadable(long nowNanos) {
        if (segments.isEmpty()) {
            return end == End.NONE ? Long.MAX_VALUE : lastDueNanos - nowNanos;
        }
        return segments.getFirst().dueNanos() - nowNanos;
    }

    End arrivedEnd(long nowNanos) {
        return segments.isEmpty() && nowNanos - lastDueNanos >= 0 ? end : End.NONE;
    }

    int read(ByteBuffer into, int most, long nowNanos) {
        int total = 0;
        while (total < most && !segments.isEmpty() && isFirstDue(nowNanos)) {
            ByteBuffer first = segments.getFirst().bytes();
            int count = Math.min(most - total, first.remaining());
            into.put(first.slice(first.position(), count));
            total += count;
            if (!first.position(first.position() + count).hasRemaining()) {
                segments.removeFirst();
            }
        }
        buffered -= total;
        return total;
    }

    private boolean isFirstDue(long nowNanos) {
        return nowNanos - segments.getFirst().dueNanos() >= 0;
    }

    /** Returns a due time no earlier than the previous one, which keeps the bytes in order. */
    private long after(long dueNanos) {
        lastDueNanos = dueNanos - lastDueNanos > 0 ? dueNanos : lastDueNanos;
        return lastDueNanos;
    }
}
