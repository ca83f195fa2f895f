package io.rds4j.rpc;

import io.rds4j.RdsAddress;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Sees each call of a client or a server, to trace, measure or refuse it. Interceptors hear of a call's start in the order in which
 * they were added, and of its end in the opposite order. Any number of threads may call one at once.
 */
@FunctionalInterface
public interface Interceptor {
    /**
     * Called as a call begins: in a client on the caller's thread, before anything is sent, and in a server on the handler's thread,
     * just before the handler. If it throws anything but a {@link RefusedException}, the call fails as {@link
     * RpcException.Reason#BAD_CALL} in a client, and as if its handler had thrown in a server.
     *
     * @return what is to hear of the call's end
     * @throws RefusedException to fail the call before it runs
     */
    Listener onCall(Call call);

    /**
     * Called in a server for a call that ends before {@link #onCall}, as when the server is busy or closing, or the deadline has passed.
     * It must not block.
     *
     * @param procedure null if the server does not have it, or has not read that far
     */
    default void onRejected(@Nullable Procedure<?, ?> procedure, RpcException.Reason reason) {}

    /** A call that is beginning. Use it only during {@link #onCall} and in that call's listener. */
    interface Call {
        /** Returns what is called. */
        Procedure<?, ?> procedure();

        /** Returns the other end: in a client the server, and in a server the client. */
        RdsAddress peer();

        /** Returns the arguments, which it must not change. */
        @Nullable
        Object arguments();

        /** Returns what the handler is told in a server, and nothing in a client. */
        Optional<Caller> caller();

        /** Returns the headers so far, which cannot be changed through the map. */
        Map<String, String> headers();

        /**
         * Sets a header in a client. It is not sent over a carrier that has no headers.
         *
         * @throws IllegalArgumentException beyond the limits of {@link CallOptions#withHeader}
         * @throws IllegalStateException in a server, or after {@link #onCall}
         */
        void putHeader(String name, String value);
    }

    /** Hears of one call. Its methods must not block. What they throw is logged, and does not change the call. */
    @FunctionalInterface
    interface Listener {
        /** Does nothing. */
        Listener NONE = (result, failure) -> {};

        /**
         * Called in a server, on the thread that ran {@link #onCall}, when the handler has returned or thrown, or a later interceptor has.
         * This is where to undo what was set on that thread.
         */
        default void onHandlerReturned() {}

        /**
         * Called once, on any thread: in a client before the caller learns of the end, and in a server before the reply is sent.
         *
         * @param failure null if the call succeeded. What a handler threw is its cause.
         */
        void onEnded(@Nullable Object result, @Nullable RpcException failure);
    }
}
