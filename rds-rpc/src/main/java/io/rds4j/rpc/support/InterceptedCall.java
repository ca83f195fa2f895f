package io.rds4j.rpc.support;

import io.rds4j.RdsAddress;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.rpc.Caller;
import io.rds4j.rpc.Interceptor;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.RpcException;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.spi.Headers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One call as its interceptors see it, and their listeners. One thread may use it at a time. */
public final class InterceptedCall implements Interceptor.Call {
    private static final FaultLog FAULTS =
            new FaultLog(LoggerFactory.getLogger(InterceptedCall.class), System::nanoTime);
    private static final String FAILED = "An interceptor failed";

    private final Procedure<?, ?> procedure;
    private final RdsAddress peer;
    private final @Nullable Object arguments;
    private final @Nullable Caller caller;
    private final List<Interceptor.Listener> listeners = new ArrayList<>();
    private Map<String, String> headers;
    private boolean begun;

    /** The caller is null in a client. */
    public InterceptedCall(
            Procedure<?, ?> procedure,
            RdsAddress peer,
            @Nullable Object arguments,
            @Nullable Caller caller,
            Map<String, String> headers) {
        this.procedure = procedure;
        this.peer = peer;
        this.arguments = arguments;
        this.caller = caller;
        this.headers = headers;
    }

    /** Throws what an interceptor throws. The earlier ones must still hear of the end. */
    public void begin(List<Interceptor> interceptors) {
        try {
            for (Interceptor interceptor : interceptors) {
                listeners.add(Objects.requireNonNull(interceptor.onCall(this), "an interceptor returned no listener"));
            }
        } finally {
            begun = true;
        }
    }

    public void onHandlerReturned() {
        for (int i = listeners.size() - 1; i >= 0; i--) {
            try {
                listeners.get(i).onHandlerReturned();
            } catch (RuntimeException | Error failure) {
                FAULTS.error(FAILED, failure);
            }
        }
    }

    /** Only the first call does anything. */
    public void end(@Nullable Object result, @Nullable RpcException ending) {
        while (!listeners.isEmpty()) {
            try {
                listeners.remove(listeners.size() - 1).onEnded(result, ending);
            } catch (RuntimeException | Error failure) {
                FAULTS.error(FAILED, failure);
            }
        }
    }

    public static void reject(List<Interceptor> interceptors, @Nullable Procedure<?, ?> procedure, Reason reason) {
        for (int i = 0; i < interceptors.size(); i++) {
            try {
                interceptors.get(i).onRejected(procedure, reason);
            } catch (RuntimeException | Error failure) {
                FAULTS.error(FAILED, failure);
            }
        }
    }

    @Override
    public Procedure<?, ?> procedure() {
        return procedure;
    }

    @Override
    public RdsAddress peer() {
        return peer;
    }

    @Override
    public @Nullable Object arguments() {
        return arguments;
    }

    @Override
    public Optional<Caller> caller() {
        return Optional.ofNullable(caller);
    }

    @Override
    public Map<String, String> headers() {
        return headers;
    }

    @Override
    public void putHeader(String name, String value) {
        if (caller != null || begun) {
            throw new IllegalStateException("only a client's interceptor can set a header, and only in onCall");
        }
        headers = Headers.with(headers, name, value);
    }
}
