package io.rds4j.rpc.client;

import io.rds4j.core.concurrent.IntMap;
import org.jspecify.annotations.Nullable;

/**
 * The calls of one connection that were given up, and whose replies have not come. Each keeps its slot in the window, and its
 * handles, since the server may still use them.
 */
final class AbandonedCalls {
    /** Above any link's window. It bounds the xids that are kept for a link whose window is unlimited. */
    private static final int MAX_CALLS = 1024;

    private record Entry(int bytes, @Nullable Runnable revoker) {}

    private final IntMap<Entry> byXid = new IntMap<>();
    private long bytes;

    int size() {
        return byXid.size();
    }

    /** Returns their inline bytes. */
    long bytes() {
        return bytes;
    }

    void add(ClientCall<?> call) {
        if (byXid.size() < MAX_CALLS && byXid.get(call.xid()) == null) {
            Runnable revoker = call.detachHandles();
            try {
                byXid.put(call.xid(), new Entry(call.inlineLength(), revoker));
                bytes += call.inlineLength();
            } catch (OutOfMemoryError full) {
                revoke(revoker);
                throw full;
            }
        }
    }

    void remove(int xid) {
        Entry entry = byXid.get(xid);
        if (entry != null) {
            byXid.remove(xid);
            bytes -= entry.bytes;
            revoke(entry.revoker);
        }
    }

    void clear() {
        byXid.forEach(entry -> revoke(entry.revoker));
        bytes = 0;
        byXid.clear();
    }

    private static void revoke(@Nullable Runnable revoker) {
        if (revoker != null) {
            revoker.run();
        }
    }
}
