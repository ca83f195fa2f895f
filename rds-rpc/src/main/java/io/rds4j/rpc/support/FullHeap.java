package io.rds4j.rpc.support;

/** Shared handling of a full heap. */
public final class FullHeap {
    /** Why a call or a connection ended. */
    public static final String REASON = "the JVM's heap has no room for it";

    private FullHeap() {}
}
