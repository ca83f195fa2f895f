package io.rds4j.core.transport;

import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** Takes the links that peers dial. Under the control lock. */
public interface Acceptor {
    /** Says whether an address may connect. A transport asks before it spends anything on the link. */
    default boolean admits(InetAddress remote) {
        return true;
    }

    /** Returns the secret that diallers must prove, if there is one. */
    default @Nullable ClusterSecret secret() {
        return null;
    }

    /** Called when the transport itself has refused a dialler because of the cluster secret. */
    default void onRefused(InetAddress remote, SecretFailure failure) {}

    /** Returns the link's handler, which then gets {@code onConnected} or {@code onClosed}. */
    LinkHandler accept(Link link);
}
