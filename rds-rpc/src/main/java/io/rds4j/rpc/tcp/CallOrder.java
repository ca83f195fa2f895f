package io.rds4j.rpc.tcp;

import io.rds4j.rpc.support.HandlerThread;

/**
 * Decides when the next call of a server's connection may start.
 *
 * <p>Nothing in a call says that it is batched, and so must run in order. But a libtirpc client can be recognised by its
 * xids. It waits for each reply that it wants, so any calls that it has in flight together are a batch. Other clients,
 * such as ours and Linux's, share a connection among callers that must not wait for each other. Only their one-way calls
 * delay later calls.
 */
final class CallOrder {
    /** Our client's connection for the calls of handlers begins with a ping whose xid is this plus their depth. */
    static final int DEPTH_XID = 0x5244_5300;

    private boolean first = true;
    private int lastXid;
    private boolean fromLibtirpc;
    private int running;
    private boolean oneWayRunning;

    boolean isFirst() {
        return first;
    }

    /** Returns the depth that the next call announces, or 0. */
    int depthIn(int xid) {
        int depth = xid - DEPTH_XID;
        return first && depth > 0 && depth <= HandlerThread.MAX_DEPTH ? depth : 0;
    }

    /** Notes the next call, and returns whether it comes from libtirpc. */
    boolean onCall(int xid) {
        // libtirpc's xids count down in its host's byte order. Only little-endian is recognised, because two of our own
        // threads can also cause a big-endian step of -1.
        fromLibtirpc = !first && Integer.reverseBytes(xid) == Integer.reverseBytes(lastXid) - 1;
        first = false;
        lastXid = xid;
        return fromLibtirpc;
    }

    /** Returns whether the call that was noted last may start now, and if so counts it as running. */
    boolean tryStart(boolean oneWay) {
        if (oneWayRunning || (fromLibtirpc && running > 0)) {
            return false;
        }
        running++;
        oneWayRunning = oneWay;
        return true;
    }

    void onEnded(boolean oneWay) {
        running--;
        oneWayRunning &= !oneWay;
    }
}
