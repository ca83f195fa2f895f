package io.rds4j.rpc.server;

import io.rds4j.rpc.AsyncHandler;
import io.rds4j.rpc.Caller;
import io.rds4j.rpc.Handler;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.xdr.XdrEncoder;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A procedure and its handler. Thread-safe. */
public final class HandlerBinding<A extends @Nullable Object, R extends @Nullable Object> {
    /** About what it costs to wake another thread and be woken by it. */
    private static final long QUICK_NANOS = TimeUnit.MICROSECONDS.toNanos(50);

    private static final long BRIEF_NANOS = 10 * QUICK_NANOS;

    /** How long a procedure's latest calls took. */
    enum Pace {
        /** Too short to be worth a thread of their own. */
        QUICK,
        /** Worth a thread only if other calls would wait for them. */
        BRIEF,
        SLOW
    }

    /** One slow call may only have lost its core. */
    private static final int SLOW_CALLS = 2;

    final Procedure<A, R> procedure;

    /** Whether the handler's result is a stage. */
    final boolean async;

    /** Its handlers that wait in a call of ours. The monitor of {@link HandlerScheduler} guards it. */
    int blocked;

    private final Handler<A, ? extends @Nullable Object> handler;

    /** Only a hint, so races are harmless. */
    private int slowCalls = SLOW_CALLS;

    private boolean brief;

    private HandlerBinding(Procedure<A, R> procedure, Handler<A, ? extends @Nullable Object> handler, boolean async) {
        this.procedure = procedure;
        this.handler = handler;
        this.async = async;
    }

    public HandlerBinding(Procedure<A, R> procedure, Handler<A, R> handler) {
        this(procedure, handler, false);
    }

    public static <A extends @Nullable Object, R extends @Nullable Object> HandlerBinding<A, R> async(
            Procedure<A, R> procedure, AsyncHandler<A, R> handler) {
        Handler<A, Object> starter = (arguments, caller) ->
                Objects.requireNonNull(handler.handle(arguments, caller), "the handler returned no stage");
        return new HandlerBinding<>(procedure, starter, true);
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // The procedure's own codec decoded them.
    @Nullable
    Object handle(@Nullable Object arguments, Caller caller) throws Exception {
        return handler.handle((A) arguments, caller);
    }

    @SuppressWarnings({"unchecked", "NullAway"}) // The builder takes only a handler with this type of result.
    void encode(XdrEncoder out, @Nullable Object result) {
        procedure.result().encode(out, (R) result);
    }

    Pace pace() {
        return slowCalls < SLOW_CALLS ? Pace.QUICK : brief ? Pace.BRIEF : Pace.SLOW;
    }

    void took(long nanos) {
        if (brief != nanos < BRIEF_NANOS) {
            brief = !brief;
        }
        int now = nanos < QUICK_NANOS ? 0 : Math.min(SLOW_CALLS, slowCalls + 1);
        if (slowCalls != now) { // Writes only on a change, since many cores read this cache line.
            slowCalls = now;
        }
    }
}
