package io.rds4j.ib.adapter;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.core.concurrent.Threads;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps trying to open a lost device, until it succeeds once or is closed. Opening is slow, so the tries run on a thread of
 * their own, outside the locks of the device's user. Thread-safe.
 *
 * @param <T> the adapter, with whatever its user makes from it
 */
public final class Reopener<T> {
    /** The usual time between tries. */
    public static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final Logger LOG = LoggerFactory.getLogger(Reopener.class);
    private static final long CLOSE_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** One try to open the device. */
    public interface Opener<T> {
        T open() throws IOException;
    }

    private final Opener<T> opener;
    private final Consumer<T> closer;
    private final Runnable onOpened;
    private final long retryNanos;
    private final AtomicReference<@Nullable T> opened = new AtomicReference<>();
    private final Thread thread;
    private long nextTryNanos;
    private boolean succeeded;
    private volatile boolean closed;

    /**
     * Makes one that has not started.
     *
     * @param closer closes a result that nobody will take
     * @param onOpened wakes the thread that calls {@link #take}
     */
    public Reopener(Opener<T> opener, Consumer<T> closer, Runnable onOpened, long retryNanos) {
        this.opener = opener;
        this.closer = closer;
        this.onOpened = onOpened;
        this.retryNanos = retryNanos;
        thread = Threads.looping(
                "rds4j-reopen", new FaultLog(LOG, System::nanoTime), () -> closed || succeeded, this::step);
    }

    /** Starts the thread, which makes its first try after a delay. */
    public void start(long delayNanos) {
        nextTryNanos = System.nanoTime() + delayNanos;
        thread.start();
    }

    private void step() {
        long wait = nextTryNanos - System.nanoTime();
        if (wait > 0) {
            Thread.interrupted(); // With the status set, park would not block.
            LockSupport.parkNanos(this, wait);
            return;
        }
        try {
            opened.set(opener.open());
            succeeded = true;
            // A close that gave up waiting has left the result to this thread.
            if (closed) {
                discard();
            }
            onOpened.run();
        } catch (IOException failure) {
            LOG.debug("RDMA is not back yet: {}", failure.getMessage());
        } finally {
            nextTryNanos = System.nanoTime() + retryNanos;
        }
    }

    /** Returns the open device, which the caller then owns, or null if there is none yet. It never blocks. */
    public @Nullable T take() {
        return opened.getAndSet(null);
    }

    /** Stops trying, waits up to five seconds for a try in progress, and closes a result that was not taken. */
    public void close() {
        closed = true;
        LockSupport.unpark(thread);
        Threads.join(thread, Deadlines.after(CLOSE_TIMEOUT_NANOS));
        discard();
    }

    private void discard() {
        T unused = opened.getAndSet(null);
        if (unused != null) {
            closer.accept(unused);
        }
    }
}
