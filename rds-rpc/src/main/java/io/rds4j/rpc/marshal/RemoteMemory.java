package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.Transfer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/** How a server's carrier reaches a client's memory. No list is empty. */
public interface RemoteMemory {
    /** Lends a buffer to fetch a pooled argument into, with position 0 and the length as its limit. */
    ByteBuffer allocatePooled(int length) throws IOException;

    /** Takes back every buffer that {@link #allocatePooled} has lent. */
    void freePooled();

    /**
     * Fills the buffers and waits for the last, within the connection's depth and a time limit. If it fails, they may be
     * written to until {@link #awaitSettled} has returned.
     */
    void read(List<Transfer> transfers) throws IOException;

    /** Waits, through interrupts, until the operations of a failed transfer have ended, as they do with their link. */
    default void awaitSettled() {}

    /**
     * Writes the buffers, so that they land before the reply. It is called at most once for a reply. A carrier that does not
     * wait here must wait before it closes the call.
     */
    void write(List<Transfer> transfers) throws IOException;
}
