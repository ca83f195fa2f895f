package io.rds4j.core.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Await;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The test runs the watchdog's timer, on a clock that it moves. */
class CallbackExecutorTest {
    private static final long TICK_NANOS = 10_000_000;

    private long now;
    private final WorkQueue timers = new WorkQueue("timers", () -> now);
    private final CallbackExecutor executor = new CallbackExecutor("callbacks", true, timers::newWork);
    private final CompletableFuture<Void> release = new CompletableFuture<>();
    private final Set<Thread> threads = ConcurrentHashMap.newKeySet();

    @AfterEach
    void close() {
        release.complete(null);
        executor.shutdown();
        executor.awaitTermination(Deadlines.after(Await.TIMEOUT.toNanos()));
    }

    @Test
    void tasksRunInOrderOnOneThreadAndTheWatchdogThenRests() throws Exception {
        List<Integer> order = new CopyOnWriteArrayList<>();
        executor.start();
        IntStream.range(0, 1000).forEach(i -> execute(() -> order.add(i)));

        Await.until("all have run", () -> order.size() == 1000);
        tick();

        assertThat(order).isSorted();
        assertThat(threads).hasSize(1);
        assertThat(timers.runDue()).isEqualTo(Deadlines.FOREVER);
    }

    @Test
    void manyBlockedTasksHoldUpNoOtherAndTheirThreadsEndAfterwards() throws Exception {
        executor.start();
        IntStream.range(0, 100).forEach(i -> execute(release::join));

        awaitAnotherTask();

        release.complete(null);
        Await.until(
                "one is left", () -> threads.stream().filter(Thread::isAlive).count() <= 1);
        awaitAnotherTask();
    }

    @Test
    void theFirstThreadOutlivesThoseThatStoodInForIt() throws Exception {
        CompletableFuture<Thread> first = new CompletableFuture<>();
        executor.start();
        execute(() -> {
            first.complete(Thread.currentThread());
            release.join();
        });
        Thread original = Await.result(first);
        awaitAnotherTask();

        release.complete(null);

        Await.until(
                "one is left", () -> threads.stream().filter(Thread::isAlive).count() <= 1);
        assertThat(original.isAlive()).isTrue();
    }

    @Test
    void aTaskThatHangsWithoutParkingHoldsUpNoOther() throws Exception {
        executor.start();
        execute(() -> {
            while (!release.isDone()) {
                Thread.onSpinWait();
            }
        });

        awaitAnotherTask();
    }

    @Test
    void tasksThatEachBlockBrieflyGetMoreThreads() throws Exception {
        executor.start();
        for (int i = 0; i < 100_000; i++) {
            execute(() -> LockSupport.parkNanos(release.isDone() ? 0 : 2_000_000));
        }

        Await.until("there are many", () -> tick() && threads.size() >= 16);
    }

    @Test
    void shuttingDownRunsWhatWaitsBehindABlockedTaskWithNoTimers() throws Exception {
        CompletableFuture<Void> behind = new CompletableFuture<>();
        executor.start();
        execute(release::join);
        execute(() -> behind.complete(null));

        executor.shutdown();

        Await.result(behind);
    }

    @Test
    void withNoThreadsTheCallerRunsTheTasksAndNoTimerIsSet() {
        AtomicInteger ran = new AtomicInteger();
        execute(ran::incrementAndGet);

        assertThat(timers.runDue()).isEqualTo(Deadlines.FOREVER);
        assertThat(executor.runQueued()).isTrue();
        assertThat(executor.runQueued()).isFalse();
        assertThat(ran).hasValue(1);
        assertThat(threads).containsExactly(Thread.currentThread());
    }

    private void execute(Runnable task) {
        executor.execute(() -> {
            threads.add(Thread.currentThread());
            task.run();
        });
    }

    private void awaitAnotherTask() throws Exception {
        CompletableFuture<Void> ran = new CompletableFuture<>();
        execute(() -> ran.complete(null));
        Await.until("it has run", () -> tick() && ran.isDone());
    }

    private boolean tick() {
        now += TICK_NANOS;
        timers.runDue();
        return true;
    }
}
