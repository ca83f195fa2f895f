package io.rds4j.rpc.server;

import io.rds4j.core.buffer.FairShare;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.server.HandlerBinding.Pace;
import io.rds4j.rpc.spi.ServerLimits;
import io.rds4j.rpc.support.HandlerThread;
import io.rds4j.rpc.support.MemoryLimits;
import io.rds4j.rpc.support.Scheduler;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Admits calls, and limits how many handlers run at once, fairly among clients. Each running step has a slot. Clients are served
 * round-robin and none gets every slot. A call gets its memory before its slot, and gives the slot back whenever it waits for a peer.
 * Thread-safe. It calls no carrier under its monitor, since the carriers' locks come before that.
 */
final class HandlerScheduler {
    /** Twice the largest window. Together with the limit on bytes, it keeps one client from filling the server. */
    private static final int MAX_WAITING_PER_CLIENT = 1024;

    /** The limit on those calls' inline bytes. The last call may exceed it, so that a call of any size can wait. */
    private static final long MAX_WAITING_BYTES_PER_CLIENT = Math.max(5 << 20, MemoryLimits.INLINE_BYTES / 4);

    /** Each blocked handler keeps a thread. Deeper calls get a few more, since the others may be waiting for them. */
    private static final int MAX_BLOCKED = 512;

    private static final int MORE_BLOCKED_PER_DEPTH = 128;
    private static final long WATCH_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    enum State {
        NEW,
        AWAITS_MEMORY,
        READY,
        /** It waits until fewer handlers are blocked. */
        HELD_BACK,
        RUNNING,
        /** Its handler waits in a call of ours, with no slot. */
        BLOCKED,
        /** Its handler has returned a stage. */
        PENDING,
        /** A transfer, or a thread with no slot, is working on it. */
        AWAY,
        ENDED
    }

    private enum Admission {
        RUNS,
        QUEUED,
        REFUSED,
        TURNED_AWAY
    }

    private final ServerCarrier carrier;
    private final Scheduler scheduler;
    private final Scheduler.Pool threads;
    private final Work restart;
    private final Work watch;
    private final ChunkBudget budget;
    private final long timeoutNanos;
    private final int slots;
    private final int slotsPerClient;
    private final int maxCalls;
    private final long maxHeldBytes;

    /** The clients that have calls. */
    private final Ring<ClientAccount> clients = new Ring<>();

    /** Clients that have a call ready and are below their share. While there are any, every slot is taken. */
    private final Ring<ClientAccount> readyClients = new Ring<>();

    private final Ring<ServerCall> running = new Ring<>();
    private final List<Ring<ServerCall>> heldBack = Stream.generate(Ring<ServerCall>::new)
            .limit(HandlerThread.MAX_DEPTH + 1L)
            .toList();

    /** The first of the calls that have a slot, but for which no thread could be started. */
    private @Nullable ServerCall unstarted;

    private int ready;
    private int blocked;

    /** The number of running calls whose handlers have returned, and whose replies wait for memory. */
    private int parked;

    private int heldCalls;
    private long heldBytes;
    private boolean admits = true;
    private volatile boolean turnsAway;

    HandlerScheduler(
            ServerCarrier carrier,
            ServerLimits limits,
            long maxHeldBytes,
            Scheduler scheduler,
            Scheduler.Pool threads) {
        this.carrier = carrier;
        this.scheduler = scheduler;
        this.threads = threads;
        this.maxHeldBytes = maxHeldBytes;
        restart = scheduler.newWork(this::restart);
        watch = scheduler.newWork(this::findBlocked);
        budget = new ChunkBudget(limits.maxMessageBytes());
        timeoutNanos = limits.transferNanos();
        slots = limits.maxHandlers();
        slotsPerClient = shareOf(slots);
        maxCalls = limits.maxCalls();
    }

    private static int shareOf(int all) {
        return all - all / 4;
    }

    /** Runs a call when it has its memory and a slot, or ends it. */
    void submit(ServerCall call) {
        Admission admission;
        try {
            admission = admit(call);
        } catch (OutOfMemoryError full) {
            admission = Admission.REFUSED;
        }
        switch (admission) {
            case RUNS -> startSoon(call);
            case REFUSED -> refuse(call, "the server or its client is at a limit");
            case TURNED_AWAY -> call.proceed(call::turnAway);
            case QUEUED -> {}
        }
    }

