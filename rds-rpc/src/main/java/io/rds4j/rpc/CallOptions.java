package io.rds4j.rpc;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.rpc.spi.CallSettings;
import io.rds4j.rpc.spi.Headers;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Settings of one call that override its client's. Immutable: each method returns a copy. */
public final class CallOptions {
    /** The client's settings, no headers, and results in new buffers. */
    public static final CallOptions DEFAULT = new CallOptions(null, null, List.of(), Map.of(), null);

    private final @Nullable Duration timeout;
    private final @Nullable Credential credential;
    private final List<ByteBuffer> resultBuffers;
    private final Map<String, String> headers;
    private final @Nullable Boolean failFast;

    private CallOptions(
            @Nullable Duration timeout,
            @Nullable Credential credential,
            List<ByteBuffer> resultBuffers,
            Map<String, String> headers,
            @Nullable Boolean failFast) {
        this.timeout = timeout;
        this.credential = credential;
        this.resultBuffers = resultBuffers;
        this.headers = headers;
        this.failFast = failFast;
    }

    /** Sets how long the whole call may take, with queueing and connecting. A call whose timeout is not positive is not sent. */
    public CallOptions withTimeout(Duration callTimeout) {
        return new CallOptions(Objects.requireNonNull(callTimeout), credential, resultBuffers, headers, failFast);
    }

    /** Sets the identity that the call claims. */
    public CallOptions withCredential(Credential callCredential) {
        return new CallOptions(timeout, Objects.requireNonNull(callCredential), resultBuffers, headers, failFast);
    }

    /**
     * Names one buffer for each of the result's {@linkplain io.rds4j.rpc.xdr.Xdr#bulk bulk} items: the first buffer is for the
     * first item, the second for the second, and so on, up to 64. They are not a scatter list: an item that does not fit its
     * own buffer fails the call, and never runs on into the next. Items beyond the last buffer come in new ones, and buffers
     * beyond the last item are left alone.
     *
     * <p>An item is put in its buffer's remaining bytes, and is returned as a slice of them. The buffers' positions do not change. The
     * bytes belong to the call until it ends; if it fails, any of them may have changed.
     */
    public CallOptions withResultBuffers(ByteBuffer... buffers) {
        return new CallOptions(timeout, credential, List.of(buffers), headers, failFast);
    }

    /**
     * Sets a header, which the handler finds in {@link Caller#headers}. Only {@link Carrier#rds} has headers; on another carrier
     * the call fails as {@link RpcException.Reason#BAD_CALL}.
     *
     * @throws IllegalArgumentException if the name is empty, or there would be more than 32 headers, or more than 8 KiB of names and
     *     values in UTF-8
     */
    public CallOptions withHeader(String name, String value) {
        return new CallOptions(timeout, credential, resultBuffers, Headers.with(headers, name, value), failFast);
    }

    /** Sets for this call what {@link RpcClient.Builder#failFast} sets for all. */
    public CallOptions withFailFast(boolean on) {
        return new CallOptions(timeout, credential, resultBuffers, headers, on);
    }

    CallSettings<Credential> over(CallSettings<Credential> client) {
        return equals(DEFAULT)
                ? client
                : new CallSettings<>(
                        timeout == null ? client.timeoutNanos() : Deadlines.nanos(timeout),
                        credential == null ? client.credential() : credential,
                        resultBuffers,
                        headers,
                        failFast == null ? client.failFast() : failFast);
    }
}
