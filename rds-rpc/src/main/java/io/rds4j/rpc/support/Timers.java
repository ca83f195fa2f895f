package io.rds4j.rpc.support;

import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.log.Loggers;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;

/** The delayed work of one client or server. Its thread starts with the first item, and runs no user's code. Thread-safe. */
public final class Timers {
    private static final Logger LOG = Loggers.of(Timers.class);

    private final ScheduledThreadPoolExecutor executor;

    public Timers(String threadName) {
        executor = new ScheduledThreadPoolExecutor(1, body -> Threads.daemon(threadName, body));
        executor.setRemoveOnCancelPolicy(true);
        executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    }

    /** Runs an action after a delay, unless the timers are closed by then. */
    public Timer after(long nanos, Runnable action) {
        try {
            return new Timer(executor.schedule(() -> run(action), nanos, TimeUnit.NANOSECONDS));
        } catch (RejectedExecutionException closed) {
            return new Timer(new CompletableFuture<>());
        }
    }

    private static void run(Runnable action) {
        try {
            action.run();
        } catch (RuntimeException | Error failure) {
            LOG.error("An RPC timer failed", failure);
        }
    }

    public void close() {
        executor.shutdown();
    }

    /** One delayed action. */
    public static final class Timer {
        private final Future<?> future;

        private Timer(Future<?> future) {
            this.future = future;
        }

        /** Withdraws it. A run that has begun goes on. */
        public void cancel() {
            future.cancel(false);
        }
    }
}
