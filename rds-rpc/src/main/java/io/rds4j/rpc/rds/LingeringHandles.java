package io.rds4j.rpc.rds;

import io.rds4j.RdsAddress;
import io.rds4j.core.concurrent.IntMap;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.client.CallTable;
import io.rds4j.rpc.client.ClientCall;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The handles of calls that were given up, on links that a stale handle would break. They lead only to staging memory, and stay valid
 * until the server says that it has done with them. The client's lock guards it.
 */
final class LingeringHandles {
    private static final long WAIT_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** A server with no sessions never says so. It starts no more transfers once it has read the notice. */
    private static final long PLAIN_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);

    private record Entry(int xid, RdsLink link, RdsAddress server, Runnable revoker, long deadline) {}

    private final CallTable calls;
    private final IntMap<Entry> byXid = new IntMap<>();
    private final Work expiry;

    LingeringHandles(CallTable calls) {
        this.calls = calls;
        expiry = calls.newWork(() -> {
            long now = calls.now();
            revoke(entry -> entry.deadline - now <= 0);
        });
    }

    /** Takes a call's handles, if it has any that may stay. Returns whether it did. */
    boolean tryKeep(ClientCall<?> call, RdsLink link, RdsAddress server) {
        Runnable revoker = byXid.get(call.xid()) == null ? call.detachHandles() : null;
        if (revoker == null) {
            return false;
        }
        try {
            long nanos = SentCall.of(call).token == 0 ? PLAIN_WAIT_NANOS : WAIT_NANOS;
            byXid.put(call.xid(), new Entry(call.xid(), link, server, revoker, calls.now() + nanos));
        } catch (OutOfMemoryError full) {
            revoker.run();
            throw full;
        }
        expiry.queueAfter(PLAIN_WAIT_NANOS / 4);
        return true;
    }

    boolean isEmpty() {
        return byXid.size() == 0;
    }

    void onReleased(int xid, RdsAddress from) {
        Entry entry = byXid.get(xid);
        if (entry != null && entry.server.equals(from)) {
            revoke(entry);
        }
    }

    void revokeAll(@Nullable RdsLink ofLink) {
        revoke(entry -> ofLink == null || entry.link.equals(ofLink));
    }

    private void revoke(Predicate<Entry> which) {
        byXid.values().stream().filter(which).forEach(this::revoke);
        if (!isEmpty()) {
            expiry.queueAfter(PLAIN_WAIT_NANOS / 4);
        }
    }

    private void revoke(Entry entry) {
        byXid.remove(entry.xid);
        entry.revoker.run();
        entry.link.queue.onMemoryFreed();
    }
}
