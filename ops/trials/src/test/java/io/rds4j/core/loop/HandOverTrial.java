package io.rds4j.core.loop;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.WaitQueue;
import io.rds4j.trials.races.Model;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.datastructures.Operation;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A caller and a loop's own thread share a poller, through the real {@link IoLoop}. */
class HandOverTrial {
    @ParameterizedTest
    @ValueSource(classes = {CallerPolls.class, CallerWaits.class, CallerPollsDuringAStop.class})
    void oneThreadPollsAtATimeAndNoArrivalIsMissed(Class<?> story) {
        Model.explore(story, 100);
    }

    /** With two threads and few steps, each place where the loop's thread can cut in is tried. */
    public static final class CallerPolls {
        private final Wire wire = new Wire();

        @Operation
        public boolean run() {
            IoLoop loop = wire.start();
            wire.affinity.poll();
            loop.stop();
            return !wire.misused;
        }
    }

    /** The caller polls, finds nothing and parks. Whenever the datagram comes, somebody must read it. */
    public static final class CallerWaits {
        private final Wire wire = new Wire();

        @Operation
        public boolean run() throws InterruptedException {
            IoLoop loop = wire.start();
            new Thread(wire::arrive).start();
            boolean ended =
                    wire.affinity.await(wire.readers, () -> wire.delivered, wire.loops.newSpinPolicy(), Model.never());
            loop.stop();
            return ended && !wire.misused;
        }
    }

    /** The poller is freed as soon as the loop has stopped. */
    public static final class CallerPollsDuringAStop {
        private final Wire wire = new Wire();

        @Operation
        public boolean run() throws InterruptedException {
            IoLoop loop = wire.start();
            Thread caller = new Thread(wire.affinity::poll);
            caller.start();
            loop.stop();
            wire.close();
            caller.join();
            return !wire.misused;
        }
    }

    /** Carries one datagram, and notes if two threads are ever in it, or one is after its close. */
    private static final class Wire implements Poller {
        final WaitQueue readers = new WaitQueue();
        volatile boolean delivered;
        volatile boolean misused;

        // The nap is endless, since its end would hide a hand-over that was missed.
        final IoLoops loops =
                new IoLoops(() -> 0, () -> new LoopMemory(null, null, null), 1, false, 1, Deadlines.FOREVER);
        final LoopAffinity affinity = new LoopAffinity(loops);

        private final AtomicInteger users = new AtomicInteger();
        private final AtomicBoolean arrived = new AtomicBoolean();
        private final Semaphore signals = new Semaphore(0);

        IoLoop start() {
            IoLoop loop = loops.first();
            loop.addPoller(this);
            loop.start();
            return loop;
        }

        void arrive() {
            arrived.set(true);
            signals.release();
        }

        private void enter() {
            if (users.incrementAndGet() > 1) {
                misused = true;
            }
        }

        @Override
        public boolean poll() {
            enter();
            boolean any = arrived.getAndSet(false);
            if (any) {
                delivered = true;
                readers.wakeAll();
            }
            users.decrementAndGet();
            return any;
        }

        @Override
        public void await(long nanos) {
            enter();
            signals.acquireUninterruptibly();
            users.decrementAndGet();
        }

        @Override
        public void wakeup() {
            signals.release();
        }

        @Override
        public void close() {
            enter();
        }
    }
}
