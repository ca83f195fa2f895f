package io.rds4j.rpc.tcp;

/** Detects, by periodic checks, that a connection's peer has stalled in the middle of a message. */
final class StallDetector {
    static final int CHECKS_PER_STALL = 20;

    /** A peer must move this many bytes within {@link #CHECKS_PER_STALL} checks. */
    private static final int PROGRESS_BYTES = 64 << 10;

    /** After a record has waited for memory, this many checks with no bytes count as a stall. */
    private static final int SILENT_CHECKS = 2;

    private long bytesAtCheck;
    private long bytesAtProgress;
    private int checksWithoutProgress;

    private int checksWhileQueued;
    private int checksSinceGrant;
    private int silentChecks;

    /** Returns whether the peer has stalled. {@code movedBytes} counts all that was ever read and written. */
    boolean check(long movedBytes, boolean waitsForPeer, boolean waitsForMemory) {
        boolean silent = movedBytes == bytesAtCheck;
        bytesAtCheck = movedBytes;
        if (!waitsForPeer || movedBytes - bytesAtProgress >= PROGRESS_BYTES) {
            bytesAtProgress = movedBytes;
            checksWithoutProgress = 0;
        } else {
            checksWithoutProgress++;
        }
        boolean stopped = hasStoppedAfterWait(silent, waitsForMemory);
        return waitsForPeer && (stopped || checksWithoutProgress >= CHECKS_PER_STALL);
    }

    /**
     * Bytes that arrived during a wait for memory do not show that the peer is alive. If none follow, the wait counts as
     * stalled time.
     */
    private boolean hasStoppedAfterWait(boolean silent, boolean waitsForMemory) {
        if (waitsForMemory) {
            checksWhileQueued++;
            checksSinceGrant = 0;
            silentChecks = 0;
        } else if (checksWhileQueued > 0) {
            checksSinceGrant++;
            silentChecks = silent ? silentChecks + 1 : 0;
            if (!silent && checksSinceGrant > SILENT_CHECKS) {
                checksWhileQueued = 0;
            }
        }
        return checksWhileQueued > 0
                && silentChecks >= SILENT_CHECKS
                && checksWhileQueued + checksSinceGrant >= CHECKS_PER_STALL;
    }

    void onRecordEnded() {
        checksWhileQueued = 0;
    }
}
