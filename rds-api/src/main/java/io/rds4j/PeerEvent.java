package io.rds4j;

/**
 * A change in a peer, as one of the node's addresses sees it.
 *
 * @param kind what happened
 * @param peer the peer, just after it
 */
public record PeerEvent(Kind kind, PeerStatus peer) {
    /** What can happen to a peer. */
    public enum Kind {
        /** It is reachable, for the first time or after {@link #DOWN}. */
        UP,
        /** It closed, fell silent, or lost its link and had no new one within a second. Its datagrams stay queued. */
        DOWN,
        /** It has lost its memory of this node. What was transmitted to it and not acknowledged is unknown. */
        RESTARTED
    }
}
