package io.rds4j.rpc.server;

import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.support.Scheduler;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;

/** The closing of a server, in phases that a closing thread, or else a timer, steps through. Thread-safe. */
final class Shutdown {
    /** How long a goodbye may take to leave. */
    private static final long GOODBYE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(500);

    private enum Phase {
        OPEN,
        FINISHING_CALLS,
        SENDING_REPLIES,
        SAYING_GOODBYE,
        CLOSED
    }

    private final ServerCarrier carrier;
    private final HandlerScheduler handlers;
    private final Scheduler scheduler;
    private final Work timer;
    private final ReentrantLock lock = new ReentrantLock();
    private Phase phase = Phase.OPEN;
    private BooleanSupplier done;
    private long deadline;

    Shutdown(ServerCarrier carrier, HandlerScheduler handlers, Scheduler scheduler) {
        this.carrier = carrier;
        this.handlers = handlers;
        this.scheduler = scheduler;
        done = handlers::isIdle;
        timer = scheduler.newWork(this::stepByTimer);
    }

    /** Returns when the server has closed, or on a node with no threads, at once. An interrupt ends the waits, and stays set. */
    void run(long nanos, boolean runsWaitingCalls) {
        begin(scheduler.now() + nanos, runsWaitingCalls);
        if (!scheduler.hasThreads()) {
            stepByTimer();
            return;
        }
        while (!step(Thread.currentThread().isInterrupted())) {
            LockSupport.parkNanos(this, PAUSE_NANOS);
        }
    }

    private void stepByTimer() {
        if (!step(false)) {
            timer.queueAfter(10 * PAUSE_NANOS);
        }
    }

    private void begin(long until, boolean runsWaitingCalls) {
        lock.lock();
        try {
            if (phase == Phase.OPEN) {
                phase = Phase.FINISHING_CALLS;
                deadline = until;
                handlers.stopAdmitting();
                carrier.onClosing();
            } else if (phase.compareTo(Phase.SAYING_GOODBYE) < 0 && until - deadline < 0) {
                deadline = until;
            }
            if (!runsWaitingCalls) {
                turnAway();
            }
        } finally {
            lock.unlock();
        }
    }

    private void turnAway() {
        handlers.turnAway();
        handlers.calls().stream().filter(call -> call.channel.mayBeTurnedAway()).forEach(ServerCall::turnAwayIfWaiting);
    }

    /** Goes through the phases that are over, and returns whether the server has closed. */
    private boolean step(boolean hurried) {
        lock.lock();
        try {
            while (phase != Phase.CLOSED && (hurried || deadline - scheduler.now() <= 0 || done.getAsBoolean())) {
                advance();
            }
            return phase == Phase.CLOSED;
        } finally {
            lock.unlock();
        }
    }

    private void advance() {
        if (phase == Phase.FINISHING_CALLS) {
            phase = Phase.SENDING_REPLIES;
            done = carrier.flush();
        } else if (phase == Phase.SENDING_REPLIES) {
            phase = Phase.SAYING_GOODBYE;
            turnAway();
            deadline = scheduler.now() + GOODBYE_NANOS;
            done = carrier.sayGoodbye();
        } else {
            phase = Phase.CLOSED;
            // Handlers hear only now, or their failures would be sent as replies.
            carrier.close();
            handlers.calls().forEach(ServerCall::tellHandler); // An interrupt may end it.
            handlers.close();
            handlers.calls().forEach(ServerCall::cancel);
            scheduler.close();
        }
    }
}
