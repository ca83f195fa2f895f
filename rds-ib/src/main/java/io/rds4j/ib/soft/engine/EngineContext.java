package io.rds4j.ib.soft.engine;

import io.rds4j.ib.soft.net.PacketPort;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.support.OpenObjects;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The part of a context that runs the engine: its open objects, its pending callbacks and its blocking wait. */
public abstract class EngineContext implements DeviceContext {
    private static final int EVENTS_PER_PASS = 64;
    private static final long NANOS_PER_MILLI = TimeUnit.MILLISECONDS.toNanos(1);

    /** The longest sleep, which keeps sums of times from overflowing. */
    private static final long LONGEST_SLEEP_NANOS = TimeUnit.DAYS.toNanos(365);

    public final DeviceEngine engine;
    public final OpenObjects objects = new OpenObjects();

    private final PacketPort.Waiter waiter;

    /** Bounded by the objects: each has only a few events outstanding. */
    private final ArrayDeque<Runnable> events = new ArrayDeque<>();

    private final ArrayDeque<Runnable> completionEvents = new ArrayDeque<>();
    private boolean sleeping;
    private long sleepsUntilNanos;

    public EngineContext(DeviceEngine engine, PacketPort.Waiter waiter) {
        this.engine = engine;
        this.waiter = waiter;
    }

    @Override
    public long nanoTime() {
        return engine.network.nanoTime();
    }

    public void checkObjectLimit() throws IOException {
        if (objects.size() >= DeviceEngine.MAX_OBJECTS) {
            throw new IOException("the soft adapter's limit of " + DeviceEngine.MAX_OBJECTS + " objects is reached");
        }
    }

    /** Has {@link #dispatch} run a callback. */
    public void raise(Runnable event) {
        events.add(event);
        wakeBy(engine.clock.now());
    }

    /** Has either kind of dispatch run a completion queue's callback. */
    public void raiseCompletion(Runnable event) {
        completionEvents.add(event);
        wakeBy(engine.clock.now());
    }

    /** Ends a sleep that would last past a deadline. */
    void wakeBy(long deadlineNanos) {
        if (sleeping && sleepsUntilNanos - deadlineNanos > 0) {
            sleeping = false;
            waiter.wake();
        }
    }

    @Override
    public boolean dispatch() {
        boolean worked = dispatchCompletions(() -> {});
        return run(events) || worked;
    }

    @Override
    public boolean dispatchCompletions(Runnable onOtherEvents) {
        boolean worked;
        boolean others;
        boolean completions;
        synchronized (engine) {
            worked = engine.run();
            others = !events.isEmpty();
            completions = !completionEvents.isEmpty();
        }
        if (others) {
            onOtherEvents.run();
        }
        return (completions && run(completionEvents)) || worked;
    }

    private boolean run(ArrayDeque<Runnable> pending) {
        int count = 0;
        for (Runnable event; count < EVENTS_PER_PASS && (event = next(pending)) != null; count++) {
            event.run();
        }
        return count > 0;
    }

    private @Nullable Runnable next(ArrayDeque<Runnable> pending) {
        synchronized (engine) {
            return pending.poll();
        }
    }

    @Override
    public void await(int timeoutMillis) {
        long millis;
        synchronized (engine) {
            long nanos = Math.min(
                    timeoutMillis == FOREVER ? LONGEST_SLEEP_NANOS : timeoutMillis * NANOS_PER_MILLI,
                    engine.nanosToWork());
            if (nanos <= 0 || !events.isEmpty() || !completionEvents.isEmpty()) {
                return;
            }
            sleeping = true;
            millis = (nanos + NANOS_PER_MILLI - 1) / NANOS_PER_MILLI;
            sleepsUntilNanos = engine.clock.now() + millis * NANOS_PER_MILLI;
            engine.sleepers.add(this);
        }
        try {
            waiter.await(millis);
        } finally {
            synchronized (engine) {
                sleeping = false;
                engine.sleepers.remove(this);
            }
        }
    }

    @Override
    public void wakeup() {
        waiter.wake();
    }

    @Override
    public int openObjects() {
        return objects.size();
    }

    @Override
    public void close() {
        objects.closeAll();
        waiter.close();
    }
}
