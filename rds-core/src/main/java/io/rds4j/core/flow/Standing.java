package io.rds4j.core.flow;

/** How likely a datagram is to leave send memory soon. It decides how much of a limit the datagram may draw on. */
public enum Standing {
    /** The peer has no link or has stopped acknowledging, or the port is congested or about to be. */
    STALLED,
    /** The peer has a link, but has not lately acknowledged as much as it would now hold. It may have died unnoticed. */
    UNPROVEN,
    MOVING
}
