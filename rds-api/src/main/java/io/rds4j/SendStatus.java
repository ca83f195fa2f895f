package io.rds4j;

/** The result of a send that does not wait. Unless it is {@link #QUEUED}, nothing was taken from the buffers. */
public enum SendStatus {
    /** The datagram was copied and will be sent. */
    QUEUED,
    /** Too much is unacknowledged for this destination, socket or node, or the JVM is short of memory. The kernel's EAGAIN. */
    FULL,
    /** The destination socket is not being read. The kernel's ENOBUFS. */
    CONGESTED
}
