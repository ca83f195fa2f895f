package io.rds4j.core.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WorkQueueTest {
    private static final long TIMEOUT = TimeUnit.MINUTES.toNanos(1);

    // Starts where the clock wraps, which only differences survive.
    private final AtomicLong now = new AtomicLong(Long.MAX_VALUE - 15);
    private final WorkQueue queue = new WorkQueue("test", now::get);
    private final List<String> ran = new CopyOnWriteArrayList<>();

    @Test
    void queuingPendingWorkAgainDoesNothing() {
        WorkQueue.Work work = work("a");

        assertThat(work.queueAfter(10)).isTrue();
        assertThat(work.queue()).isFalse();
        assertThat(work.queueAfter(1)).isFalse();
        assertThat(queue.runDue()).isEqualTo(10);
        now.addAndGet(10);
        assertThat(queue.runDue()).isEqualTo(Deadlines.FOREVER);

        assertThat(ran).containsExactly("a");
        assertThat(work.isPending()).isFalse();
    }

    @Test
    void delayedWorkRunsInOrderOfDeadline() {
        work("late").queueAfter(30);
        work("early").queueAfter(10);
        work("now").queue();
        now.addAndGet(30);

        queue.runDue();

        assertThat(ran).containsExactly("now", "early", "late");
    }

    @Test
    void workThatRunsOutOfHeapRunsAgain() {
        AtomicInteger runs = new AtomicInteger();
        queue.newWork(() -> {
                    if (runs.incrementAndGet() == 1) {
                        throw new OutOfMemoryError("the test's own");
                    }
                })
                .queue();

        now.addAndGet(queue.runDue());

        assertThat(queue.runDue()).isEqualTo(Deadlines.FOREVER);
        assertThat(runs).hasValue(2);
    }

    @Test
    void cancelledWorkDoesNotRunEarlyWhenItIsDelayedAgain() {
        WorkQueue.Work work = work("a");
        work.queue();

        assertThat(work.cancel()).isTrue();
        assertThat(work.cancel()).isFalse();
        work.queueAfter(10);
        queue.runDue();
        assertThat(work.cancel()).isTrue();
        now.addAndGet(10);
        queue.runDue();

        assertThat(ran).isEmpty();
    }

    @Test
    void aFailureDoesNotStopTheQueue() {
        queue.newWork(() -> {
                    throw new IllegalStateException("expected by the test");
                })
                .queue();
        work("next").queue();

        queue.runDue();

        assertThat(ran).containsExactly("next");
    }

    @Test
    void destroyRunsReadyWorkAndDropsDelayedWork() throws Exception {
        queue.start();
        work("delayed").queueAfter(TIMEOUT);
        work("last").queue();
        queue.destroy(Deadlines.after(TIMEOUT));
        assertThat(work("refused").queue()).isFalse();
        assertThat(ran).containsExactly("last");
    }

    @Test
    void workQueuedFromManyThreadsAlwaysRunsAfterTheLastRequest() throws Exception {
        AtomicInteger requested = new AtomicInteger();
        AtomicInteger seen = new AtomicInteger();
        WorkQueue.Work work = queue.newWork(() -> seen.set(requested.get()));
        queue.start();

        IntStream.range(0, 200_000).parallel().forEach(i -> {
            requested.incrementAndGet();
            work.queue();
        });
        queue.destroy(Deadlines.after(TIMEOUT));

        assertThat(seen).hasValue(200_000);
    }

    @Test
    void aLockThatUsesUpAWakeUpDoesNotLeaveTheQueueAsleep() throws Exception {
        CountDownLatch usedUp = new CountDownLatch(1);
        AtomicInteger readings = new AtomicInteger();
        AtomicReference<WorkQueue.Work> far = new AtomicReference<>();
        WorkQueue contended = new WorkQueue("contended", () -> {
            // The third reading is the queue's last look before it first sleeps.
            if (readings.incrementAndGet() == 3) {
                far.get().queueAfter(10 * TIMEOUT);
                LockSupport.park(); // As a contended lock does.
                usedUp.countDown();
            }
            return 0;
        });
        far.set(contended.newWork(() -> ran.add("far")));
        contended.start();
        usedUp.await();
        far.get().cancel(); // Waits for that look to end.

        CountDownLatch done = new CountDownLatch(1);
        contended.newWork(done::countDown).queue();
        assertThat(done.await(TIMEOUT, TimeUnit.NANOSECONDS)).isTrue();
        contended.destroy(Deadlines.after(TIMEOUT));
    }

    private WorkQueue.Work work(String name) {
        return queue.newWork(() -> ran.add(name));
    }
}
