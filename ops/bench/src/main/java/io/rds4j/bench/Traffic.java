package io.rds4j.bench;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import org.HdrHistogram.Histogram;

/**
 * The measured loops, which are the same for every contender and allocate nothing themselves. A message starts with its sequence
 * number, and then a byte that marks the last of a run.
 */
final class Traffic {
    static final int SMALL_BYTES = 64;
    static final int LARGE_BYTES = 64 << 10;
    static final int READ_BYTES = 1 << 20;
    static final int BATCH = 256;

    private static final int LAST_OFFSET = Long.BYTES;
    private static final long LONGEST_ROUND_TRIP_NANOS = 60_000_000_000L;

    private final Endpoint endpoint;
    private final ByteBuffer outgoing;
    private final ByteBuffer incoming;
    private final ByteBuffer[] batch = new ByteBuffer[BATCH];
    private final Histogram roundTrips = new Histogram(LONGEST_ROUND_TRIP_NANOS, 3);
    private final ByteBuffer fetched;
    private final byte[] pattern;
    private long nextToSend;
    private long nextToReceive;

    Traffic(Endpoint endpoint, int messageBytes) {
        this.endpoint = endpoint;
        outgoing = ByteBuffer.allocate(messageBytes);
        incoming = ByteBuffer.allocate(messageBytes);
        Arrays.setAll(batch, i -> ByteBuffer.allocate(SMALL_BYTES));
        fetched = ByteBuffer.allocateDirect(messageBytes);
        pattern = new byte[messageBytes];
        new Random(1).nextBytes(pattern);
    }

    /** Plays one role of a workload, and returns the number of messages sent. The driver decides when it ends. */
    long run(Role role, Workload workload, long nanos) throws IOException {
        long sentBefore = nextToSend;
        long endNanos = System.nanoTime() + nanos;
        roundTrips.reset();
        switch (workload) {
            case STREAM, BULK, BATCHES -> {
                if (role == Role.DRIVER) {
                    stream(workload == Workload.BATCHES, endNanos);
                } else {
                    absorb(workload == Workload.BATCHES);
                }
            }
            case ROUND_TRIP -> {
                for (boolean last = false; !last; ) {
                    last = role == Role.DRIVER ? ask(endNanos) : answer();
                }
            }
            case FETCH -> {
                if (role == Role.DRIVER) {
                    return fetch(endNanos);
                }
                endpoint.offer(fetched.clear().put(0, pattern), endNanos);
            }
            case CALL, BULK_CALLS -> {
                return call(role, workload == Workload.BULK_CALLS, endNanos);
            }
            case IDLE -> {}
        }
        return nextToSend - sentBefore;
    }

    long medianRoundTripNanos() {
        return roundTrips.getValueAtPercentile(50);
    }

    /** Datagrams say when the server is open and when the calls are over. */
    private long call(Role role, boolean bulk, long endNanos) throws IOException {
        RpcCalls calls = endpoint.calls(pattern);
        if (role == Role.RESPONDER) {
            sendNow(false);
            receive();
            return 0;
        }
        receive();
        long count = bulk ? calls.push(fetched.clear().put(0, pattern), endNanos) : echo(calls, endNanos);
        sendNow(true);
        return count;
    }

    private long echo(RpcCalls calls, long endNanos) throws IOException {
        long count = 0;
        for (boolean last = false; !last; count++) {
            long startNanos = System.nanoTime();
            last = startNanos - endNanos >= 0;
            calls.echo(outgoing.clear().putLong(0, count).array());
            roundTrips.recordValue(Math.min(System.nanoTime() - startNanos, LONGEST_ROUND_TRIP_NANOS));
        }
        return count;
    }

    /** The first byte is the contender's to use. */
    private long fetch(long endNanos) throws IOException {
        long count = endpoint.fetch(fetched.clear().put(0, outgoing.array()), endNanos);
        if (!fetched.clear().position(1).equals(ByteBuffer.wrap(pattern).position(1))) {
            throw new IOException("the fetched bytes are wrong");
        }
        return count;
    }

    /** Ends only when the receiver confirms that it has checked them all. */
    private void stream(boolean batched, long endNanos) throws IOException {
        while (System.nanoTime() - endNanos < 0) {
            if (batched) {
                sendBatch();
            } else {
                sendSingly();
            }
        }
        sendNow(true);
        receive();
    }

    private void sendSingly() throws IOException {
        for (int i = 0; i < BATCH; i++) {
            endpoint.send(stamp(outgoing, false));
        }
    }

    private void sendBatch() throws IOException {
        for (ByteBuffer message : batch) {
            stamp(message, false);
        }
        endpoint.sendBatch(batch);
    }

    private void absorb(boolean batched) throws IOException {
        for (boolean last = false; !last; ) {
            last = batched ? receiveBatch() : receiveSingly();
        }
        sendNow(true);
    }

    private boolean receiveSingly() throws IOException {
        for (int i = 0; i < BATCH; i++) {
            if (receive()) {
                return true;
            }
        }
        return false;
    }

    private boolean receiveBatch() throws IOException {
        int count = endpoint.receiveBatch(batch);
        boolean last = false;
        for (int i = 0; i < count; i++) {
            last = check(batch[i]);
        }
        return last;
    }

    private boolean ask(long endNanos) throws IOException {
        long startNanos = System.nanoTime();
        sendNow(startNanos - endNanos >= 0);
        boolean last = receive();
        roundTrips.recordValue(Math.min(System.nanoTime() - startNanos, LONGEST_ROUND_TRIP_NANOS));
        return last;
    }

    private boolean answer() throws IOException {
        boolean last = receive();
        sendNow(last);
        return last;
    }

    private void sendNow(boolean last) throws IOException {
        endpoint.send(stamp(outgoing, last));
        endpoint.flush();
    }

    private boolean receive() throws IOException {
        endpoint.receive(incoming);
        return check(incoming);
    }

    private ByteBuffer stamp(ByteBuffer message, boolean last) {
        return message.clear().putLong(0, nextToSend++).put(LAST_OFFSET, (byte) (last ? 1 : 0));
    }

    /** Returns whether the message is the last, and leaves its buffer ready for the next. */
    private boolean check(ByteBuffer message) throws IOException {
        if (message.hasRemaining() || message.getLong(0) != nextToReceive) {
            throw new IOException("expected message " + nextToReceive + " but got " + message.getLong(0) + ", of "
                    + message.position() + " bytes");
        }
        nextToReceive++;
        return message.clear().get(LAST_OFFSET) != 0;
    }
}
