package io.rds4j.rpc.support;

import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.concurrent.WorkQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Makes the daemon threads of clients and servers. */
public final class Pools {
    private Pools() {}

    /** Starts the queue for the delayed work of one client or server, which runs no user's code. */
    public static WorkQueue timers() {
        WorkQueue queue = new WorkQueue("rds4j-rpc-timers", System::nanoTime);
        queue.start();
        return queue;
    }

    /** Lets a queue's thread end once it has run what is ready, and does not wait for that. */
    public static void stop(WorkQueue queue) {
        queue.destroy(System.nanoTime());
    }

    /**
     * Makes a pool that reuses an idle thread, the latest first, or starts one. A thread ends after a minute with no work. The
     * pool's user bounds the tasks.
     */
    public static ExecutorService growing(String threadName) {
        return new ThreadPoolExecutor(
                0, Integer.MAX_VALUE, 1, TimeUnit.MINUTES, new HandOff(), body -> Threads.daemon(threadName, body));
    }

    /** Waiting for a task allocates. A thread that cannot wait ends as an idle one does. */
    @SuppressWarnings("serial")
    private static final class HandOff extends SynchronousQueue<Runnable> {
        @Override
        public @Nullable Runnable poll(long timeout, TimeUnit unit) throws InterruptedException {
            try {
                return super.poll(timeout, unit);
            } catch (OutOfMemoryError full) {
                return null;
            }
        }
    }
}
