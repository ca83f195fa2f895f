package io.rds4j.rpc.server;

import io.rds4j.core.buffer.FairShare;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.rpc.support.HandlerThread;
import io.rds4j.rpc.support.MemoryLimits;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Shares a server's memory for chunks among its clients, and queues the calls that wait for it. A call reserves all that it may need
 * at once, so that no call holds memory while it waits for more. One call that is made deeper in handlers always gets in, since the others
 * may be waiting for it. The monitor of {@link HandlerScheduler} guards it.
 */
final class ChunkBudget {
    /** A queue for each client, served round-robin. No queue is empty. */
    private final Map<ClientAccount, Ring<ServerCall>> waiters = new LinkedHashMap<>();

    private final long allBytes;

    /** What the calls of each depth hold. */
    private final long[] heldBytes = new long[HandlerThread.MAX_DEPTH + 1];

    private long freeBytes;

    ChunkBudget(int maxMessageBytes) {
        allBytes = MemoryLimits.forFetching(maxMessageBytes);
        freeBytes = allBytes;
    }

    /** Reserves a new call's memory, and returns false if the call must wait. */
    boolean tryReserve(ServerCall call) {
        return call.chunkBytes == 0 || (waiters.isEmpty() && reserve(call));
    }

    /** The only call of its depth may exceed the budget, so that any call fits. */
    private boolean reserve(ServerCall call) {
        ClientAccount account = call.account;
        if (heldBytes[account.depth] > 0 && !FairShare.allows(account.reservedBytes, call.chunkBytes, freeBytes)) {
            return false;
        }
        count(call, call.chunkBytes);
        call.holdsChunks = true;
        return true;
    }

    /** Idempotent. */
    void release(ServerCall call) {
        if (call.holdsChunks) {
            call.holdsChunks = false;
            count(call, -call.chunkBytes);
        }
    }

    private void count(ServerCall call, long bytes) {
        call.account.reservedBytes += bytes;
        heldBytes[call.account.depth] += bytes;
        freeBytes -= bytes;
    }

    boolean hasWaitersBeside(ClientAccount account) {
        return waiters.size() > (waiters.containsKey(account) ? 1 : 0);
    }

    /** Queues a call until there is memory for it. */
    void add(ServerCall call) {
        waiters.computeIfAbsent(call.account, unused -> new Ring<>()).add(call.place);
    }

    /** Returns a call that has waited and now has its memory, if there is one. */
    @Nullable
    ServerCall poll() {
        if (waiters.isEmpty()) {
            return null;
        }
        int leastDepth = 0;
        for (Map.Entry<ClientAccount, Ring<ServerCall>> turn : waiters.entrySet()) {
            ClientAccount account = turn.getKey();
            ServerCall first = Objects.requireNonNull(turn.getValue().first());
            if (account.depth >= leastDepth && reserve(first)) {
                endTurn(first, turn.getValue());
                return first;
            }
            if (account.reservedBytes == 0) {
                leastDepth = Math.max(leastDepth, account.depth + 1); // Otherwise small calls could starve a large one.
            }
        }
        return null;
    }

    private void endTurn(ServerCall call, Ring<ServerCall> queue) {
        call.place.unlink();
        waiters.remove(call.account);
        if (!queue.isEmpty()) {
            waiters.put(call.account, queue);
        }
    }

    /** Takes a waiting call out of its queue. */
    void remove(ServerCall call) {
        call.place.unlink();
        if (Objects.requireNonNull(waiters.get(call.account)).isEmpty()) {
            waiters.remove(call.account);
        }
    }
}