    private void refuse(ServerCall call, String reason) {
        call.proceed(() -> {
            call.refuse(reason);
            release(call);
        });
    }

    private synchronized Admission admit(ServerCall call) {
        ClientAccount account = call.account;
        if (!admits && (call.channel.mayBeTurnedAway() || threads.isClosed())) {
            return Admission.TURNED_AWAY;
        }
        if (heldCalls >= maxCalls
                || heldBytes + call.heldBytes > maxHeldBytes
                || account.calls.size() >= shareOf(maxCalls)
                || account.waiting >= MAX_WAITING_PER_CLIENT
                || account.waitingBytes >= MAX_WAITING_BYTES_PER_CLIENT
                || !FairShare.allows(account.pendingBytes, 0, maxHeldBytes - heldBytes)) {
            return Admission.REFUSED;
        }
        clients.add(account.member);
        account.calls.add(call.inAccount);
        heldCalls++;
        heldBytes += call.heldBytes;
        countWaiting(call, 1);
        call.state = State.AWAY;
        if (budget.tryReserve(call)) {
            return enter(call) ? Admission.RUNS : Admission.QUEUED;
        }
        Work timeout = scheduler.newWork(() -> timeOut(call));
        call.memoryTimeout = timeout;
        budget.add(call);
        call.state = State.AWAITS_MEMORY;
        timeout.queueAfter(timeoutNanos);
        startAll();
        return Admission.QUEUED;
    }

    /** Gives a call a slot and returns true, or queues it for one. */
    private boolean enter(ServerCall call) {
        if (isBelowShare(call.account) && hasSlotFor(call.account) && !mustHoldBack(call)) {
            occupy(call);
            return true;
        }
        makeReady(call);
        startAll();
        return false;
    }

    /** Has a call that has waited take its next step. */
    void resume(ServerCall call) {
        boolean runs;
        synchronized (this) {
            runs = !threads.isClosed() && enter(call);
        }
        if (runs) {
            startSoon(call);
        } else if (threads.isClosed()) {
            withdrawIfAway(call);
        }
    }

    /** No thread is left to end a call whose transfer has outlasted the server. */
    private void withdrawIfAway(ServerCall call) {
        synchronized (this) {
            if (call.state == State.AWAY) {
                makeReady(call);
            }
        }
        call.cancel();
    }

    private void startSoon(ServerCall call) {
        try {
            Pace pace = call.pace();
            if (pace != Pace.SLOW && carrier.tryRunSoon(() -> start(serve(call)), pace == Pace.BRIEF)) {
                return;
            }
        } catch (OutOfMemoryError full) {
            // It has its slot, so it must still be started.
        }
        start(call);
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
        call.nextUnstarted = unstarted;
        unstarted = call;
        restart.queueAfter(Heap.RETRY_NANOS);
    }

    /** Retries the work that a shortage of heap or of threads has delayed. */
    private synchronized void restart() {
        ServerCall next = unstarted;
        unstarted = null;
        for (ServerCall call; (call = next) != null; ) {
            next = call.nextUnstarted;
            call.nextUnstarted = null;
            start(call);
        }
        startAll();
    }

    private void work(ServerCall first) {
        for (ServerCall next = first; next != null; ) {
            next = serve(next);
            Thread.interrupted(); // A handler may leave the interrupt status set.
        }
    }

    /** Runs one step, and returns the call that has its slot next, if any. */
    private @Nullable ServerCall serve(ServerCall call) {
        Runnable then = call.step();
        threads.awaitHeap();
        ServerCall next;
        synchronized (this) {
            vacate(call);
            if (then == null) {
                forget(call);
            }
            next = next();
            startAll(); // Its memory may be enough for several.
        }
        if (then != null) {
            call.proceed(then);
        }
        return next;
    }

    private void occupy(ServerCall call) {
        if (!call.hasHadSlot) {
            countWaiting(call, -1);
            call.hasHadSlot = true;
        }
        call.state = State.RUNNING;
        running.add(call.place);
        call.account.running++;
    }

