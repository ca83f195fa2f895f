package io.rds4j.rpc.server;

import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.support.MemoryLimits;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Shares out a server's memory for chunks, and keeps the calls that wait for it. A call reserves all that it may need at once,
 * so that none holds some while it waits for more. The monitor of {@link Workers} guards it.
 */
final class Budget {
    private record Waiter(Exchange exchange, Work timeout) {}

    /** Clients take turns. No queue is empty. */
    private final Map<Account, ArrayDeque<Waiter>> line = new LinkedHashMap<>();

    private final long allBytes;
    private long freeBytes;

    Budget(int maxMessageBytes) {
        allBytes = MemoryLimits.forServer(maxMessageBytes);
        freeBytes = allBytes;
    }

    /** Returns whether a new call has its memory without waiting. */
    boolean tryReserve(Exchange exchange) {
        return exchange.chunkBytes == 0 || (line.isEmpty() && reserve(exchange));
    }

    private boolean reserve(Exchange exchange) {
        Account account = exchange.account();
        // A call that is alone may pass the budget, so that any call fits.
        if (freeBytes < allBytes && !MemoryLimits.mayLend(exchange.chunkBytes, account.reservedBytes, freeBytes)) {
            return false;
        }
        account.reservedBytes += exchange.chunkBytes;
        freeBytes -= exchange.chunkBytes;
        return true;
    }

    void release(Exchange exchange) {
        exchange.account().reservedBytes -= exchange.chunkBytes;
        freeBytes += exchange.chunkBytes;
    }

    /** Keeps a call until there is memory for it. Its timer is cancelled when it leaves. */
    void add(Exchange exchange, Work timeout) {
        line.computeIfAbsent(exchange.account(), unused -> new ArrayDeque<>()).add(new Waiter(exchange, timeout));
    }

    /** Returns a call that has waited and now has its memory, if there is one. */
    @Nullable
    Exchange poll() {
        if (line.isEmpty()) {
            return null;
        }
        for (Map.Entry<Account, ArrayDeque<Waiter>> turn : line.entrySet()) {
            if (reserve(turn.getValue().element().exchange)) {
                return endTurn(turn.getKey(), turn.getValue());
            }
            if (turn.getKey().reservedBytes == 0) {
                break; // Otherwise small calls could keep a large one out for good.
            }
        }
        return null;
    }

    private Exchange endTurn(Account account, ArrayDeque<Waiter> queue) {
        Waiter first = queue.remove();
        first.timeout.cancel();
        line.remove(account);
        if (!queue.isEmpty()) {
            line.put(account, queue);
        }
        return first.exchange;
    }

    /** Moves some of a client's waiting calls to a list. */
    void remove(Account account, Predicate<Exchange> which, List<Exchange> removed) {
        ArrayDeque<Waiter> queue = line.get(account);
        if (queue == null) {
            return;
        }
        for (int left = queue.size(); left > 0; left--) {
            Waiter waiter = queue.remove();
            if (which.test(waiter.exchange)) {
                waiter.timeout.cancel();
                removed.add(waiter.exchange);
            } else {
                queue.add(waiter);
            }
        }
        if (queue.isEmpty()) {
            line.remove(account);
        }
    }
}
