package io.rds4j.core.send;

import java.nio.ByteBuffer;

/**
 * One link, as the {@link Transmitter} sees it. The transmitter calls {@link #hasControl}, {@link #putControl},
 * {@link #mayTransmit} and {@link #stamp} under the send queue's lock.
 */
public interface LinkWriter {
    /** Enough for a congestion map, refusals, grants, requests for credit and every small control frame together. */
    int CONTROL_BYTES = 16 << 10;

    /** See {@link io.rds4j.core.transport.Link#write}. */
    void write(ByteBuffer frames);

    RdmaExecutor rdma();

    /** Returns whether RDMA operations may start on a new link before anything has come from the peer on it. */
    boolean startsOperationsAtOnce();

    boolean takesBundles();

    /** Returns whether the peer gives credit for each port. If not, its map says what to hold back. */
    boolean takesCredit();

    boolean hasControl();

    /** Appends the unsequenced frames that are due. It appends at least one if {@link #hasControl}. */
    void putControl(ByteBuffer out);

    /** Returns whether frames from the log may go. */
    boolean mayTransmit();

    /** Fills in the ack and the flags of a run of frames, given the offsets of its first and last. */
    void stamp(ByteBuffer run, int first, int last);

    /** Breaks the link on request. Under the lock of the lane's loop. */
    void reset();

    /** Has the link broken soon, because a write threw. Any thread may call it, and it allocates nothing. */
    void onSendFailed(Throwable failure);
}
