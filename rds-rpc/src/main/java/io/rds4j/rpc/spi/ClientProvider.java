package io.rds4j.rpc.spi;

import io.rds4j.RdsAddress;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Opens clients. The type parameters are {@code Procedure}, {@code Credential}, {@code Interceptor} and {@code RpcException}. */
public interface ClientProvider<P, C, I, X extends Exception> {
    Client<P, C, X> open(CarrierSpec carrier, int maxMessageBytes, int maxCalls, List<I> interceptors)
            throws IOException;

    /** The implementation of an {@code RpcClient}, which checks the types of arguments and results. */
    interface Client<P, C, X extends Exception> {
        @Nullable
        Object call(RdsAddress server, P procedure, @Nullable Object arguments, CallSettings<C> settings) throws X;

        CompletableFuture<?> callAsync(
                RdsAddress server, P procedure, @Nullable Object arguments, CallSettings<C> settings);

        /** Returns what a call throws when the heap is too full to make an exception. */
        X heapWasFull();

        void close();
    }
}
