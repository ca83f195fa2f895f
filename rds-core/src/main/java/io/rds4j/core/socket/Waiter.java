package io.rds4j.core.socket;

import io.rds4j.RdsInterruptedException;
import io.rds4j.core.concurrent.SpinPolicy;
import io.rds4j.core.concurrent.WaitQueue;
import io.rds4j.core.loop.IoLoops;
import io.rds4j.core.loop.LoopAffinity;
import java.util.function.BooleanSupplier;

/** The threads that wait on one side of a socket or on a selector, with the API's rules for how a wait ends. */
final class Waiter {
    final WaitQueue queue = new WaitQueue();
    final LoopAffinity affinity;

    private final SpinPolicy spin;
    private volatile boolean polling = true;

    Waiter(IoLoops loops, LoopAffinity affinity) {
        this.affinity = affinity;
        spin = loops.newSpinPolicy();
    }

    /** Polls once, for a caller that may not wait. Returns whether there was anything to do. */
    boolean poll() {
        return polling && affinity.poll();
    }

    /** Stops {@link #poll}, for a caller that is another event loop's thread and should not do other sockets' work. */
    void leavePollingToLoops() {
        polling = false;
    }

    /** Returns false if the deadline passes before the condition holds. */
    boolean await(BooleanSupplier condition, long deadline) throws RdsInterruptedException {
        return await(queue, condition, deadline);
    }

    /** Waits as the other form does, but sleeps in a queue of the caller's. */
    boolean await(WaitQueue sleepers, BooleanSupplier condition, long deadline) throws RdsInterruptedException {
        try {
            // The condition can keep holding while each attempt loses a race, and that must not outlast either.
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            return deadline - System.nanoTime() > 0 && affinity.await(sleepers, condition, spin, deadline);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new RdsInterruptedException("the wait was interrupted");
        }
    }

    static String describe(long nanos) {
        return nanos < 1_000_000 ? nanos / 1000 + " us" : nanos / 1_000_000 + " ms";
    }
}
