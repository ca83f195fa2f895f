package io.rds4j.rpc.server;

import io.rds4j.rpc.support.Pools;
import io.rds4j.rpc.support.Timers;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The places in which handlers run. Clients take turns, and none gets them all, so that one that has died with its arguments
 * unfetched does not stop the rest. A call gets its memory first, so that no place is held by a wait for that. Thread-safe.
 */
final class Workers {
    /** Twice the largest window. With the bytes, it keeps one client from filling the server. */
    private static final int MOST_WAITING_FOR_ONE = 256;

    private enum Entry {
        RUNS,
        KEPT,
        REFUSED
    }

    private final ExecutorService threads = Pools.growing("rds4j-rpc-handler");
    private final Timers timers = new Timers("rds4j-rpc-timers");
    private final Map<Object, Account> accounts = new HashMap<>();

    /** Clients that have a call ready and are below their share. While there are any, every place is taken. */
    private final ArrayDeque<Account> line = new ArrayDeque<>();

    private final Budget budget;
    private final long patienceNanos;
    private final int places;
    private final int placesForOne;
    private final int callsForOne;
    private int running;

    Workers(ServerLimits limits) {
        budget = new Budget(limits.maxMessageBytes());
        patienceNanos = limits.transferNanos();
        places = limits.maxHandlers();
        placesForOne = shareOf(places);
        callsForOne = shareOf(limits.maxCalls());
    }

    private static int shareOf(int all) {
        return all - all / 4;
    }

    /** Runs a call on another thread, when it has its memory and a place. */
    void submit(Exchange exchange) {
        if (enter(exchange)) {
            start(exchange);
        }
    }

    /** Runs a call on this thread if it has a place now, and else as {@link #submit} does. */
    void runHere(Exchange exchange) {
        if (enter(exchange)) {
            try {
                exchange.run();
            } finally {
                start(leave(exchange));
            }
        }
    }

    private void start(@Nullable Exchange first) {
        try {
            if (first != null) {
                threads.execute(() -> work(first));
            }
        } catch (RejectedExecutionException closed) {
            // The carrier is closed too, so there is no one to answer.
        }
    }

    private void work(Exchange first) {
        for (Exchange next = first; next != null && !threads.isShutdown(); next = leave(next)) {
            next.run();
            Thread.interrupted(); // A handler may leave the status set.
        }
    }

    /** Carriers take their own locks before this monitor, so nothing is answered under it. */
    private boolean enter(Exchange exchange) {
        Entry entry = admit(exchange);
        if (entry == Entry.REFUSED) {
            exchange.refuse("its client is at its limit of calls");
        }
        return entry == Entry.RUNS;
    }

    private synchronized Entry admit(Exchange exchange) {
        Account account = accounts.computeIfAbsent(exchange.client(), Account::new);
        if (account.running + account.waiting >= callsForOne
                || account.waiting >= MOST_WAITING_FOR_ONE
                || account.waitingBytes + exchange.heldBytes > Service.MOST_WAITING_BYTES_FOR_ONE) {
            return Entry.REFUSED;
        }
        exchange.chargeTo(account);
        boolean hasMemory = budget.tryReserve(exchange);
        if (hasMemory && running < places && account.running < placesForOne) {
            running++;
            account.running++;
            return Entry.RUNS;
        }
        account.countWaiting(exchange, 1);
        if (hasMemory) {
            makeReady(exchange);
        } else {
            budget.add(exchange, timers.after(patienceNanos, () -> timeOut(exchange)));
            startAll();
        }
        return Entry.KEPT;
    }

    /** Returns the call that takes over the place, if one does. */
    private @Nullable Exchange leave(Exchange ended) {
        boolean keepsMemory = ended.memory.hasFailed();
        if (keepsMemory) {
            ended.memory.freeWhenSettled(() -> releaseMemory(ended));
        }
        synchronized (this) {
            Account account = ended.account();
            running--;
            account.running--;
            if (!keepsMemory) {
                budget.release(ended);
            }
            lineUp(account);
            forgetIfEmpty(account);
            Exchange next = next();
            startAll(); // Its memory may be enough for several.
            return next;
        }
    }

    private synchronized void releaseMemory(Exchange ended) {
        budget.release(ended);
        forgetIfEmpty(ended.account());
        startAll();
    }

    private void startAll() {
        for (Exchange next; (next = next()) != null; ) {
            start(next);
        }
    }

    /** Hands out what memory there is, and then one place. */
    private @Nullable Exchange next() {
        for (Exchange reserved; (reserved = budget.poll()) != null; ) {
            makeReady(reserved);
        }
        Account account = running < places ? line.poll() : null;
        if (account == null) {
            return null;
        }
        Exchange exchange = account.ready.remove();
        account.countWaiting(exchange, -1);
        account.inLine = false;
        account.running++;
        running++;
        lineUp(account);
        return exchange;
    }

    private void makeReady(Exchange exchange) {
        exchange.account().ready.add(exchange);
        lineUp(exchange.account());
    }

    private void lineUp(Account account) {
        if (!account.inLine && !account.ready.isEmpty() && account.running < placesForOne) {
            account.inLine = true;
            line.add(account);
        }
    }

    private void forgetIfEmpty(Account account) {
        if (account.isEmpty()) {
            accounts.remove(account.client);
        }
    }

    private void timeOut(Exchange exchange) {
        remove(exchange.client(), exchange::equals, unused -> false)
                .forEach(late -> late.refuse("no memory for its chunks came free in time"));
    }

    /** Ends a client's waiting calls that it no longer wants. */
    void dropUnwanted(Object client) {
        remove(client, Exchange::isUnwanted, Exchange::isUnwanted).forEach(Exchange::drop);
    }

    private synchronized List<Exchange> remove(
            Object client, Predicate<Exchange> withoutMemory, Predicate<Exchange> withMemory) {
        Account account = accounts.get(client);
        if (account == null || account.waiting == 0) {
            return List.of();
        }
        List<Exchange> removed = new ArrayList<>();
        budget.remove(account, withoutMemory, removed);
        for (int left = account.ready.size(); left > 0; left--) {
            Exchange exchange = account.ready.remove();
            if (withMemory.test(exchange)) {
                budget.release(exchange);
                removed.add(exchange);
            } else {
                account.ready.add(exchange);
            }
        }
        removed.forEach(exchange -> account.countWaiting(exchange, -1));
        if (account.inLine && account.ready.isEmpty()) {
            account.inLine = false;
            line.remove(account);
        }
        forgetIfEmpty(account);
        startAll();
        return removed;
    }

    /** Interrupts the handlers. Calls that wait never run. */
    void close() {
        threads.shutdownNow();
        timers.close();
    }
}
