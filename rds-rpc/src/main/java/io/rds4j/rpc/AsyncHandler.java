package io.rds4j.rpc;

import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** Serves one procedure without holding a thread until its result is known. Several of the server's threads may run it at once. */
@FunctionalInterface
public interface AsyncHandler<A extends @Nullable Object, R extends @Nullable Object> {
    /**
     * Begins one call, which ends when the stage completes. A stage that fails counts as a {@link Handler} that throws, and the
     * arguments and the result are owned as they are there. The result may be read at any time after the stage has completed, so do
     * not change it.
     *
     * <p>The server never cancels the stage. It stops waiting for it once the call is {@linkplain Caller#isCancelled cancelled},
     * unless the arguments are pooled or deferred: those work until the stage completes.
     */
    CompletionStage<R> handle(A arguments, Caller caller) throws Exception;
}
