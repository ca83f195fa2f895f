package io.rds4j;

import java.util.Optional;

/** A snapshot of the connection between one local address and one peer. Its text is safe to log. */
public interface PeerStatus {
    /** Returns the local address. */
    NodeAddress local();

    /** Returns the address that the peer's datagrams come from; before first contact, the one being dialled. */
    NodeAddress address();

    /** Returns the peer's name; before first contact, the address being dialled. */
    String name();

    /** Returns the transport of the working link, or nothing while there is none. */
    Optional<TransportKind> transport();

    /** Returns whether the peer last spoke as a Linux kernel does. */
    boolean isKernel();

    /** Returns why the latest link ended or the latest attempt failed, if one has. */
    Optional<String> lastFailure();
}
