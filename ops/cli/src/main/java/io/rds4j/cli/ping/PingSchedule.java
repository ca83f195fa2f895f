package io.rds4j.cli.ping;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Decides when to ping and when to stop waiting. The caller passes in times from {@link System#nanoTime}. */
final class PingSchedule {
    /** The wait for a connection to be set up, or for a stalled run to resume. */
    private static final long CONNECT_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** The wait after a failed attempt, in which a kernel can connect back or TCP can take over from RDMA. */
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(3);

    private static final long LAST_REPLY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final long count;
    private final long intervalNanos;
    private final long startNanos;
    private long sent;
    private long settled;
    private boolean replied;

    // These times count from the start, so that they can be compared.
    private long dueAt;
    private long lastPingAt;
    private long lastReplyAt;
    private long connectBy = CONNECT_NANOS;

    /** A count of 0 is endless. */
    PingSchedule(long count, Duration interval, long startNanos) {
        this.count = count == 0 ? Long.MAX_VALUE : count;
        this.intervalNanos = interval.toNanos();
        this.startNanos = startNanos;
    }

    boolean hasReply() {
        return replied;
    }

    long nanosUntilPing(long nowNanos) {
        return sent == count ? Long.MAX_VALUE : dueAt - (nowNanos - startNanos);
    }

    /** Returns the time left; zero or less ends the run. {@code stalled} means that no socket is free for a ping. */
    long nanosUntilEnd(long nowNanos, boolean stalled) {
        if (settled == count) {
            return 0;
        }
        if (count == Long.MAX_VALUE || (sent < count && !stalled)) {
            return Long.MAX_VALUE;
        }
        long timeoutNanos = replied && sent < count ? CONNECT_NANOS : LAST_REPLY_NANOS;
        long endAt = Math.max(lastPingAt + intervalNanos, Math.max(lastPingAt, lastReplyAt) + timeoutNanos);
        return (replied ? endAt : Math.max(endAt, connectBy)) - (nowNanos - startNanos);
    }

    /** Returns the ping's number, from 1. */
    long onPing(long nowNanos) {
        lastPingAt = nowNanos - startNanos;
        dueAt = lastPingAt + intervalNanos;
        return ++sent;
    }

    void onReply(long nowNanos) {
        replied = true;
        lastReplyAt = nowNanos - startNanos;
        settled++;
    }

    /** Notes a ping that will never be answered. */
    void onLoss() {
        settled++;
    }

    void onFailedAttempt(long nowNanos) {
        connectBy = Math.min(connectBy, nowNanos - startNanos + RETRY_NANOS);
    }
}
