package io.rds4j.rpc.support;

import io.rds4j.core.concurrent.Threads;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Makes pools of daemon threads, which start on demand and end after a minute with no work. */
public final class Pools {
    private Pools() {}

    /** The queue has no limit of its own: each user bounds the calls that can be in it. */
    public static ExecutorService of(String threadName, int threads) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                threads,
                threads,
                1,
                TimeUnit.MINUTES,
                new LinkedBlockingQueue<>(),
                body -> Threads.daemon(threadName, body));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    /** Makes a pool that reuses an idle thread, the latest first, or starts one. Its user bounds the tasks. */
    public static ExecutorService growing(String threadName) {
        return Executors.newCachedThreadPool(body -> Threads.daemon(threadName, body));
    }
}
