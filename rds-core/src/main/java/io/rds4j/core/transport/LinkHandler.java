package io.rds4j.core.transport;

import io.rds4j.core.wire.ProtocolViolation;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Handles one link's events, under the lock of its loop. Any method may write to the link or close it. */
public interface LinkHandler {
    /** Returns the secret that the party being dialled must prove, if there is one. */
    default @Nullable ClusterSecret secret() {
        return null;
    }

    /** The link can be written. It comes before any frame. */
    void onConnected();

    /**
     * A whole frame came, and its header has passed {@code Header.check}. The bytes are valid only during the call.
     *
     * @param at where the header is; the payload follows it, and the buffer's limit is not before its end
     * @throws ProtocolViolation to end the link; the transport passes it to {@link #onClosed}
     */
    void onFrame(ByteBuffer buffer, int at) throws ProtocolViolation;

    /**
     * Offers the start of a long frame, so that its rest need not be copied. It may be offered again with more.
     *
     * @param present how many of its bytes have come, the header's included
     * @return a buffer with room for exactly the rest, after which {@link #onFrame} is not called for it; or null
     */
    default @Nullable ByteBuffer divert(ByteBuffer buffer, int at, int present) throws ProtocolViolation {
        return null;
    }

    /** Returns whether the handshake has finished. */
    default boolean isEstablished() {
        return true;
    }

    /** A run of frames has ended. It follows {@link #onFrame} before any other call to any handler, unless closed. */
    void onFramesEnd();

    /** There is room again after a partial write. */
    void onWritable();

    /**
     * The link broke or could not be made. The message is one line for a user. An orderly end by the peer is an {@link
     * java.io.EOFException}, and a malformed frame a {@link ProtocolViolation}.
     */
    void onClosed(IOException cause);
}
