package io.rds4j.rpc.support;

import org.jspecify.annotations.Nullable;

/** A thread of ours that may run handlers. Through it, a client learns that a call is made by a handler. */
public final class HandlerThread extends Thread {
    /**
     * A call that a handler makes is one level deeper than the handler's own, up to this. Each level has its own windows and shares, so
     * that calls which wait for deeper ones cannot keep those out.
     */
    public static final int MAX_DEPTH = 2;

    /** The call whose handler this thread runs. */
    public interface Served {
        int depth();

        /** Called on the handler's thread, before and after it waits for a peer. */
        void onBlocked(boolean blocked);

        /** Called with 1 when the handler has begun an async call, and on any thread with -1 when that has ended. */
        void countCalls(int change);
    }

    private @Nullable Served served;

    HandlerThread(String name, Runnable body) {
        super(body, name);
        setDaemon(true);
    }

    public static @Nullable Served served() {
        return Thread.currentThread() instanceof HandlerThread thread ? thread.served : null;
    }

    public static void serve(@Nullable Served call) {
        if (Thread.currentThread() instanceof HandlerThread thread) {
            thread.served = call;
        }
    }
}
