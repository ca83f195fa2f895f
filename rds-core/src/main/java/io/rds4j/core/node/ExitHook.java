package io.rds4j.core.node;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.Threads;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The one shutdown hook, which gives open nodes their linger. It closes none: the application's threads run until the
 * JVM halts. It is registered only while a node is open, so it holds no class loader afterwards.
 *
 * <p>It first waits for the application's hooks, which may still send. No API lists them, but the JVM's exiting thread
 * starts all hooks and then joins them in the same order. So the earlier ones have ended once that thread joins this
 * one, and the later ones are the threads that existed, unstarted, when this one was started. A hook that is still
 * missed, such as a daemon thread, loses nothing: from the linger on, each send waits for its own outcome.
 */
final class ExitHook extends Thread {
    private static final String NAME = "rds4j-exit";
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    /**
     * Added to the linger, it bounds the wait for the other hooks, since a thread may only look like one. The whole exit
     * then still fits in the 30 seconds that Kubernetes allows by default.
     */
    private static final long OTHER_HOOKS_NANOS = TimeUnit.SECONDS.toNanos(20);

    /** Added to the linger, it bounds the wait for a node that is stuck. */
    private static final long STUCK_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** The time for the last acknowledgements to leave, where another thread or a device sends them. */
    private static final long LAST_ACKS_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    // Guarded by the class's monitor.
    private static final Set<CoreNode> NODES = new LinkedHashSet<>();

    /** The hook that has yet to give the nodes their linger. */
    private static @Nullable ExitHook pending;

    // Set by the exiting thread before this one runs.
    private @Nullable Thread exiting;
    private Set<Thread> startedEarlier = Set.of();
    private long firstNewId;

    private ExitHook() {
        super(null, null, NAME, 0, false);
        setContextClassLoader(null);
    }

    static synchronized void add(CoreNode node) {
        if (pending == null) {
            try {
                ExitHook hook = new ExitHook();
                Runtime.getRuntime().addShutdownHook(hook);
                pending = hook;
            } catch (IllegalStateException shuttingDown) {
                node.beginExit();
                return;
            }
        }
        NODES.add(node);
    }

    static synchronized void remove(CoreNode node) {
        if (NODES.remove(node) && NODES.isEmpty() && pending != null) {
            try {
                Runtime.getRuntime().removeShutdownHook(pending);
                pending = null;
                RecordMethodCache.evict();
            } catch (IllegalStateException shuttingDown) {
                // The hook is already running, and covers any nodes that other hooks still open.
            }
        }
    }

    /** Called by the JVM's exiting thread. It must not throw, or the later hooks would never start. */
    @Override
    public synchronized void start() {
        try {
            exiting = Thread.currentThread();
            firstNewId = id(new Thread(NAME));
            startedEarlier = Thread.getAllStackTraces().keySet();
            super.start();
        } catch (OutOfMemoryError full) {
            // With no heap, the nodes could send nothing anyway.
        }
    }

    @Override
    public void run() {
        long deadline = Deadlines.after(Math.min(Deadlines.FOREVER, longestLinger() + OTHER_HOOKS_NANOS));
        while (hasNodes() && !isJoined() && deadline - System.nanoTime() > 0) {
            LockSupport.parkNanos(POLL_NANOS);
        }
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            while (isLaterHook(thread) && thread.isAlive() && hasNodes() && deadline - System.nanoTime() > 0) {
                Threads.join(thread, Deadlines.after(POLL_NANOS));
            }
        }
        List<CoreNode> nodes = takeNodes();
        if (!nodes.isEmpty()) {
            Thread lingering = Threads.daemon(NAME, () -> linger(nodes));
            lingering.start();
            Threads.join(lingering, Deadlines.after(longestLinger() + STUCK_NANOS));
        }
    }

    /** Returns whether the exiting thread is joining this one: if so, a notify leaves it BLOCKED on our monitor. */
    private synchronized boolean isJoined() {
        notifyAll();
        return exiting == null || exiting.getState() == State.BLOCKED;
    }

    /**
     * Excludes daemons, which are more likely watchdogs or pool threads that never end. Also excludes the hook of a
     * copy of this library in another class loader, since the two hooks must not wait for each other.
     */
    private boolean isLaterHook(Thread thread) {
        return id(thread) < firstNewId
                && !startedEarlier.contains(thread)
                && !thread.isDaemon()
                && !thread.getName().startsWith("rds4j-");
    }

    private static void linger(List<CoreNode> nodes) {
        long start = System.nanoTime();
        nodes.forEach(CoreNode::sendAcks); // First, since a peer may itself be lingering for them.
        List<Runnable> reports =
                nodes.stream().map(node -> node.lingerAtExit(start)).toList();
        nodes.forEach(CoreNode::sendAcks);
        LockSupport.parkNanos(LAST_ACKS_NANOS);
        reports.forEach(Runnable::run);
    }

    private static synchronized boolean hasNodes() {
        return !NODES.isEmpty();
    }

    private static synchronized long longestLinger() {
        return NODES.stream().mapToLong(CoreNode::lingerNanos).max().orElse(0);
    }

    private static synchronized List<CoreNode> takeNodes() {
        pending = null;
        NODES.forEach(CoreNode::beginExit);
        return List.copyOf(NODES);
    }

    @SuppressWarnings("deprecation") // Java 17 has no threadId().
    private static long id(Thread thread) {
        return thread.getId();
    }
}
