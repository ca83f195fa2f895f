package io.rds4j.core.socket;

import io.rds4j.RdsAddress;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.send.SendAccount;
import org.jspecify.annotations.Nullable;

/**
 * Says whether a refused send is worth another try. It goes by the oldest refusal that the program has not been told to retry,
 * since the room that one destination gained must not be hidden by a later refusal for another. Thread-safe.
 */
final class WriteReadiness {
    private final BriefLock lock = new BriefLock();
    private final SendAccount account;

    /** The account's room version at that refusal. */
    private volatile int refusedAt = -1;

    private volatile boolean reported = true;

    /** The destination of all refusals since the last report, or null if they had several. */
    private @Nullable RdsAddress refusedTo;

    WriteReadiness(SendAccount account) {
        this.account = account;
    }

    boolean isReady() {
        return account.roomVersion() != refusedAt;
    }

    /** Takes note that the program is about to be told to try again. */
    void onReported() {
        reported = true;
    }

    /** Takes note of a refusal, with the room version that was read before the offer. Null stands for every destination. */
    void onRefused(@Nullable RdsAddress to, int version) {
        lock.lock();
        try {
            if (reported || (to != null && to.equals(refusedTo))) {
                reported = false;
                refusedTo = to;
                refusedAt = version;
            } else {
                refusedTo = null;
                refusedAt = version - refusedAt < 0 ? version : refusedAt;
            }
        } finally {
            lock.unlock();
        }
    }
}
