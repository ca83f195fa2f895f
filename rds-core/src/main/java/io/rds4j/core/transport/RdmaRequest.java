package io.rds4j.core.transport;

/** One operation on a peer's memory. */
public sealed interface RdmaRequest {
    /** Returns the region's key. */
    int key();

    /** Returns the cookie's offset plus the application's. */
    long address();

    /**
     * A read or a write.
     *
     * @param local the caller's bytes. Carrying out the operation advances their position.
     */
    record Transfer(boolean isRead, int key, long address, Scatter local) implements RdmaRequest {}

    /** An atomic on an aligned word. */
    record Update(int key, long address, Atomic change) implements RdmaRequest {}
}
