package io.rds4j.trials.fences;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.rds4j.core.concurrent.BriefLock;
import java.util.concurrent.ThreadLocalRandom;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressMeta;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;

/**
 * Two threads count under a {@link BriefLock}. An outcome is the count that each saw, and 1 if the lock is free afterwards.
 * A lost hand-over leaves a thread parked, which jcstress reports as a timeout.
 */
@Outcome(
        id = {"0, 1, 1", "1, 0, 1"},
        expect = ACCEPTABLE,
        desc = "One held it after the other.")
@Outcome(expect = FORBIDDEN, desc = "Both held it, a write was not seen, or it is not free.")
public final class LockRaces {
    private LockRaces() {}

    @JCStressTest
    @JCStressMeta(LockRaces.class)
    @State
    public static class Unfair {
        private final Guarded guarded = new Guarded(new BriefLock());

        @Actor
        public void first(III_Result result) {
            result.r1 = guarded.increment();
        }

        @Actor
        public void second(III_Result result) {
            result.r2 = guarded.increment();
        }

        @Arbiter
        public void after(III_Result result) {
            result.r3 = guarded.lock.tryLock() ? 1 : 0;
        }
    }

    @JCStressTest
    @JCStressMeta(LockRaces.class)
    @State
    public static class Fair {
        private final Guarded guarded = new Guarded(BriefLock.fair());

        @Actor
        public void first(III_Result result) {
            result.r1 = guarded.increment();
        }

        @Actor
        public void second(III_Result result) {
            result.r2 = guarded.increment();
        }

        @Arbiter
        public void after(III_Result result) {
            result.r3 = guarded.lock.tryLock() ? 1 : 0;
        }
    }

    private static final class Guarded {
        /** Holds last up to 2 to this power of spins, so that an unlock meets a waiter that spins, yields, queues or is parked. */
        private static final int MOST_DOUBLINGS = 10;

        final BriefLock lock;
        private final int spins;
        private int before;
        private int after;

        Guarded(BriefLock lock) {
            this.lock = lock;
            ThreadLocalRandom random = ThreadLocalRandom.current();
            spins = random.nextInt(1 << random.nextInt(MOST_DOUBLINGS + 1));
        }

        /** Returns the old count, or -1 if it saw half of the other thread's section. */
        int increment() {
            lock.lock();
            try {
                int seen = before == after ? before : -1;
                before++;
                for (int i = 0; i < spins; i++) {
                    Thread.onSpinWait();
                }
                after++;
                return seen;
            } finally {
                lock.unlock();
            }
        }
    }
}
