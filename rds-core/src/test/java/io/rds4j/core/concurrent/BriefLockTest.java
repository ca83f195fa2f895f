package io.rds4j.core.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Task;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BriefLockTest {
    private final BriefLock lock = new BriefLock();
    private int count;

    @Test
    void itExcludesThreadsThatSpinAndThreadsThatPark() throws Exception {
        List<Task> tasks = Stream.generate(() -> new Task(() -> {
                    for (int i = 0; i < 50_000; i++) {
                        lock.run(this::incrementSlowlyAtTimes);
                    }
                }))
                .limit(8)
                .toList();
        for (Task task : tasks) {
            task.join();
        }
        assertThat(count).isEqualTo(400_000);
    }

    private void incrementSlowlyAtTimes() {
        int before = count;
        if (before % 2000 == 0) {
            LockSupport.parkNanos(200_000);
        }
        count = before + 1;
    }

    @Test
    void itIsFreeOnlyAfterTheOutermostUnlock() throws Exception {
        lock.lock();
        lock.run(() -> count++);
        new Task(() -> assertThat(lock.tryLock()).isFalse()).join();
        lock.unlock();
        new Task(() -> assertThat(lock.tryLock()).isTrue()).join();
    }

    @Test
    void anInterruptedThreadWaitsAndStaysInterrupted() throws Exception {
        lock.lock();
        Task waiter = new Task(() -> {
            Thread.currentThread().interrupt();
            assertThat(lock.get(() -> count)).isOne();
            assertThat(Thread.interrupted()).isTrue();
        });
        waiter.awaitBlocked();
        count++;
        lock.unlock();
        waiter.join();
    }
}
