package io.rds4j.ib.soft.engine;

import io.rds4j.ib.soft.net.PacketPort;
import java.util.concurrent.TimeUnit;

/** Shares the room in a device's socket among the queue pairs that are receiving. */
public final class SocketShares {
    /** A queue pair counts as receiving for one to two periods after its last packet. */
    public static final long PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** The most packets in flight on one connection. */
    public static final int MAX_WINDOW = 256;

    private static final int MIN_SHARE = 2;

    private final PacketPort port;
    private final DeviceClock clock;
    private long period;
    private long periodStartNanos;
    private int receiving;
    private int receivingBefore;

    SocketShares(PacketPort port, DeviceClock clock) {
        this.port = port;
        this.clock = clock;
        periodStartNanos = clock.now();
    }

    public Share newShare(int mtu) {
        return new Share(port.capacity(mtu));
    }

    private void roll() {
        long elapsed = clock.now() - periodStartNanos;
        if (elapsed >= PERIOD_NANOS) {
            receivingBefore = elapsed < 2 * PERIOD_NANOS ? receiving : 0;
            receiving = 0;
            periodStartNanos = clock.now();
            period++;
        }
    }

    /** One queue pair's part. */
    public final class Share {
        private final int capacity;
        private long countedIn = -1;

        private Share(int capacity) {
            this.capacity = capacity;
        }

        /** Counts this queue pair as receiving, and returns how many packets may be on their way to it. */
        public int claim() {
            roll();
            if (countedIn != period) {
                countedIn = period;
                receiving++;
            }
            // One part is kept for whoever starts next, and for acks.
            int part = capacity / (Math.max(receiving, receivingBefore) + 1);
            return Math.max(MIN_SHARE, Math.min(part, MAX_WINDOW));
        }
    }
}
