package io.rds4j.rpc;

import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.rpc.spi.CarrierSpec;
import io.rds4j.rpc.spi.Providers;
import io.rds4j.rpc.spi.RpcbindLocation;
import io.rds4j.rpc.spi.ServerLimits;
import io.rds4j.rpc.spi.ServerProvider;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Serves procedures on one port. Its threads are daemons, so keep the program alive by other means.
 *
 * <pre>{@code
 * RpcServer server = RpcServer.builder()
 *         .handle(PUT, (put, caller) -> store.put(put.key(), put.value()))
 *         .open(Carrier.rds(node), 4000);
 * }</pre>
 */
public final class RpcServer implements AutoCloseable {
    private static final long USUAL_GRACE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final ServerProvider.Server server;

    private RpcServer(ServerProvider.Server server) {
        this.server = server;
    }

    /** Returns a builder with no handlers and default settings. */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Returns where it listens, with its real ports. For a TCP server on every address the host is the wildcard, at which only
     * clients on this machine reach it.
     */
    public RdsAddress address() {
        return server.address();
    }

    /**
     * Closes as {@link #close(Duration)} does with two seconds, but calls that wait for a handler may still begin in that time.
     */
    @Override
    public void close() {
        server.close(USUAL_GRACE_NANOS, true);
    }

    /**
     * Closes in good order. Calls whose handlers have not begun are turned away as not run, now and as they come, and an {@link RpcClient}
     * sends those again until their deadlines. The others get up to {@code grace} to finish and be answered. Then the server tells its
     * clients that it has gone, which takes up to a second more, frees its port, and cancels and interrupts the handlers that still run.
     *
     * <p>An interrupt ends the waits early, and stays set. A handler that wants its own reply sent must close from another thread. A
     * server that is registered with rpcbind first removes its entries, which takes up to five seconds if rpcbind hangs. A second
     * close waits for the first, and may shorten it.
     *
     * <p>Closing the node of a server over RDS closes the server too, with no grace.
     */
    public void close(Duration grace) {
        server.close(Deadlines.nanos(Objects.requireNonNull(grace)), false);
    }

    @Override
    public String toString() {
        return "RpcServer[" + address() + "]";
    }

    /** Collects a server's handlers and settings. Not thread-safe. Setters throw {@link IllegalArgumentException} for bad values. */
    public static final class Builder {
        private final Map<Procedure<?, ?>, ServerProvider.Served> handlers = new LinkedHashMap<>();
        private final List<Interceptor> interceptors = new ArrayList<>();
        private Predicate<Caller> admission = caller -> true;
        private int maxMessageBytes = BuilderChecks.DEFAULT_MESSAGE_BYTES;
        private int maxHandlers = 64;
        private int maxCalls = 1 << 16;
        private int maxConnections = 1024;
        private long transferNanos = BuilderChecks.nanos(BuilderChecks.DEFAULT_TIMEOUT);
        private @Nullable RpcbindLocation rpcbind;

        private Builder() {}

        /** Adds the one handler of a procedure. A server may have many programs and versions. */
        public <A extends @Nullable Object, R extends @Nullable Object> Builder handle(
                Procedure<A, R> procedure, Handler<A, R> handler) {
            return add(procedure, handler, false);
        }

        /** As {@link #handle}, for a handler that returns its result later. A call that waits for its result holds no thread. */
        public <A extends @Nullable Object, R extends @Nullable Object> Builder handleAsync(
                Procedure<A, R> procedure, AsyncHandler<A, R> handler) {
            return add(procedure, handler, true);
        }

        private Builder add(Procedure<?, ?> procedure, Object handler, boolean async) {
            if (handlers.keySet().stream()
                    .anyMatch(other -> other.number() == procedure.number()
                            && other.program().equals(procedure.program()))) {
                throw new IllegalArgumentException(procedure + " already has a handler");
            }
            handlers.put(procedure, new ServerProvider.Served(Objects.requireNonNull(handler, "handler"), async));
            return this;
        }

        /** Adds an interceptor, which sees every call that {@link #admit} would be asked about. */
        public Builder intercept(Interceptor interceptor) {
            interceptors.add(Objects.requireNonNull(interceptor));
            return this;
        }

