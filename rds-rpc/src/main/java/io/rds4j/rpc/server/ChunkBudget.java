package io.rds4j.rpc.server;

import io.rds4j.core.buffer.FairShare;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.support.MemoryLimits;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Shares a server's memory for chunks among its clients, and queues the calls that wait for it. A call reserves all that
 * it may need at once, so that no call holds memory while it waits for more. The monitor of {@link HandlerScheduler}
 * guards it.
 */
final class ChunkBudget {
    private record Waiter(ServerCall call, Work timeout) {}

    /** A queue for each client, served round-robin. No queue is empty. */
    private final Map<ClientAccount, ArrayDeque<Waiter>> waiters = new LinkedHashMap<>();

    private final long allBytes;
    private long freeBytes;

    ChunkBudget(int maxMessageBytes) {
        allBytes = MemoryLimits.forServer(maxMessageBytes);
        freeBytes = allBytes;
    }

    /** Reserves a new call's memory, and returns false if the call must wait. */
    boolean tryReserve(ServerCall call) {
        return call.chunkBytes == 0 || (waiters.isEmpty() && reserve(call));
    }

    private boolean reserve(ServerCall call) {
        ClientAccount account = call.account();
        // The only call may exceed the budget, so that any call fits.
        if (freeBytes < allBytes && !FairShare.allows(account.reservedBytes, call.chunkBytes, freeBytes)) {
            return false;
        }
        account.reservedBytes += call.chunkBytes;
        freeBytes -= call.chunkBytes;
        return true;
    }

    void release(ServerCall call) {
        call.account().reservedBytes -= call.chunkBytes;
        freeBytes += call.chunkBytes;
    }

    /** Queues a call until there is memory for it. The timeout is cancelled when the call leaves the queue. */
    void add(ServerCall call, Work timeout) {
        waiters.computeIfAbsent(call.account(), unused -> new ArrayDeque<>()).add(new Waiter(call, timeout));
    }

    /** Returns a call that has waited and now has its memory, if there is one. */
    @Nullable
    ServerCall poll() {
        if (waiters.isEmpty()) {
            return null;
        }
        for (Map.Entry<ClientAccount, ArrayDeque<Waiter>> turn : waiters.entrySet()) {
            if (reserve(turn.getValue().element().call)) {
                return endTurn(turn.getKey(), turn.getValue());
            }
            if (turn.getKey().reservedBytes == 0) {
                break; // Otherwise small calls could starve a large one.
            }
        }
        return null;
    }

    private ServerCall endTurn(ClientAccount account, ArrayDeque<Waiter> queue) {
        Waiter first = queue.remove();
        first.timeout.cancel();
        waiters.remove(account);
        if (!queue.isEmpty()) {
            waiters.put(account, queue);
        }
        return first.call;
    }

    /** Moves some of a client's waiting calls to a list. */
    void remove(ClientAccount account, Predicate<ServerCall> which, List<ServerCall> removed) {
        ArrayDeque<Waiter> queue = waiters.get(account);
        if (queue == null) {
            return;
        }
        for (int left = queue.size(); left > 0; left--) {
            Waiter waiter = queue.remove();
            if (which.test(waiter.call)) {
                waiter.timeout.cancel();
                removed.add(waiter.call);
            } else {
                queue.add(waiter);
            }
        }
        if (queue.isEmpty()) {
            waiters.remove(account);
        }
    }
}
