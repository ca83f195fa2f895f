package io.rds4j.rpc;

import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.rpc.spi.CallSettings;
import io.rds4j.rpc.spi.ClientProvider;
import io.rds4j.rpc.spi.Providers;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Calls procedures on any number of servers, and connects to each as needed. Any number of threads may use it at once. Calls in
 * flight together may run in any order, except after a {@linkplain Program#oneWay one-way} call.
 *
 * <pre>{@code
 * try (RpcClient client = RpcClient.open(Carrier.rds(node))) {
 *     long version = client.call(RdsAddress.parse("10.0.0.2:4000"), PUT, new Put("key", value));
 * }
 * }</pre>
 *
 * <p><b>Buffers.</b> The bytes of bulk arguments and of result buffers belong to a call until it ends. However it ends, no peer
 * can touch them afterwards.
 */
public final class RpcClient implements AutoCloseable {
    private final ClientProvider.Client<Procedure<?, ?>, Credential, RpcException> calls;
    private final CallSettings<Credential> settings;

    private RpcClient(
            ClientProvider.Client<Procedure<?, ?>, Credential, RpcException> calls, CallSettings<Credential> settings) {
        this.calls = calls;
        this.settings = settings;
    }

    /**
     * Opens a client with default settings.
     *
     * @see Builder#open
     */
    public static RpcClient open(Carrier carrier) throws RdsException {
        return builder().open(carrier);
    }

    /** Returns a builder with default settings. */
    public static Builder builder() {
        return new Builder();
    }

    /** Makes a call and waits for its result. The deadline, an interrupt or a close ends the call as well as the wait. */
    public <A extends @Nullable Object, R extends @Nullable Object> R call(
            RdsAddress server, Procedure<A, R> procedure, A arguments) throws RpcException {
        return call(server, procedure, arguments, CallOptions.DEFAULT);
    }

    /** Makes a call with options of its own, and waits for its result. */
    @SuppressWarnings({"unchecked", "NullAway"}) // The procedure's own codec decoded the result.
    public <A extends @Nullable Object, R extends @Nullable Object> R call(
            RdsAddress server, Procedure<A, R> procedure, A arguments, CallOptions options) throws RpcException {
        try {
            return (R) calls.call(server, procedure, arguments, options.over(settings));
        } catch (OutOfMemoryError full) {
            throw calls.heapWasFull();
        }
    }

    /**
     * Starts a call, and never waits for the server. The future fails with an {@link RpcException}. It completes on an
     * event thread of the client. A dependent action that blocks does not hold up other calls: they move to other threads,
     * of which there may be 1,024.
     *
     * <p>Cancelling or completing the returned future itself, as {@code orTimeout} does, ends the call first. A call that has not been
     * transmitted then never runs. Any other may, though a server over RDS is told, and skips a call that has not begun. Cancelling a dependent future does nothing to the call.
     */
    public <A extends @Nullable Object, R extends @Nullable Object> CompletableFuture<R> callAsync(
            RdsAddress server, Procedure<A, R> procedure, A arguments) {
        return callAsync(server, procedure, arguments, CallOptions.DEFAULT);
    }

    /** Starts a call with options of its own. */
    @SuppressWarnings("unchecked") // The procedure's own codec decodes the result.
    public <A extends @Nullable Object, R extends @Nullable Object> CompletableFuture<R> callAsync(
            RdsAddress server, Procedure<A, R> procedure, A arguments, CallOptions options) {
        return (CompletableFuture<R>) calls.callAsync(server, procedure, arguments, options.over(settings));
    }

    /**
     * Fails every call in flight as {@link RpcException.Reason#CLOSED}, and frees the client's port and connections. Over TCP it
     * first waits for servers to read the one-way calls that have ended. After 5 s or an interrupt it logs a warning instead.
     * Over RDS on RDMA it waits up to 1 s for transfers to end. Closing the node of a client over RDS closes the client too.
     */
    @Override
    public void close() {
        calls.close();
    }

    /** Collects a client's settings. Not thread-safe. Setters throw {@link IllegalArgumentException} for bad values. */
    public static final class Builder {
        private Credential credential = Credential.NONE;
        private long timeoutNanos = BuilderChecks.nanos(BuilderChecks.DEFAULT_TIMEOUT);
        private int maxMessageBytes = BuilderChecks.DEFAULT_MESSAGE_BYTES;
        private int maxCalls = 1 << 16;

        private boolean failFast;
        private final List<Interceptor> interceptors = new ArrayList<>();

        private Builder() {}

        /** Sets the identity that calls claim. The default is {@link Credential#NONE}. */
        public Builder credential(Credential identity) {
            credential = Objects.requireNonNull(identity);
            return this;
        }

        /** Sets how long a call may take, with queueing and connecting. Thirty seconds by default. */
        public Builder timeout(Duration timeout) {
            timeoutNanos = BuilderChecks.nanos(timeout);
            return this;
        }

        /** Sets the largest call or reply, with its bulk items, from 1 KiB to 1 GiB. 16 MiB by default. */
        public Builder maxMessageBytes(int bytes) {
            maxMessageBytes = BuilderChecks.messageBytes(bytes);
            return this;
        }

        /** Sets the most calls that have begun and not ended. More fail as {@link RpcException.Reason#BUSY}. 65,536 by default. */
        public Builder maxCalls(int calls) {
            maxCalls = BuilderChecks.positive("calls", calls);
            return this;
        }

        /**
         * Sets whether a call fails as soon as its server's node is known to be down, rather than wait for it. It then fails as {@link
         * RpcException.Reason#UNREACHABLE}, or as {@link RpcException.Reason#LOST} if it may have run. Such a call does not wait for a
         * server that is restarting either. Off by default.
         */
        public Builder failFast(boolean on) {
            failFast = on;
            return this;
        }

        /** Adds an interceptor, which sees every call. */
        public Builder intercept(Interceptor interceptor) {
            interceptors.add(Objects.requireNonNull(interceptor));
            return this;
        }

        /**
         * Opens a client. It sends nothing yet, and its threads are daemons.
         *
         * @throws io.rds4j.NoDeviceException if the carrier needs an RDMA device that cannot be had
         */
        public RpcClient open(Carrier carrier) throws RdsException {
            ClientProvider<Procedure<?, ?>, Credential, Interceptor, RpcException> provider =
                    Providers.load(ClientProvider.class);
            try {
                return new RpcClient(
                        provider.open(carrier.spec, maxMessageBytes, maxCalls, List.copyOf(interceptors)),
                        new CallSettings<>(timeoutNanos, credential, List.of(), Map.of(), failFast));
            } catch (IOException failure) {
                throw carrier.explain("cannot open an RPC client", failure);
            }
        }
    }
}
