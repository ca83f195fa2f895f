package io.rds4j.ib.soft.engine;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.TimerWheel;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/** A device's cached time, and its timers. */
public final class DeviceClock {
    private final TimerWheel<Runnable> wheel = new TimerWheel<>();
    private final LongSupplier source;
    private final LongConsumer wakeBy;
    private long now;

    /**
     * Blocked threads wake by this time, even if its timer has been cancelled. A sender sets and cancels a timer for each
     * message, and would otherwise have to wake them each time.
     */
    private long wakeUpNanos;

    /** The callback must make every blocked thread wake by the given time. */
    DeviceClock(LongSupplier source, LongConsumer wakeBy) {
        this.source = source;
        this.wakeBy = wakeBy;
        tick();
        wakeUpNanos = now;
    }

    /** Reads the time source. Each entry into the engine does so once. */
    public void tick() {
        now = source.getAsLong();
    }

    public long now() {
        return now;
    }

    /** Returns the time until {@link #expire} may have work. */
    long nanosToNext() {
        return Math.min(wheel.nanosToNext(now), nanosToWakeUp());
    }

    private long nanosToWakeUp() {
        return wakeUpNanos - now > 0 ? wakeUpNanos - now : Deadlines.FOREVER;
    }

    /** Runs the timers that are due, and returns whether there were any. */
    boolean expire() {
        boolean ran = false;
        for (Runnable action; (action = wheel.poll(now)) != null; ran = true) {
            action.run();
        }
        return ran;
    }

    /** Sets a timer, replacing its earlier deadline. */
    public void set(TimerWheel.Timer<Runnable> timer, long delayNanos) {
        long delay = Math.max(delayNanos, 1); // With 0, an action that sets its own timer would run forever.
        wheel.set(timer, now, delay);
        if (delay < nanosToWakeUp()) {
            wakeUpNanos = now + delay;
            wakeBy.accept(wakeUpNanos);
        }
    }

    public void cancel(TimerWheel.Timer<Runnable> timer) {
        wheel.cancel(timer);
    }
}
