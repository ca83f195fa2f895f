package io.rds4j.rpc.xdr;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Bulk bytes that may still be in the caller's memory. A handler fetches them into buffers of its choice, in pieces, or not
 * at all. It must do so before its call ends. One thread may use it at a time.
 *
 * <p>Only this library implements it.
 */
public interface DeferredBytes {
    /** Refers to a buffer's remaining bytes, to send them. The buffer's position stays. */
    static DeferredBytes of(ByteBuffer bytes) {
        return FunctionCodec.STREAMS.deferred(bytes);
    }

    /** Returns how many bytes have not been read. */
    int remaining();

    /**
     * Moves as many of the next bytes as fit into a buffer, and advances its position.
     *
     * @return how many that was
     * @throws IOException if the transfer fails or the call has ended; both positions then stay. The buffer's remaining bytes
     *     may have changed, but nothing writes to them afterwards.
     */
    int read(ByteBuffer into) throws IOException;
}