    private void vacate(ServerCall call) {
        if (call.state == State.BLOCKED) {
            blocked--;
            Objects.requireNonNull(call.binding()).blocked--;
        } else {
            call.place.unlink();
            call.account.running--;
            enqueueIfReady(call.account);
        }
        call.state = State.AWAY;
    }

    /** A handler that has waited goes on at once, even if no slot is free: it may hold a lock that the running ones wait for. */
    synchronized void setBlocked(ServerCall call, boolean now) {
        if (now && call.state == State.RUNNING) {
            vacate(call);
            call.state = State.BLOCKED;
            blocked++;
            Objects.requireNonNull(call.binding()).blocked++;
            startAll();
        } else if (!now && call.state == State.BLOCKED) {
            vacate(call);
            occupy(call);
        }
    }

    /** Finds the handlers that wait for us without saying so. It runs only while calls wait for slots. */
    private void findBlocked() {
        List<ServerCall> found;
        synchronized (this) {
            if (ready == 0) {
                return;
            }
            watch.queueAfter(WATCH_NANOS);
            found = running.toList().stream().filter(ServerCall::seemsBlocked).toList();
            found.forEach(call -> setBlocked(call, true));
        }
        found.forEach(call -> call.channel.onSuspended());
    }

    synchronized void awaitStage(ServerCall call) {
        call.state = State.PENDING;
        call.account.pendingBytes += call.heldBytes;
    }

    synchronized boolean awaitsStage(ServerCall call) {
        return call.state == State.PENDING;
    }

    /** Returns whether the call was waiting for its stage. If so, it is now this thread's to go on with. */
    synchronized boolean takeFromStage(ServerCall call) {
        if (call.state != State.PENDING) {
            return false;
        }
        call.state = State.AWAY;
        call.account.pendingBytes -= call.heldBytes;
        return true;
    }

    /** Returns whether the call was waiting for memory or a slot. If so, it is now this thread's to end. */
    synchronized boolean withdraw(ServerCall call, boolean evenIfBegun) {
        State state = call.state;
        if ((state != State.AWAITS_MEMORY && state != State.READY && state != State.HELD_BACK)
                || (!evenIfBegun && call.hasBegun())) {
            return false;
        }
        if (state == State.AWAITS_MEMORY) {
            budget.remove(call);
            cancelTimeout(call);
        }
        call.place.unlink();
        call.state = State.AWAY;
        ready -= state == State.READY ? 1 : 0;
        if (call.account.ready.isEmpty()) {
            call.account.turn.unlink();
        }
        return true;
    }

    private void timeOut(ServerCall call) {
        synchronized (this) {
            if (call.state != State.AWAITS_MEMORY || !withdraw(call, false)) {
                return;
            }
        }
        refuse(call, "no memory for its chunks came free in time");
    }

    private static void cancelTimeout(ServerCall call) {
        if (call.memoryTimeout != null) {
            call.memoryTimeout.cancel();
            call.memoryTimeout = null;
        }
    }

    synchronized void releaseChunks(ServerCall call) {
        budget.release(call);
        startAll();
    }

    /** Forgets a call that has ended with no slot. Idempotent. */
    synchronized void release(ServerCall call) {
        forget(call);
        startAll();
    }

    private void forget(ServerCall call) {
        if (call.inAccount.isLinked()) {
            takeFromStage(call);
            call.inAccount.unlink();
            if (call.account.calls.isEmpty()) {
                call.account.member.unlink();
            }
            if (!call.hasHadSlot) {
                countWaiting(call, -1);
            }
            heldCalls--;
            heldBytes -= call.heldBytes;
            budget.release(call);
        }
        call.state = State.ENDED;
    }

    private static void countWaiting(ServerCall call, int change) {
        call.account.waiting += change;
        call.account.waitingBytes += (long) change * call.heldBytes;
    }

    private void startAll() {
        for (ServerCall next; (next = next()) != null; ) {
            start(next);
        }
    }

