package io.rds4j.core.info;

import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.loop.IoLoop;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A node's registration in JMX. Starting JMX costs about as much as starting a node, so a process's first nodes are
 * registered after a delay, by a short-lived thread. Later nodes are registered as they are built.
 */
public final class Publication {
    /** Long enough that JMX does not compete with the first datagram, and that a short program never starts it. */
    private static final long DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final long MOST_PAUSE_NANOS = TimeUnit.MINUTES.toNanos(5);

    private static final AtomicBoolean STARTED = new AtomicBoolean();

    /** Guards the fields below. It is not held while JMX starts. */
    private static final BriefLock LOCK = new BriefLock();

    private static final Set<Publication> WAITING = new LinkedHashSet<>();

    /** Whether JMX has started, or never will. */
    private static boolean settled = "false".equalsIgnoreCase(System.getProperty("io.rds4j.jmx"))
            || ModuleLayer.boot().findModule("java.management").isEmpty();

    private static @Nullable BeanServer server;
    private static volatile @Nullable Thread starter;

    private final NodeView view;
    private @Nullable Runnable removal;

    public Publication(NodeView view) {
        this.view = view;
    }

    /** Registers the node, now or soon. The delay is a timer on the node's control loop. */
    public void open(IoLoop control) {
        LOCK.run(() -> {
            if (settled) {
                register();
            } else {
                WAITING.add(this);
                control.newUnlockedWork(Publication::beginStarting).queueAfter(DELAY_NANOS);
            }
        });
    }

    /** Unregisters the node, or cancels its pending registration. */
    public void close() {
        LOCK.run(() -> {
            WAITING.remove(this);
            if (removal != null) {
                removal.run();
                removal = null;
            }
        });
    }

    /** Waits for the thread that starts JMX, unless other nodes need it. Our class loader may be closed next. */
    public static void awaitStarter(long deadline) {
        Thread thread = starter;
        if (thread != null && LOCK.get(WAITING::isEmpty)) {
            LockSupport.unpark(thread);
            Threads.join(thread, deadline);
        }
    }

    private void register() {
        if (server != null) {
            removal = server.register(view);
        }
    }

    /** Runs on the control thread, so it must not take LOCK, whose holder may be running a user's JMX listener. */
    private static void beginStarting() {
        if (STARTED.compareAndSet(false, true)) {
            try {
                Thread thread = Threads.daemon("rds4j-jmx", Publication::startOnceThereIsMemory);
                thread.start();
                starter = thread;
            } catch (OutOfMemoryError full) {
                STARTED.set(false); // The control loop retries this.
                throw full;
            }
        }
    }

    /** JMX needs heap, and a little direct memory. Each failure costs collections, so the pauses double. */
    private static void startOnceThereIsMemory() {
        for (long pause = DELAY_NANOS; !giveUpIfUnwanted(); pause = Math.min(2 * pause, MOST_PAUSE_NANOS)) {
            try {
                Heap.awaitRoom();
                start();
                return;
            } catch (OutOfMemoryError full) {
                LockSupport.parkNanos(pause);
            }
        }
    }

    /** If no node is waiting, leaves starting JMX to the next node. Allocates nothing, since the heap may be full. */
    private static boolean giveUpIfUnwanted() {
        return LOCK.get(() -> {
            STARTED.set(!WAITING.isEmpty());
            return WAITING.isEmpty();
        });
    }

    private static void start() {
        BeanServer opened = BeanServer.open();
        LOCK.run(() -> {
            server = opened;
            settled = true;
            for (Publication waiting : List.copyOf(WAITING)) {
                if (WAITING.contains(waiting)) { // A JMX listener may have closed it.
                    waiting.register();
                    WAITING.remove(waiting);
                }
            }
        });
    }
}
