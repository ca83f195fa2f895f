package io.rds4j.rpc;

import org.jspecify.annotations.Nullable;

/** Serves one procedure, on any carrier. Several of the server's threads may run it at once, and it may block. */
@FunctionalInterface
public interface Handler<A extends @Nullable Object, R extends @Nullable Object> {
    /**
     * Runs one call. The arguments are the handler's to keep and to change, at any size. The exceptions are {@link
     * io.rds4j.rpc.xdr.PooledBytes} and {@link io.rds4j.rpc.xdr.DeferredBytes}, which throw if they are used too late.
     *
     * <p>The result stays the handler's too. The server only reads it and moves no buffer's position, so one stored buffer may
     * answer many calls at once. It is read after the handler returns and before this thread runs another, so replace a shared
     * value rather than change it in place.
     *
     * <p>While it waits in a call of rds4j's, such as an {@link RpcClient}'s, it does not count against {@link
     * RpcServer.Builder#maxHandlers}.
     *
     * @throws RefusedException to tell the caller why it has done nothing
     * @throws Exception which the server logs. The caller learns only {@link RpcException.Reason#SYSTEM_ERROR}.
     */
    R handle(A arguments, Caller caller) throws Exception;
}
