package io.rds4j.core.socket;

import io.rds4j.RdsClosedException;
import io.rds4j.core.concurrent.Task;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The callback that waits for one side of a socket to be ready. It counts as a parked caller, so that the loops' threads
 * do not leave their polling to callers meanwhile. Thread-safe.
 */
final class ReadyCallback extends Task {
    private record Waiting(Runnable callback, AtomicInteger parkedCallers) {}

    private final AtomicReference<@Nullable Waiting> waiting = new AtomicReference<>();
    private final AtomicBoolean queued = new AtomicBoolean();

    /** A callback that sets the next one, and then blocks, must not be overtaken by it on another thread. */
    private final Runnable runIfDue;

    private final CoreSocket socket;
    private final Waiter waiter;
    private final BooleanSupplier ready;
    private final Runnable onReported;

    ReadyCallback(CoreSocket socket, Waiter waiter, BooleanSupplier ready, Runnable onReported) {
        this.socket = socket;
        this.waiter = waiter;
        this.ready = ready;
        this.onReported = onReported;
        runIfDue = socket.ports.events.oneAtATime(this::runOnce);
    }

    void set(Runnable callback) throws RdsClosedException {
        socket.checkOpen();
        waiter.leavePollingToLoops();
        Waiting next = new Waiting(callback, waiter.affinity.parkedCallers());
        waiter.affinity.beginParking(next.parkedCallers);
        Waiting replaced = waiting.getAndSet(next);
        if (replaced != null) {
            replaced.parkedCallers.decrementAndGet();
        }
        // A racing close may have ended the event thread.
        if (!socket.isOpen() && take(next)) {
            socket.checkOpen();
        }
        signal();
    }

    boolean isSet() {
        return waiting.get() != null;
    }

    /** Call it after each change that may make the socket ready. It runs under any lock, and allocates nothing. */
    void signal() {
        if (waiting.get() != null && !queued.get() && ready.getAsBoolean() && !queued.getAndSet(true)) {
            socket.ports.events.execute(this);
        }
    }

    /** Ignores {@link #queued}: the thread that set it may reach the event thread only after that has ended. */
    void onClosed() {
        if (waiting.get() != null) {
            socket.ports.events.execute(runIfDue);
        }
    }

    @Override
    public void run() {
        queued.set(false);
        runIfDue.run();
    }

    private void runOnce() {
        Waiting due = waiting.get();
        if (due != null && (ready.getAsBoolean() || !socket.isOpen()) && take(due)) {
            onReported.run();
            due.callback.run();
        }
    }

    private boolean take(Waiting expected) {
        boolean taken = waiting.compareAndSet(expected, null);
        if (taken) {
            expected.parkedCallers.decrementAndGet();
        }
        return taken;
    }
}
