package io.rds4j.trials.races;

import io.rds4j.core.concurrent.WaitQueue;
import io.rds4j.core.testing.Task;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.datastructures.Operation;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No wait has a deadline, so a lost wake-up shows as a hang. */
class WaitQueueTrial {
    @ParameterizedTest
    @ValueSource(classes = {AllWake.class, EachTakesOne.class})
    void noWakeUpIsLost(Class<?> story) {
        Model.explore(story, 200);
    }

    public static final class AllWake {
        private final WaitQueue queue = new WaitQueue();
        private volatile boolean open;

        @Operation
        public boolean run() throws InterruptedException {
            Task.Work waiter = () -> queue.await(() -> open, Model.never());
            return Model.together(waiter, waiter, () -> {
                        open = true;
                        queue.wakeAll();
                    })
                    && !queue.hasSleepers();
        }
    }

    /** As readers share a socket: each item wakes one of them, and another may take it first. */
    public static final class EachTakesOne {
        private final WaitQueue queue = new WaitQueue();
        private final AtomicInteger items = new AtomicInteger();

        @Operation
        public boolean run() throws InterruptedException {
            Task.Work taker = () -> queue.await(this::take, Model.never());
            return Model.together(taker, taker, () -> {
                        for (int i = 0; i < 2; i++) {
                            items.incrementAndGet();
                            queue.wakeOne();
                        }
                    })
                    && items.get() == 0;
        }

        private boolean take() {
            for (int left; (left = items.get()) > 0; ) {
                if (items.compareAndSet(left, left - 1)) {
                    return true;
                }
            }
            return false;
        }
    }
}
