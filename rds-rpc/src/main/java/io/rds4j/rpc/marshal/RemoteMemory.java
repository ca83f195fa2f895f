package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.Segment;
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

    /** Fills the buffers and waits for the last. However it ends, nothing writes to them afterwards. */
    void read(List<Transfer> transfers) throws IOException;

    /** Returns whether a decoder that needs a chunk should stop, rather than wait. It is run again when the chunk has come. */
    default boolean suspends() {
        return false;
    }

    /** Notes the READs that must end before the next decoding, and returns the exception that stops this one. */
    default RuntimeException suspend(List<Transfer> transfers) {
        throw new UnsupportedOperationException();
    }

    /** Has the buffers written, so that they land before the reply. It does not read them after it returns, and is called once for a reply. */
    void write(List<Transfer> transfers) throws IOException;

    /** Returns whether the client fetches the parts of a reply that have no other place. */
    default boolean offersReplies() {
        return false;
    }

    /** Lets the client read a copy of each buffer. */
    default List<List<Segment>> offer(List<ByteBuffer> parts) throws IOException {
        throw new UnsupportedOperationException();
    }
}
