package io.rds4j.rpc.server;

import io.rds4j.rpc.Handler;
import io.rds4j.rpc.Procedure;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A procedure and its handler. Thread-safe. */
public final class HandlerBinding<A extends @Nullable Object, R extends @Nullable Object> {
    /** About what it costs to wake another thread and be woken by it. */
    private static final long QUICK_NANOS = TimeUnit.MICROSECONDS.toNanos(50);

    final Procedure<A, R> procedure;
    final Handler<A, R> handler;

    /** Only a hint, so races are harmless. */
    private boolean quick;

    public HandlerBinding(Procedure<A, R> procedure, Handler<A, R> handler) {
        this.procedure = procedure;
        this.handler = handler;
    }

    /** Returns whether its last call was too short to be worth a thread of its own. */
    boolean isQuick() {
        return quick;
    }

    void took(long nanos) {
        boolean now = nanos < QUICK_NANOS;
        if (quick != now) { // Writes only on a change, since many cores read this cache line.
            quick = now;
        }
    }
}
