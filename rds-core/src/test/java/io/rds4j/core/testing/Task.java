package io.rds4j.core.testing;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Work on a thread of its own. {@link Rig} starts it. */
public final class Task {
    /** What a task does. */
    @FunctionalInterface
    public interface Work {
        void run() throws Exception;
    }

    private final FutureTask<Void> future;
    private final Thread thread;
    private volatile boolean endedInterrupted;

    public Task(Work work) {
        future = new FutureTask<>(() -> {
            try {
                work.run();
                return null;
            } finally {
                endedInterrupted = Thread.currentThread().isInterrupted();
            }
        });
        thread = new Thread(future, "test-task");
        thread.setDaemon(true);
        thread.start();
    }

    /** Waits for the work to end, and throws what it threw. */
    public void join() throws Exception {
        try {
            Await.result(future);
        } catch (ExecutionException failed) {
            if (failed.getCause() instanceof Exception cause) {
                throw cause;
            }
            throw new AssertionError(failed.getCause().getMessage(), failed.getCause());
        }
    }

    public boolean isDone() {
        return future.isDone();
    }

    public void interrupt() {
        thread.interrupt();
    }

    /** Returns whether the thread's interrupt status was set when the work ended. */
    public boolean endedInterrupted() {
        return endedInterrupted;
    }

    public void awaitBlocked() throws Exception {
        Await.until("a thread blocks", () -> isDone() || isParked());
        if (isDone()) {
            join();
            throw new AssertionError("a call that should have blocked returned");
        }
    }

    private boolean isParked() {
        Thread.State state = thread.getState();
        return state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING;
    }
}
