package io.rds4j.core.transport;

import java.net.InetAddress;

/** Takes the links that peers dial. Under the protocol lock. */
public interface Acceptor {
    /** Says whether an address may connect. A transport asks before it spends anything on the link. */
    default boolean admits(InetAddress remote) {
        return true;
    }

    /** Returns the link's handler, which then hears {@code onConnected} or {@code onClosed}. */
    LinkHandler accept(Link link);
}
