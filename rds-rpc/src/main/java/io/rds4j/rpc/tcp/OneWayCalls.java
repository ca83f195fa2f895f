package io.rds4j.rpc.tcp;

import io.rds4j.rpc.Program;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tracks whether a client connection's one-way calls have run. Only a reply to a later call shows that. */
final class OneWayCalls {
    /**
     * After this many unanswered calls a ping is sent. They may all hang, so the ping must go while the server still
     * reads.
     */
    private static final int CALLS_BEFORE_PING = RecordStream.CALLS_IN_FLIGHT / 2;

    /** The xids of the first calls since the last one-way call. */
    private final Set<Integer> later = new HashSet<>();

    /** The program of the last one-way call, until that is confirmed. */
    private @Nullable Program unconfirmed;

    private boolean pinged;
    private @Nullable Integer lastPing;

    boolean areConfirmed() {
        return unconfirmed == null;
    }

    void onOneWay(Program program) {
        unconfirmed = program;
        pinged = false;
        later.clear();
    }

    /** Notes an ordinary call, and returns whether a ping should follow it. */
    boolean onCall(int xid) {
        return unconfirmed != null && !pinged && later.add(xid) && later.size() >= CALLS_BEFORE_PING;
    }

    /** Returns the program to ping with this xid, or null if no ping is needed. */
    @Nullable
    Program beginPing(int xid) {
        if (unconfirmed == null || pinged) {
            return null;
        }
        onPing(xid);
        return unconfirmed;
    }

    /** Notes a ping that follows every call. */
    void onPing(int xid) {
        later.add(xid);
        pinged = true;
        lastPing = xid;
    }

    /** Returns whether a reply is to a call that followed every one-way call. */
    boolean isLater(int xid) {
        return unconfirmed != null && later.contains(xid);
    }

    boolean isPing(int xid) {
        return lastPing != null && lastPing == xid;
    }

    void confirm() {
        unconfirmed = null;
    }
}
