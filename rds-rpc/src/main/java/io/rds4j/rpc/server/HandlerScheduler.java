package io.rds4j.rpc.server;

import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.spi.ServerLimits;
import io.rds4j.rpc.support.FullHeap;
import io.rds4j.rpc.support.MemoryLimits;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Limits how many handlers run at once, fairly among clients. Each running call has a slot. Clients are served round-robin
 * and none gets every slot, so a client that dies with its arguments unfetched cannot stop the others. A call gets its
 * memory before its slot, so that a wait for memory never holds a slot. Thread-safe.
 */
final class HandlerScheduler {
    /** Twice the largest window. Together with the limit on bytes, it keeps one client from filling the server. */
    private static final int MAX_WAITING_PER_CLIENT = 256;

    /** The limit on those calls' inline bytes. The last call may exceed it, so that a call of any size can wait. */
    private static final long MAX_WAITING_BYTES_PER_CLIENT = Math.max(5 << 20, MemoryLimits.INLINE_BYTES / 4);

    private enum Admission {
        RUNS,
        QUEUED,
        REFUSED
    }

    private final ExecutorService threads;
    private final WorkQueue timers = new WorkQueue("rds4j-rpc-timers", System::nanoTime);
    private final Work resume = timers.newWork(this::resume);
    private final Map<Object, ClientAccount> accounts = new HashMap<>();

    /** Clients that have a call ready and are below their share. While there are any, every slot is taken. */
    private final IntrusiveQueue<ClientAccount> readyClients = new IntrusiveQueue<>();

    private final ChunkBudget budget;
    private final long timeoutNanos;
    private final int slots;
    private final int slotsPerClient;
    private final int callsPerClient;
    private int running;

    /** The number of running calls whose handlers have returned, and whose replies wait for memory. */
    private int parked;

    /** Calls that have a slot, but for which no thread could be started. */
    private final IntrusiveQueue<ServerCall> unstarted = new IntrusiveQueue<>();

    HandlerScheduler(ServerLimits limits, ExecutorService threads) {
        this.threads = threads;
        budget = new ChunkBudget(limits.maxMessageBytes());
        timeoutNanos = limits.transferNanos();
        slots = limits.maxHandlers();
        slotsPerClient = shareOf(slots);
        callsPerClient = shareOf(limits.maxCalls());
        timers.start();
    }

    private static int shareOf(int all) {
        return all - all / 4;
    }

    /** Runs a call on another thread, when it has its memory and a slot. */
    void submit(ServerCall call) {
        if (enter(call)) {
            start(call);
        }
    }

    /** Runs a call on this thread if it gets a slot now, and else as {@link #submit} does. */
    void runHere(ServerCall call) {
        if (enter(call)) {
            try {
                call.run();
            } finally {
                start(leave(call));
            }
        }
    }

    private void start(@Nullable ServerCall first) {
        try {
            if (first != null) {
                threads.execute(() -> work(first));
            }
        } catch (OutOfMemoryError noThread) {
            startLater(Objects.requireNonNull(first));
        }
    }

    private synchronized void startLater(ServerCall call) {
        unstarted.add(call);
        resume.queueAfter(Heap.RETRY_NANOS);
    }

    /** Retries the work that a shortage of heap or of threads has delayed. */
    private synchronized void resume() {
        for (int left = unstarted.size(); left > 0; left--) {
            start(unstarted.poll());
        }
        startAll();
    }

    private void work(ServerCall first) {
        for (ServerCall next = first; next != null && !threads.isShutdown(); next = leave(next)) {
            next.run();
            Thread.interrupted(); // A handler may leave the interrupt status set.
        }
    }

    /**
     * Returns whether the call may run now. It refuses calls outside the monitor, since the carriers' locks come before
     * that.
     */
    private boolean enter(ServerCall call) {
        Admission admission;
        try {
            admission = admit(call);
        } catch (OutOfMemoryError full) {
            call.refuse(FullHeap.REASON);
            return false;
        }
        if (admission == Admission.REFUSED) {
            call.refuse("its client is at its limit of calls");
        }
        return admission == Admission.RUNS;
    }

    private synchronized Admission admit(ServerCall call) {
        ClientAccount account = accounts.computeIfAbsent(call.client(), ClientAccount::new);
        if (account.running + account.waiting >= callsPerClient
                || account.waiting >= MAX_WAITING_PER_CLIENT
                || account.waitingBytes >= MAX_WAITING_BYTES_PER_CLIENT) {
            return Admission.REFUSED;
        }
        call.chargeTo(account);
        boolean hasMemory = budget.tryReserve(call);
        if (hasMemory && isBelowShare(account) && hasSlotFor(account)) {
            running++;
            account.running++;
            return Admission.RUNS;
        }
        if (hasMemory) {
            account.countWaiting(call, 1);
            makeReady(call);
        } else {
            Work timeout = timers.newWork(() -> timeOut(call));
            budget.add(call, timeout);
            account.countWaiting(call, 1);
            timeout.queueAfter(timeoutNanos);
            startAll();
        }
        return Admission.QUEUED;
    }