    /** Grants free memory to waiting calls. Then it gives a slot to the next ready call, and returns that call. */
    private @Nullable ServerCall next() {
        if (threads.isClosed()) {
            return null;
        }
        try {
            for (ServerCall reserved; (reserved = budget.poll()) != null; ) {
                cancelTimeout(reserved);
                makeReady(reserved);
            }
        } catch (OutOfMemoryError full) {
            restart.queueAfter(Heap.RETRY_NANOS);
        }
        ServerCall call = pollHeldBack();
        for (ClientAccount account; call == null && (account = pollReadyClient()) != null; ) {
            call = Objects.requireNonNull(account.ready.poll());
            ready--;
            if (mustHoldBack(call)) {
                call.state = State.HELD_BACK;
                heldBack.get(account.depth).add(call.place);
                call = null;
                enqueueIfReady(account);
            }
        }
        if (call != null) {
            occupy(call);
            call.account.turn.unlink();
            enqueueIfReady(call.account);
        }
        return call;
    }

    /** At the limit on blocked handlers, the procedures that have none go on. */
    private boolean mustHoldBack(ServerCall call) {
        HandlerBinding<?, ?> binding = call.binding();
        return blocked >= MAX_BLOCKED + MORE_BLOCKED_PER_DEPTH * call.account.depth
                && !call.hasBegun()
                && binding != null
                && binding.blocked > 0;
    }

    private @Nullable ServerCall pollHeldBack() {
        for (int depth = HandlerThread.MAX_DEPTH; depth >= 0 && running.size() < slots; depth--) {
            ServerCall first = heldBack.get(depth).first();
            if (first != null && !mustHoldBack(first)) {
                return first;
            }
        }
        return null;
    }

    private @Nullable ClientAccount pollReadyClient() {
        for (int left = running.size() - parked < slots ? readyClients.size() : 0; left > 0; left--) {
            ClientAccount account = Objects.requireNonNull(readyClients.poll());
            if (isBelowShare(account) && hasSlotFor(account)) {
                return account;
            }
            enqueueIfReady(account);
        }
        return null;
    }

    private boolean isBelowShare(ClientAccount account) {
        return account.running < slotsPerClient && account.parked == 0 && !account.isBackedUp();
    }

    /** A parked call lends its slot to a client that has none. It still holds its result, so at most twice the slots are in use. */
    private boolean hasSlotFor(ClientAccount account) {
        int used = running.size();
        return used < slots || (account.running == 0 && used - parked < slots && used - slots < slots);
    }

    /** Counts a call whose reply begins or ends a wait for memory. No other call of its client starts meanwhile. */
    synchronized void countParked(ClientAccount account, int change) {
        parked += change;
        account.parked += change;
        enqueueIfReady(account);
        startAll();
    }

    synchronized void countUnsent(ClientAccount account, long change) {
        account.unsentBytes = account.unsentBytes + change;
        enqueueIfReady(account);
        startAll();
    }

    private void makeReady(ServerCall call) {
        call.state = State.READY;
        call.account.ready.add(call.place);
        ready++;
        enqueueIfReady(call.account);
        watch.queueAfter(WATCH_NANOS);
    }

    private void enqueueIfReady(ClientAccount account) {
        if (!account.ready.isEmpty() && isBelowShare(account)) {
            readyClients.add(account.turn);
        }
    }

    /** Returns whether calls of other clients wait for memory: for their chunks, or else for their replies. */
    synchronized boolean othersAwaitMemory(ClientAccount account, boolean forChunks) {
        return forChunks ? budget.hasWaitersBeside(account) : parked > account.parked;
    }

    synchronized List<ServerCall> callsOf(ClientAccount account) {
        return account.calls.toList();
    }

    synchronized List<ServerCall> calls() {
        return clients.toList().stream()
                .flatMap(account -> account.calls.toList().stream())
                .toList();
    }

    synchronized boolean isIdle() {
        return heldCalls == 0;
    }

    synchronized void stopAdmitting() {
        admits = false;
    }

    synchronized boolean admits() {
        return admits;
    }

    /** Lets no more handlers begin, except for calls that cannot be turned away. */
    void turnAway() {
        turnsAway = true;
    }

    boolean turnsAway() {
        return turnsAway;
    }

    boolean isClosed() {
        return threads.isClosed();
    }

    /** Interrupts the handlers, and starts no more. */
    void close() {
        threads.close();
    }
}
