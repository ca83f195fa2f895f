package io.rds4j.rpc;

import org.jspecify.annotations.Nullable;

/** Serves one procedure, on any carrier. Several of the server's threads may run it at once, and it may block. */
@FunctionalInterface
public interface Handler<A extends @Nullable Object, R extends @Nullable Object> {
    /**
     * Runs one call. Bulk arguments are valid until the reply has been sent, so they may be returned but not kept. The result's
     * buffers are sent before this thread runs another handler, and must stay unchanged until then.
     *
     * @throws Exception which the server logs. The caller learns only {@link RpcException.Reason#SYSTEM_ERROR}, so put the
     *     failures that it should tell apart in the result.
     */
    R handle(A arguments, Caller caller) throws Exception;
}