        /**
         * Sets who may call. It is asked on a handler's thread, before the arguments are decoded, for every procedure but a
         * {@linkplain Program#ping ping} that has no handler. Others get {@link RpcException.Reason#AUTH_ERROR}.
         */
        public Builder admit(Predicate<Caller> callers) {
            admission = Objects.requireNonNull(callers);
            return this;
        }

        /** Sets the largest call or reply, with its bulk items, from 1 KiB to 1 GiB. 16 MiB by default. */
        public Builder maxMessageBytes(int bytes) {
            maxMessageBytes = BuilderChecks.messageBytes(bytes);
            return this;
        }

        /**
         * Sets the most handlers that run at once, 64 by default. One client may use three quarters of them. A handler that waits in a
         * call of rds4j's does not count, and goes on at once when its wait ends, so more may run for a time.
         */
        public Builder maxHandlers(int count) {
            maxHandlers = BuilderChecks.positive("handlers", count);
            return this;
        }

        /**
         * Sets the most calls that run or wait, 65,536 by default. One client may have three quarters of them, of which
         * 1,024 may wait. A further call fails as {@link RpcException.Reason#BUSY} over RDS, and closes its connection on
         * other carriers.
         */
        public Builder maxCalls(int calls) {
            maxCalls = BuilderChecks.positive("calls", calls);
            return this;
        }

        /**
         * Sets the most connections, 1,024 by default. At the limit a new connection replaces the longest idle one, or is
         * refused if all have calls. RDS has no connections. RPC-over-RDMA is also limited to as many as fit in half of
         * the JVM's direct memory.
         */
        public Builder maxConnections(int connections) {
            maxConnections = BuilderChecks.positive("connections", connections);
            return this;
        }

        /**
         * Sets how long to wait for one RDMA transfer before giving up a client's calls, and how long a call may wait for memory
         * before it is refused as at {@link #maxCalls}. Thirty seconds by default. Over TCP it only shortens the 5 s for
         * which a stalled connection may hold memory that other calls need.
         */
        public Builder transferTimeout(Duration timeout) {
            transferNanos = BuilderChecks.nanos(timeout);
            return this;
        }

        /**
         * Has a TCP server register every program and version that it serves with this machine's rpcbind (RFC 1833), where {@code
         * rpcinfo} and {@code clnt_create} find it. Its entries are removed when it closes or the JVM exits. Those that a dead
         * server has left are replaced.
         */
        public Builder registerWithRpcbind() {
            return registerWith(RpcbindLocation.LOCAL);
        }

        Builder registerWith(RpcbindLocation where) {
            rpcbind = where;
            return this;
        }

        /**
         * Opens a server. The builder may open more, as on other carriers; each has limits of its own.
         *
         * @param port 0 picks a free one
         * @throws io.rds4j.AddressInUseException if the port is taken
         * @throws io.rds4j.NoDeviceException if the carrier needs an RDMA device that cannot be had
         * @throws RdsException if it is to register, and rpcbind is absent, refuses, takes over five seconds, or lists a live
         *     server for one of the programs. Nothing then stays open.
         * @throws IllegalArgumentException if it is to register, and the carrier is not TCP
         */
        public RpcServer open(Carrier carrier, int port) throws RdsException {
            if (port < 0 || port > 0xFFFF) {
                throw new IllegalArgumentException("the port must be from 0 to 65535, not " + port);
            }
            ServerLimits limits =
                    new ServerLimits(maxMessageBytes, maxHandlers, maxCalls, maxConnections, transferNanos);
            if (rpcbind != null && !(carrier.spec instanceof CarrierSpec.Tcp)) {
                throw new IllegalArgumentException(
                        "only a TCP server can register with rpcbind, not one over " + carrier);
            }
            ServerProvider<Procedure<?, ?>, Credential, Caller, Interceptor> provider =
                    Providers.load(ServerProvider.class);
            try {
                return new RpcServer(provider.open(
                        carrier.spec,
                        port,
                        limits,
                        new ServerProvider.Service<>(handlers, admission, List.copyOf(interceptors), Caller::new),
                        rpcbind));
            } catch (IOException failure) {
                throw carrier.explain("cannot serve RPC at port " + port, failure);
            }
        }
    }
}
