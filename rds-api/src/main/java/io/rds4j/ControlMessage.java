package io.rds4j;

import java.time.Instant;

/**
 * Typed data that goes with {@link RdsSocket#sendmsg} or comes with {@link RdsSocket#recvmsg}. Later releases may add
 * kinds, so a {@code switch} over them needs a default.
 */
public sealed interface ControlMessage {
    /** The kinds that a sender attaches to an {@link OutgoingMessage}. */
    sealed interface Outgoing extends ControlMessage {}

    /** The kinds that an {@link IncomingMessage} brings. */
    sealed interface Incoming extends ControlMessage {}

    /**
     * Asks for one {@link Receipt} for this datagram.
     *
     * @param token any value; the receipt repeats it
     */
    record ReceiptRequest(long token) implements Outgoing {}

    /**
     * A notification of what became of a datagram.
     *
     * @param token from the datagram's {@link ReceiptRequest}
     * @param outcome what became of it
     */
    record Receipt(long token, Delivery outcome) implements Incoming {}

    /**
     * A notification from the {@linkplain RdsSocket#setCongestionMonitor congestion monitor}.
     *
     * @param destination it refused a send as congested, and has since stopped being so
     */
    record CongestionUpdate(RdsAddress destination) implements Incoming {}

    /**
     * Comes with each datagram that arrived while {@linkplain RdsSocket#setTimestamps timestamps} were on.
     *
     * @param queuedAt the wall-clock time at which it was put in the socket's queue
     */
    record Timestamp(Instant queuedAt) implements Incoming {}
}
