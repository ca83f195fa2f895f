package io.rds4j.trials.races;

import io.rds4j.core.concurrent.WorkQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.datastructures.Operation;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WorkQueueTrial {
    @ParameterizedTest
    @ValueSource(classes = {RunsAfterTheLastRequest.class, WakesForATimer.class, RunsOrIsCancelled.class})
    void noWorkIsLostOrDoubled(Class<?> story) {
        Model.explore(story, 120);
    }

    /** The queue's own thread goes to sleep while requests come. */
    public static final class RunsAfterTheLastRequest {
        private final WorkQueue queue = new WorkQueue("work", () -> 0);
        private final AtomicInteger requests = new AtomicInteger();
        private final CountDownLatch sawBoth = new CountDownLatch(1);

        @Operation
        public boolean run() throws InterruptedException {
            WorkQueue.Work work = queue.newWork(() -> {
                if (requests.get() == 2) {
                    sawBoth.countDown();
                }
            });
            queue.start();
            requests.incrementAndGet();
            work.queue();
            requests.incrementAndGet();
            work.queue();
            sawBoth.await();
            queue.destroy(Model.never());
            return true;
        }
    }

    public static final class WakesForATimer {
        private final WorkQueue queue = new WorkQueue("work", () -> 0);
        private final CountDownLatch ran = new CountDownLatch(1);

        @Operation
        public boolean run() throws InterruptedException {
            queue.start();
            queue.newWork(ran::countDown).queueAfter(0);
            ran.await();
            queue.destroy(Model.never());
            return true;
        }
    }

    /** Each request that is taken ends in one run or in one cancel. */
    public static final class RunsOrIsCancelled {
        private final WorkQueue queue = new WorkQueue("work", () -> 0);
        private final AtomicInteger owed = new AtomicInteger();

        @Operation
        public boolean run() throws InterruptedException {
            WorkQueue.Work work = queue.newWork(owed::decrementAndGet);
            count(work.queue(), 1);
            boolean ended = Model.together(queue::runDue, () -> count(work.queue(), 1), () -> {
                count(work.cancel(), -1);
                count(work.queueAfter(0), 1);
            });
            queue.runDue();
            return ended && owed.get() == 0 && !work.isPending();
        }

        private void count(boolean happened, int change) {
            owed.addAndGet(happened ? change : 0);
        }
    }
}
