package io.rds4j.core.concurrent;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes and ends a node's own threads. */
public final class Threads {
    private static final long IDLE_SECONDS = 5;
    private static final @Nullable MethodHandle IS_VIRTUAL = findIsVirtual();

    static {
        if (IS_VIRTUAL != null) {
            // A class that is first used on a full heap stays broken, so have the JDK's stack walker ready now.
            var unused = StackWalker.getInstance().walk(frames -> isVirtual());
        }
    }

    private Threads() {}

    public static Thread daemon(String name, Runnable body) {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        return thread;
    }

    /**
     * Makes a daemon thread that repeats a step until it is stopped, and that no failure ends. A step begins only
     * while the {@link Heap} has room. What it throws is logged, and it runs again after a pause.
     */
    public static Thread looping(String name, FaultLog faults, BooleanSupplier stopped, Runnable step) {
        String failed = "A step on " + name + " failed";
        Heap.hasRoom(); // Loads the class and takes the reserve before the heap can fill.
        return daemon(name, () -> {
            while (!stopped.getAsBoolean()) {
                try {
                    if (Heap.hasRoom()) {
                        step.run();
                        continue;
                    }
                } catch (RuntimeException | Error failure) {
                    faults.error(failed, failure);
                }
                Thread.interrupted(); // With the status set, the pause would not block.
                Heap.pause();
            }
        });
    }

    /** Makes an executor whose threads exist only while there is work. After shutdown it drops what it is given. */
    public static ExecutorService onDemand(String name, int maxThreads) {
        return onDemand(body -> daemon(name, body), maxThreads, maxThreads, new TaskQueue());
    }

    /** Makes such an executor with no queue: a task gets an idle or a new thread. The caller limits the tasks. */
    public static ExecutorService onDemand(ThreadFactory threads) {
        return onDemand(threads, 0, Integer.MAX_VALUE, new HandOff());
    }

    private static ExecutorService onDemand(ThreadFactory threads, int core, int max, BlockingQueue<Runnable> tasks) {
        ThreadPoolExecutor executor = new ThreadPoolExecutor(
                core, max, IDLE_SECONDS, TimeUnit.SECONDS, tasks, threads, new ThreadPoolExecutor.DiscardPolicy());
        executor.allowCoreThreadTimeOut(true);
        return executor;
    }

    /** Joins a thread uninterruptibly, and keeps the interrupt status. A thread does not wait for itself. */
    public static void join(Thread thread, long deadline) {
        boolean interrupted = false;
        long left;
        while (thread.isAlive()
                && !thread.equals(Thread.currentThread())
                && (left = deadline - System.nanoTime()) > 0) {
            try {
                Deadlines.join(thread, left);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /**
     * Runs JDK code that takes a monitor. From JDK 24 a virtual thread gives up its carrier to wait for one, and whoever needs a lock
     * that it holds, or that monitor, would then wait for a free carrier. A native frame on its stack keeps it mounted, and walking the
     * stack is the one way to get such a frame without native code. That costs a virtual thread a few microseconds, and allocates.
     * A caller whose action captures values asks {@link #isVirtual} first, so that a platform thread allocates nothing.
     */
    public static <T extends @Nullable Object> T pinned(Supplier<T> action) {
        return isVirtual() ? StackWalker.getInstance().walk(frames -> action.get()) : action.get();
    }

    /** Returns whether the caller is a virtual thread, which Java 17 bytecode cannot ask directly. */
    public static boolean isVirtual() {
        try {
            return IS_VIRTUAL != null && (boolean) IS_VIRTUAL.invokeExact(Thread.currentThread());
        } catch (OutOfMemoryError full) {
            return false; // The JVM may allocate for a call through a handle.
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** Keeps a pool's thread alive, and its next task queued, while the heap is full. Waiting on a queue allocates. */
    @SuppressWarnings("serial")
    private static final class TaskQueue extends LinkedBlockingQueue<Runnable> {
        @Override
        public @Nullable Runnable poll(long timeout, TimeUnit unit) throws InterruptedException {
            while (true) {
                try {
                    Heap.awaitRoom();
                    return super.poll(timeout, unit);
                } catch (OutOfMemoryError full) {
                    Heap.pause();
                }
            }
        }
    }

    /** Waiting for a task allocates. A thread that cannot wait, because the heap is full, ends as an idle one does. */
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

    private static @Nullable MethodHandle findIsVirtual() {
        if (Runtime.version().feature() < 21) {
            return null;
        }
        try {
            return MethodHandles.publicLookup()
                    .findVirtual(Thread.class, "isVirtual", MethodType.methodType(boolean.class));
        } catch (ReflectiveOperationException impossible) {
            throw new LinkageError("Thread.isVirtual is missing", impossible);
        }
    }
}