    /** Frees an ended call's slot and memory, and returns the call that gets the slot next, if any. */
    private @Nullable ServerCall leave(ServerCall ended) {
        FullHeap.await(threads);
        boolean keepsMemory = ended.memory.hasFailed();
        try {
            if (keepsMemory) {
                ended.memory.freeWhenSettled(() -> releaseMemory(ended));
            }
        } catch (OutOfMemoryError full) {
            keepsMemory = false; // Its buffers are left to the collector.
        }
        synchronized (this) {
            ClientAccount account = ended.account();
            running--;
            account.running--;
            if (!keepsMemory) {
                budget.release(ended);
            }
            enqueueIfReady(account);
            forgetIfEmpty(account);
            ServerCall next = next();
            startAll(); // Its memory may be enough for several.
            return next;
        }
    }

    private synchronized void releaseMemory(ServerCall ended) {
        budget.release(ended);
        forgetIfEmpty(ended.account());
        startAll();
    }

    private void startAll() {
        for (ServerCall next; (next = next()) != null; ) {
            start(next);
        }
    }

    /** Grants free memory to waiting calls. Then it gives a slot to the next ready call, and returns that call. */
    private @Nullable ServerCall next() {
        try {
            for (ServerCall reserved; (reserved = budget.poll()) != null; ) {
                makeReady(reserved);
            }
        } catch (OutOfMemoryError full) {
            resume.queueAfter(Heap.RETRY_NANOS);
        }
        ClientAccount account = pollReadyClient();
        if (account == null) {
            return null;
        }
        ServerCall call = Objects.requireNonNull(account.ready.poll());
        account.countWaiting(call, -1);
        account.running++;
        running++;
        enqueueIfReady(account);
        return call;
    }

    private @Nullable ClientAccount pollReadyClient() {
        for (int left = running - parked < slots ? readyClients.size() : 0; left > 0; left--) {
            ClientAccount account = Objects.requireNonNull(readyClients.poll());
            if (hasSlotFor(account)) {
                return account;
            }
            readyClients.add(account);
        }
        return null;
    }

    private boolean isBelowShare(ClientAccount account) {
        return account.running < slotsPerClient && account.parked == 0;
    }

    /**
     * A parked call lends its slot to a client that has none. It still holds its result, so at most twice the slots are in
     * use.
     */
    private boolean hasSlotFor(ClientAccount account) {
        return running < slots || (account.running == 0 && running - parked < slots && running - slots < slots);
    }

    /** Counts a call whose reply begins or ends a wait for memory. No other call of its client starts meanwhile. */
    synchronized void countParked(ClientAccount account, int change) {
        parked += change;
        account.parked += change;
        if (account.queued) {
            readyClients.remove(account);
        }
        enqueueIfReady(account);
        startAll();
    }

    private void makeReady(ServerCall call) {
        call.account().ready.add(call);
        enqueueIfReady(call.account());
    }

    private void enqueueIfReady(ClientAccount account) {
        if (!account.queued && !account.ready.isEmpty() && isBelowShare(account)) {
            readyClients.add(account);
        }
    }

    private void forgetIfEmpty(ClientAccount account) {
        if (account.isEmpty()) {
            accounts.remove(account.client);
        }
    }

    private void timeOut(ServerCall call) {
        remove(call.client(), call::equals, unused -> false)
                .forEach(late -> late.refuse("no memory for its chunks came free in time"));
    }

    /** Ends a client's waiting calls that it no longer wants. */
    void dropUnwanted(Object client) {
        remove(client, ServerCall::isUnwanted, ServerCall::isUnwanted).forEach(ServerCall::drop);
    }

    private synchronized List<ServerCall> remove(
            Object client, Predicate<ServerCall> withoutMemory, Predicate<ServerCall> withMemory) {
        ClientAccount account = accounts.get(client);
        if (account == null || account.waiting == 0) {
            return List.of();
        }
        List<ServerCall> removed = new ArrayList<>();
        budget.remove(account, withoutMemory, removed);
        for (int left = account.ready.size(); left > 0; left--) {
            ServerCall call = Objects.requireNonNull(account.ready.poll());
            if (withMemory.test(call)) {
                budget.release(call);
                removed.add(call);
            } else {
                account.ready.add(call);
            }
        }
        removed.forEach(call -> account.countWaiting(call, -1));
        if (account.queued && account.ready.isEmpty()) {
            readyClients.remove(account);
        }
        forgetIfEmpty(account);
        startAll();
        return removed;
    }

    Work newWork(Runnable action) {
        return timers.newWork(action);
    }

    /** Interrupts the handlers. Calls that wait never run. */
    void close() {
        threads.shutdownNow();
        timers.destroy(System.nanoTime());
    }
}
