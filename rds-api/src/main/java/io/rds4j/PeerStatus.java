package io.rds4j;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A snapshot of the connection between one local address and one peer. Its text is safe to log. */
public interface PeerStatus {
    /** Where a connection stands. A peer that is not {@link #UP} is listed until it is forgotten. */
    enum State {
        /** The peer has never been reached. */
        CONNECTING,
        /** There is a working link. */
        UP,
        /** There was a link, and it ended with no goodbye. Unlike a {@link PeerEvent}, this shows at once. */
        DOWN,
        /** The peer has closed in good order. One that only dials and has no name cannot return, and is no longer listed. */
        LEFT
    }

    /** Returns where the connection stands. */
    State state();

    /** Returns the local address. */
    NodeAddress local();

    /** Returns the address that the peer's datagrams come from; before first contact, the one being dialled. */
    NodeAddress address();

    /**
     * Returns every address that the peer holds; before first contact, none. After the peer has been down, an alias is
     * left out until it has been dialled again.
     */
    List<NodeAddress> addresses();

    /** Returns the peer's name; before first contact, the address being dialled. */
    String name();

    /** Returns the transport of the working link, or nothing while there is none. */
    Optional<TransportKind> transport();

    /** Returns whether the peer's latest link used the Linux kernel's protocol. */
    boolean isKernel();

    /** Returns why the latest link ended or the latest attempt failed, if one has. */
    Optional<String> lastFailure();

    /** Returns the bytes that await the peer's acknowledgement, with each datagram's overhead. */
    long pendingBytes();

    /**
     * Returns how long the oldest unacknowledged datagram has waited, or zero if there is none. Sends read no clock, so
     * it counts from the first heartbeat, dial or snapshot after the send. It is never too high.
     */
    Duration oldestPendingAge();

    /** Returns how many of its ports the peer has reported as congested. */
    int congestedPorts();

    /**
     * Returns the round trip that the latest {@linkplain RdsNode#probe probe} measured on the working link; the longest,
     * if there are several. A kernel over RDMA has none.
     */
    Optional<Duration> roundTripTime();
}
