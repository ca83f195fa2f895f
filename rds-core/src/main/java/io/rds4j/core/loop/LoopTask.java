package io.rds4j.core.loop;

import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.LinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * An action that runs under a loop's lock, as part of a poll, on whichever thread makes that. It follows its link from loop to
 * loop. Scheduling it allocates nothing.
 */
public abstract class LoopTask extends LinkedQueue.Node<LoopTask> {
    private final AtomicBoolean scheduled = new AtomicBoolean();
    private volatile IoLoop loop;

    protected LoopTask(IoLoop loop) {
        this.loop = loop;
    }

    public final IoLoop loop() {
        return loop;
    }

    /** Has later runs take place on another loop. The caller holds the locks of both. */
    public final void setLoop(IoLoop next) {
        loop = next;
    }

    /** Has it run soon, once. Any thread may call this. */
    public final void schedule() {
        if (!scheduled.get() && !scheduled.getAndSet(true)) {
            loop.add(this);
        }
    }

    /** Runs it on this thread if its loop's lock is free, which saves waking an idle loop, or else schedules it. Needs the control lock. */
    public final void runOrSchedule() {
        BriefLock lock = loop.lock();
        if (!lock.tryLock()) {
            schedule();
            return;
        }
        try {
            run();
        } finally {
            lock.unlock();
        }
    }

    /** Does a bounded amount of work, and returns whether there was any. */
    protected abstract boolean run();

    final boolean runOn(IoLoop current) {
        if (!current.equals(loop)) {
            loop.add(this);
            return true;
        }
        scheduled.set(false);
        return run();
    }
}
