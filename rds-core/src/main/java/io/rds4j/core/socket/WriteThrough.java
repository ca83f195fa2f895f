package io.rds4j.core.socket;

import io.rds4j.Delivery;
import io.rds4j.RdsAddress;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.ExitLog;
import io.rds4j.core.concurrent.WaitQueue;
import io.rds4j.core.send.Envelope;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes each of a node's sends wait for its outcome, once the JVM may halt at any moment with no further linger. That
 * is so when a shutdown hook opens the first node, since the JVM then takes no new hook. Thread-safe.
 */
final class WriteThrough {
    private static final Logger LOG = LoggerFactory.getLogger(WriteThrough.class);
    private static final long LEAST_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final long lingerNanos;

    /** Destinations that did not answer in time. Sends to them do not wait until one of them has an outcome. */
    private final Set<RdsAddress> silent = ConcurrentHashMap.newKeySet();

    private final Set<RdsAddress> reported = ConcurrentHashMap.newKeySet();
    private final AtomicInteger timeouts = new AtomicInteger();

    WriteThrough(long lingerNanos) {
        this.lingerNanos = lingerNanos;
    }

    /** One datagram's wait. Send it in {@link #envelope}, and if it is queued, call {@link #await}. */
    final class Send implements Consumer<Delivery> {
        final Envelope envelope;

        private final RdsAddress destination;
        private final @Nullable Consumer<Delivery> receipt;
        private final WaitQueue ended = new WaitQueue();
        private volatile @Nullable Delivery outcome;

        Send(RdsAddress destination, Envelope original) {
            this.destination = destination;
            receipt = original.receipt();
            envelope = new Envelope(this, original.cookie(), original.operations(), false, original.eager());
        }

        @Override
        public void accept(Delivery known) {
            if (receipt != null) {
                receipt.accept(known);
            }
            silent.remove(destination);
            outcome = known;
            ended.wakeAll();
        }

        /** It never throws, since the datagram is queued. */
        void await() {
            try {
                if (!silent.contains(destination)
                        && !ended.awaitUninterruptibly(() -> outcome != null, Deadlines.after(timeout()))) {
                    silent.add(destination);
                    timeouts.incrementAndGet();
                }
                report();
            } catch (OutOfMemoryError full) {
                // Neither waiting nor reporting is possible.
            }
        }

        private void report() {
            Delivery known = outcome;
            boolean untold = known == null || (!known.isSuccess() && receipt == null);
            if (untold && reported.add(destination)) {
                ExitLog.warn(
                        LOG,
                        "A datagram sent to " + destination + " during exit "
                                + (known == null ? "was not confirmed" : "ended as " + known)
                                + "; more to that address are not reported");
            }
        }
    }

    /** It halves with each destination that is silent, so that many of those do not hold up the exit. */
    private long timeout() {
        return Math.max(Math.min(lingerNanos, LEAST_WAIT_NANOS), lingerNanos >> Math.min(timeouts.get(), Integer.SIZE));
    }
}
