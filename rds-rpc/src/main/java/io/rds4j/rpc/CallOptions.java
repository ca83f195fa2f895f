package io.rds4j.rpc;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where one call differs from its client's settings. It cannot be changed: each method returns a copy. */
public final class CallOptions {
    /** The client's timeout and credential, and results in new buffers. */
    public static final CallOptions DEFAULT = new CallOptions(null, null, List.of());

    final @Nullable Duration timeout;
    final @Nullable Credential credential;
    final List<ByteBuffer> resultBuffers;

    private CallOptions(@Nullable Duration timeout, @Nullable Credential credential, List<ByteBuffer> resultBuffers) {
        this.timeout = timeout;
        this.credential = credential;
        this.resultBuffers = resultBuffers;
    }

    /** Sets how long the whole call may take, with queueing and connecting. Unless it is positive, nothing is sent. */
    public CallOptions withTimeout(Duration callTimeout) {
        return new CallOptions(Objects.requireNonNull(callTimeout), credential, resultBuffers);
    }

    /** Sets who the caller says it is. */
    public CallOptions withCredential(Credential callCredential) {
        return new CallOptions(timeout, Objects.requireNonNull(callCredential), resultBuffers);
    }

    /**
     * Names one buffer for each of the result's {@linkplain io.rds4j.rpc.xdr.Xdr#bulk bulk} items: the first buffer is for the
     * first item, the second for the second, and so on, up to 64. They are not a scatter list: an item that does not fit its
     * own buffer fails the call, and never runs on into the next. Items beyond the last buffer come in new ones, and buffers
     * beyond the last item are left alone.
     *
     * <p>An item is put in its buffer's remaining bytes, with no copy if that is direct and the carrier has RDMA, and is returned
     * as a slice of them. Positions stay. The bytes belong to the call until it ends; if it fails, any of them may have changed.
     */
    public CallOptions withResultBuffers(ByteBuffer... buffers) {
        return new CallOptions(timeout, credential, List.of(buffers));
    }
}
