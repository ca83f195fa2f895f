package io.rds4j.cli.selftest.steps;

import io.rds4j.Region;
import io.rds4j.RegionOption;
import io.rds4j.RemoteBuffer;
import io.rds4j.cli.console.Terminal;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;

/** The steps that measure. They too check every byte, and each side shows the same figures. */
public final class Speed {
    private static final Duration LONGEST_RUN = Duration.ofMillis(500);
    private static final int STREAM_BYTES = 64 << 10;
    private static final int READ_BYTES = 1 << 20;
    private static final int PING_BYTES = 64;
    private static final int MAX_PINGS = 20_000;

    private Speed() {}

    public static ChildMessage bandwidth(Session session, Deadline deadline) throws IOException {
        long out = 0;
        long in = 0;
        for (boolean sends : session.turns()) {
            if (sends) {
                out = sendStream(session, deadline.part(0.25, LONGEST_RUN));
            } else {
                in = receiveStream(session);
            }
        }
        long read = read(session, deadline.part(0.5, LONGEST_RUN));
        return ChildMessage.passed(
                "64 KiB datagrams " + rate(out) + " out, " + rate(in) + " in; 1 MiB reads " + rate(read));
    }

    /** Returns bytes per second, timed until the peer confirms that it has received everything. */
    private static long sendStream(Session session, Deadline deadline) throws IOException {
        long start = System.nanoTime();
        long bytes = 0;
        do {
            session.sendPayload(STREAM_BYTES);
            bytes += STREAM_BYTES;
        } while (!deadline.hasPassed());
        session.send(ByteBuffer.allocate(0));
        long received = session.receiveNumber();
        if (received != bytes) {
            throw new StepFailure(
                    "the peer got " + Terminal.number(received) + " of " + Terminal.number(bytes) + " bytes");
        }
        long rate = perSecond(bytes, start);
        session.sendNumber(rate);
        return rate;
    }

    private static long receiveStream(Session session) throws IOException {
        long bytes = 0;
        for (ByteBuffer next = session.receive(); next.hasRemaining(); next = session.receive()) {
            session.checkPayload(next, STREAM_BYTES);
            bytes += STREAM_BYTES;
        }
        return session.exchange(bytes);
    }

    /** The leader does one read at a time. The offset alternates, so that a read that stored nothing is detected. */
    private static long read(Session session, Deadline deadline) throws IOException {
        ByteBuffer memory = ByteBuffer.allocateDirect(READ_BYTES + Long.BYTES);
        ByteBuffer stored = Payloads.of(0, memory.capacity());
        Payloads.fill(memory, 0, memory.capacity());
        try (Region region = session.socket.getRegion(memory, RegionOption.READ)) {
            RemoteBuffer remote = session.exchange(region);
            if (!session.leads) {
                return session.leaderValue(0);
            }
            ByteBuffer copy = ByteBuffer.allocateDirect(READ_BYTES);
            long start = System.nanoTime();
            long reads = 0;
            do {
                int offset = (int) (++reads % 2) * Long.BYTES;
                remote.read(offset, copy.clear());
                Payloads.check("a read", stored.slice(offset, READ_BYTES), copy.flip());
            } while (!deadline.hasPassed());
            return session.leaderValue(perSecond(reads * READ_BYTES, start));
        }
    }

    public static ChildMessage roundTrip(Session session, Deadline deadline) throws IOException {
        long[] nanos = session.leads ? ping(session, deadline.part(1, LONGEST_RUN)) : answer(session);
        Arrays.sort(nanos);
        long count = session.leaderValue(nanos.length);
        long median = session.leaderValue(nanos[nanos.length / 2]);
        long tail = session.leaderValue(nanos[nanos.length * 99 / 100]);
        return ChildMessage.passed(String.format(
                Locale.ROOT,
                "median %,.1f us, 99th percentile %,.1f us, of %,d with %d bytes",
                median / 1e3,
                tail / 1e3,
                count,
                PING_BYTES));
    }

    private static long[] ping(Session session, Deadline deadline) throws IOException {
        long[] nanos = new long[MAX_PINGS];
        int count = 0;
        do {
            long start = System.nanoTime();
            session.sendPayload(PING_BYTES);
            session.receivePayload(PING_BYTES);
            nanos[count++] = System.nanoTime() - start;
        } while (count < MAX_PINGS && !deadline.hasPassed());
        session.send(ByteBuffer.allocate(0));
        return Arrays.copyOf(nanos, count);
    }

    /** Returns a stand-in for the times, which only the leader has. */
    private static long[] answer(Session session) throws IOException {
        for (ByteBuffer next = session.receive(); next.hasRemaining(); next = session.receive()) {
            session.checkPayload(next, PING_BYTES);
            session.sendPayload(PING_BYTES);
        }
        return new long[1];
    }

    private static long perSecond(long bytes, long startNanos) {
        return (long) (bytes * 1e9 / Math.max(1, System.nanoTime() - startNanos));
    }

    private static String rate(long bytesPerSecond) {
        return String.format(Locale.ROOT, "%,.1f MB/s", bytesPerSecond / 1e6);
    }
}
