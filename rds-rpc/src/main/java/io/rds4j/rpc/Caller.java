package io.rds4j.rpc;

import io.rds4j.RdsAddress;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.rpc.spi.CallContext;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Who made a call, and whether they still want its result. Any thread may use it, also after the call. */
public final class Caller {
    private final RdsAddress address;
    private final Credential credential;
    private final CallContext context;

    /** Makes a caller with no deadline or headers, who never gives up, for example to test a handler. */
    public Caller(RdsAddress address, Credential credential) {
        this(address, credential, new CallContext() {});
    }

    Caller(RdsAddress address, Credential credential, CallContext context) {
        this.address = Objects.requireNonNull(address);
        this.credential = Objects.requireNonNull(credential);
        this.context = context;
    }

    /** Returns the client's socket. Over RPC-over-RDMA only its host is known, and the port is 0. */
    public RdsAddress address() {
        return address;
    }

    /** Returns the identity that the client claims. Nothing verifies it. */
    public Credential credential() {
        return credential;
    }

    /** Returns the call's {@linkplain CallOptions#withHeader headers}, which may hold any characters. The map cannot be changed. */
    public Map<String, String> headers() {
        return context.headers();
    }

    /**
     * Returns the time until the call's deadline, or zero once that has passed. It is never more than the client has left, and needs no
     * common clock. Only calls over RDS carry a deadline. To pass it on, give it to {@link CallOptions#withTimeout}.
     */
    public Optional<Duration> timeLeft() {
        long nanos = context.nanosLeft();
        return nanos > Deadlines.FOREVER / 2 ? Optional.empty() : Optional.of(Duration.ofNanos(Math.max(0, nanos)));
    }

    /**
     * Returns whether the result is known to be of no more use: the deadline has passed, the client has given up the call or gone, or the
     * server has closed. A handler need not look, and is not interrupted.
     */
    public boolean isCancelled() {
        return context.isCancelled();
    }

    /**
     * Runs an action once if the call is {@linkplain #isCancelled cancelled} before it ends. It runs on an event thread of the server,
     * or here if the call is cancelled already.
     */
    public void onCancel(Runnable action) {
        context.onCancel(Objects.requireNonNull(action));
    }

    @Override
    public String toString() {
        return "Caller[" + address + "]";
    }
}
