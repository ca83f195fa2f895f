package io.rds4j.rpc.server;

/** The memory that one reply may take. */
public interface ReplyRoom {
    /** Returns whether the reply may grow to so many bytes now. */
    boolean tryGrow(long bytes);

    /** Waits until it may. An interrupt ends the wait, and stays set. */
    void grow(long bytes);
}
