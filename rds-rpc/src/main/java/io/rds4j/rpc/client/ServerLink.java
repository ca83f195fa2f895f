package io.rds4j.rpc.client;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A carrier's path to one server. It reports to its {@link CallQueue}. */
public interface ServerLink {
    /** Returns how many calls may be in flight. It is 0 until the link is connected. */
    int window();

    /** Returns whether a call that was given up keeps its slot in the window until its reply comes. */
    boolean countsAbandoned();

    /** Returns whether the calls that were given up, by their number or inline bytes, may keep the server from taking more. */
    default boolean isBlockedBy(int abandonedCalls, long abandonedBytes) {
        return abandonedCalls >= window();
    }

    /**
     * Returns whether later calls may go over a new link, while this one stays open for the calls that it has in flight. If not,
     * the link calls {@link CallQueue#sendWaiting} when that may have changed.
     */
    default boolean tryRetire(boolean hasCalls) {
        return !hasCalls;
    }

    /** Returns whether the server runs a one-way call before those that follow it. If not, they wait for its reply. */
    default boolean keepsOrder() {
        return false;
    }

    /** Returns whether one-way calls that have ended may not have run yet. */
    default boolean hasUnconfirmedCalls() {
        return false;
    }

    /** Returns whether a server that uses a revoked handle would break a connection that other calls need. */
    default boolean isBrokenByStaleHandles() {
        return false;
    }

    /** As {@link LocalMemory#fetchesReplies}. */
    default boolean fetchesReplies() {
        return false;
    }

    /**
     * Sends a call, or returns false if there is no capacity for it now. Unless the call lacks memory, the link then calls
     * {@link CallQueue#sendWaiting} when there may be, or reports that it has closed.
     *
     * @throws IOException if this call cannot be sent at all
     */
    boolean send(ClientCall<?> call) throws IOException;

    /** Gives up a call that it has sent, and returns true if the server will never get it. */
    default boolean giveUp(ClientCall<?> call) {
        return false;
    }

    /** Returns whether the server has not answered for so long that its calls should not keep what others need. */
    default boolean isStalled() {
        return false;
    }

    /** Frees the staging memory that it can, since calls to another server wait for some. Only a stalled link is asked. */
    default void shedMemory() {}

    /** Returns why its calls wait, if it knows. */
    default @Nullable String trouble() {
        return window() == 0 ? "not connected yet" : null;
    }

    /** Closes the link. The queue ignores what the link reports after this. */
    void close();
}
