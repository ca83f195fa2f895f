package io.rds4j.ib.soft.queue;

import io.rds4j.ib.soft.engine.SocketShares;
import java.util.concurrent.TimeUnit;

/**
 * Decides how many packets a requester has in flight, and how long it waits for an answer. The window grows with acks
 * and halves at a loss. A soft peer also caps it, with its share of its socket.
 */
final class CongestionControl {
    /** What may be sent before the peer has said how much room it has. */
    private static final int FIRST_WINDOW = 4;

    /** After an idle period, a sender divides its grant by this, since others may be starting too. */
    private static final int PARTS_AFTER_IDLE = 8;

    private static final int FIRST_CONGESTION_WINDOW = 16;

    /** Enough that a loss is followed by a packet, which brings a NAK long before the timeout. */
    private static final int MIN_THRESHOLD = 4;

    /** Soft-RoCE's own window. Such peers have no socket to fill. */
    private static final int FOREIGN_WINDOW = 128;

    private static final long FIRST_TIMEOUT_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long MIN_TIMEOUT_NANOS = TimeUnit.MILLISECONDS.toNanos(4);
    private static final long MAX_TIMEOUT_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final boolean soft;
    private int granted;
    private boolean idle = true;
    private int window = FIRST_CONGESTION_WINDOW;
    private int threshold = SocketShares.MAX_WINDOW;
    private int ackedSinceGrowth;
    private long meanNanos;
    private long deviationNanos;
    private long timeoutNanos = FIRST_TIMEOUT_NANOS;

    // What to go back to if a timeout proves needless. The window is 0 when there has been none.
    private int windowBeforeTimeout;
    private int thresholdBeforeTimeout;

    CongestionControl(boolean soft) {
        this.soft = soft;
        granted = soft ? FIRST_WINDOW : FOREIGN_WINDOW;
    }

    int window() {
        return Math.min(window, granted);
    }

    long timeoutNanos() {
        return timeoutNanos;
    }

    /** Returns the window for READs, whose responses fill this share of our own socket. */
    int readWindow(int share) {
        return Math.min(window(), idle ? afterIdle(share) : share);
    }

    /** Takes the window from an ack. */
    void onGrant(int code) {
        if (soft) {
            granted = Math.max(1, Math.min(Syndrome.credits(code), SocketShares.MAX_WINDOW));
        }
    }

    /** Gives up most of an old grant, which the peer has since shared out among others. */
    void onIdle() {
        granted = soft && !idle ? afterIdle(granted) : granted;
        idle = true;
    }

    private static int afterIdle(int share) {
        return Math.min(share, Math.max(FIRST_WINDOW, share / PARTS_AFTER_IDLE));
    }

    /** Notes answered packets, and whether the answer reached past all that was sent again. */
    void onProgress(int packets, boolean pastResent) {
        if (windowBeforeTimeout > 0 && pastResent) {
            window = windowBeforeTimeout;
            threshold = thresholdBeforeTimeout;
        }
        windowBeforeTimeout = 0;
        idle = false;
        if (window < threshold) {
            window = Math.min(window + packets, threshold);
        } else {
            ackedSinceGrowth += packets;
            if (ackedSinceGrowth >= window) {
                ackedSinceGrowth = 0;
                window = Math.min(window + 1, SocketShares.MAX_WINDOW);
            }
        }
        if (meanNanos > 0) {
            timeoutNanos = Math.min(meanNanos + Math.max(4 * deviationNanos, MIN_TIMEOUT_NANOS), MAX_TIMEOUT_NANOS);
        }
    }

    /** Takes the round trip of a packet that was sent once, and smooths it as RFC 6298 does. */
    void onRoundTrip(long nanos) {
        if (meanNanos == 0) {
            meanNanos = Math.max(nanos, 1);
            deviationNanos = nanos / 2;
        } else {
            deviationNanos += (Math.abs(nanos - meanNanos) - deviationNanos) / 4;
            meanNanos += (nanos - meanNanos) / 8;
        }
    }

    void onLoss() {
        threshold = Math.max(window() / 2, MIN_THRESHOLD);
        window = threshold;
    }

    /** Leaves room for one packet, whose answer shows how far the peer has got. */
    void onTimeout() {
        if (windowBeforeTimeout == 0) {
            windowBeforeTimeout = window;
            thresholdBeforeTimeout = threshold;
            onLoss();
        }
        window = 1;
        timeoutNanos = Math.min(2 * timeoutNanos, MAX_TIMEOUT_NANOS);
    }

    /** Leaves room for one packet, since the peer drops all that follows one that it refuses. */
    void onNotReady() {
        window = 1;
    }
}
