package io.rds4j.core.concurrent;

import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.LongSupplier;

/**
 * A token bucket that limits how often all of a node's dialers retry, however many peers are dead. Retries that find it
 * empty wait, and run in batches on one timer. Turns go alternately to the youngest outage, which is the likeliest to
 * end, and to the longest waiter, so that none starves. Not thread-safe.
 */
public final class RetryPacer {
    private static final int RETRIES_PER_SECOND = 200;
    private static final long NANOS_PER_RETRY = TimeUnit.SECONDS.toNanos(1) / RETRIES_PER_SECOND;
    private static final int BURST = 512;

    /** Added to the longest back-off, it still leaves a young outage a retry each second. */
    private static final long BATCH_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** Peers tend to return together, so each one that is found pays for a search for more. */
    private static final int REFUND = 16;

    private final LongSupplier clock;
    private final WorkQueue.Work batch;
    private final Set<Retrier> byWait = new LinkedHashSet<>();
    private final NavigableSet<Retrier> byOutage = new TreeSet<>(Comparator.comparingLong(retrier -> retrier.outage));
    private long outages;
    private long tokens = BURST;
    private long filledAt;
    private boolean youngestNext;

    /** {@code timers} makes the work item that runs the batches, under the lock that guards this. */
    public RetryPacer(LongSupplier clock, Function<Runnable, WorkQueue.Work> timers) {
        this.clock = clock;
        batch = timers.apply(this::runBatch);
        filledAt = clock.getAsLong();
    }

    /** Makes the handle of one party that retries. {@code onTurn} runs when it has waited and may retry. */
    public Retrier newRetrier(Runnable onTurn) {
        return new Retrier(onTurn);
    }

    private void refill() {
        long earned = (clock.getAsLong() - filledAt) / NANOS_PER_RETRY;
        filledAt += earned * NANOS_PER_RETRY;
        tokens = Math.min(BURST, tokens + earned);
    }

    private void runBatch() {
        refill();
        try {
            while (tokens > 0 && !byWait.isEmpty()) {
                youngestNext = !youngestNext;
                Retrier next = youngestNext && !byOutage.isEmpty()
                        ? byOutage.last()
                        : byWait.iterator().next();
                next.cancel();
                next.spendToken();
                next.onTurn.run();
            }
        } finally {
            if (!byWait.isEmpty()) {
                batch.queueAfter(BATCH_NANOS);
            }
        }
    }

    /** One party that retries. */
    public final class Retrier {
        private final Runnable onTurn;
        private long outage = ++outages;
        private boolean paid;

        private Retrier(Runnable onTurn) {
            this.onTurn = onTurn;
        }

        /** Makes its outage the youngest, and ends its wait. */
        public void beginOutage() {
            cancel();
            outage = ++outages;
            paid = false;
        }

        /** Returns true if it may retry now. Otherwise it waits for its turn. */
        public boolean acquireOrWait() {
            refill();
            if (tokens > 0 && byWait.isEmpty()) {
                spendToken();
                return true;
            }
            batch.queueAfter(BATCH_NANOS);
            byWait.add(this);
            byOutage.add(this);
            return false;
        }

        public boolean isWaiting() {
            return byWait.contains(this);
        }

        /** Ends its wait, with no turn. */
        public void cancel() {
            if (byWait.remove(this)) {
                byOutage.remove(this);
            }
        }

        /** Notes that its outage is over. */
        public void onSuccess() {
            tokens = Math.min(BURST, tokens + (paid ? REFUND : 0));
            paid = false;
        }

        private void spendToken() {
            tokens--;
            paid = true;
        }
    }
}
