package io.rds4j;

import java.util.Optional;

/**
 * A change in a peer, as one of the node's addresses sees it.
 *
 * @param kind what happened
 * @param peer the peer, just after it
 * @param address the address that the peer has lost or gained; empty for the other kinds
 */
public record PeerEvent(Kind kind, PeerStatus peer, Optional<NodeAddress> address) {
    /** What can happen to a peer. */
    public enum Kind {
        /** It is reachable, for the first time or after {@link #DOWN}. */
        UP,
        /**
         * It closed, fell silent, or lost its link and had no new one within a second. Or it has never answered, and has
         * been dialled for about the silence limit. Its datagrams stay queued, unless it has closed and cannot
         * return, because it only dials and has no name.
         */
        DOWN,
        /**
         * It has lost its state about this node. Datagrams that were transmitted to it and not acknowledged end as
         * {@link Delivery#UNKNOWN}.
         */
        RESTARTED,
        /** It no longer holds an address: it has moved, a host name leads elsewhere, or another node has taken it. */
        ADDRESS_LOST,
        /** It now holds an address that a peer has {@linkplain #ADDRESS_LOST lost}, or an alias that was reported {@link #DOWN}. */
        ADDRESS_GAINED
    }
}
