package io.rds4j.rpc;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Settings of one call that override its client's. Immutable: each method returns a copy. */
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

    /** Sets how long the whole call may take, with queueing and connecting. A call whose timeout is not positive is not sent. */
    public CallOptions withTimeout(Duration callTimeout) {
        return new CallOptions(Objects.requireNonNull(callTimeout), credential, resultBuffers);
    }

    /** Sets the identity that the call claims. */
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
     * as a slice of them. The buffers' positions do not change. The bytes belong to the call until it ends; if it fails, any of them may have changed.
     */
    public CallOptions withResultBuffers(ByteBuffer... buffers) {
        return new CallOptions(timeout, credential, List.of(buffers));
    }
}
