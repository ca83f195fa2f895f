package io.rds4j.core.identity;

import io.rds4j.NodeAddress;
import java.net.InetAddress;
import java.util.List;
import java.util.function.Consumer;

/** Looks host names up without blocking the caller. */
public interface Resolver {
    /** Calls back once, on any thread: with the addresses, or with none if the look-up failed. */
    void resolve(NodeAddress address, Consumer<List<InetAddress>> callback);

    /** Abandons unfinished look-ups. */
    default void close() {}
}
