package io.rds4j.rpc.client;

import io.rds4j.RdsAddress;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.IntMap;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.concurrent.TimerWheel;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.Credential;
import io.rds4j.rpc.Interceptor;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.RpcException;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.spi.CallSettings;
import io.rds4j.rpc.spi.ClientProvider;
import io.rds4j.rpc.support.FullHeap;
import io.rds4j.rpc.support.HandlerThread;
import io.rds4j.rpc.support.Scheduler;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** All calls of one client. It admits each call, and ends it exactly once. */
public final class CallTable implements ClientProvider.Client<Procedure<?, ?>, Credential, RpcException> {
    static final int MAX_SERVERS = 4096;
    static final ClientCall.Failure NO_HEAP = new ClientCall.Failure(Reason.BUSY, FullHeap.REASON, null);
    private static final ClientCall.Failure CANCELLED =
            new ClientCall.Failure(Reason.CANCELLED, "it was cancelled", null);

    public final Scheduler scheduler;
    public final ResultMemory results;
    public final ReplyBatch batch;

    final ClientCarrier carrier;
    final StagingMemory staging;
    final YieldPolicy yields;
    final ChunkLimits limits;
    final List<Interceptor> interceptors;
    private final BriefLock lock;
    private final RpcException heapWasFull =
            new RpcException(Reason.BUSY, true, "a call failed: " + FullHeap.REASON, null);

    /** Starts at random, so that a restarted client does not accept replies to its predecessor. */
    private final AtomicInteger xids;

    private final IntMap<ClientCall<?>> byXid = new IntMap<>();

    /** The least recently used comes first. */
    private final Map<CallQueue.Key, CallQueue> queues = new LinkedHashMap<>(16, 0.75f, true);

    private final CallLimits held;
    private @Nullable CallQueue lastQueue;
    private int blockingCalls;

    /** The deadlines of async calls and of virtual threads. One work item serves them all, so that a call that ends in time wakes no thread. */
    private final TimerWheel<ClientCall<?>> deadlines = new TimerWheel<>();

    private final Work expiry;
    private long expiryDue;
    private final Work recovery;

    private @Nullable String whyClosed;

    private CallTable(ClientCarrier carrier, int maxMessageBytes, int maxCalls, List<Interceptor> interceptors) {
        this.carrier = carrier;
        this.interceptors = interceptors;
        lock = carrier.lock();
        limits = carrier.profile().limits(maxMessageBytes);
        staging = new StagingMemory(maxMessageBytes);
        results = new ResultMemory(maxMessageBytes);
        held = new CallLimits(maxCalls, queues.values());
        scheduler = new Scheduler(carrier.stepper());
        batch = new ReplyBatch(lock, scheduler, this::beginBlocking);
        yields = new YieldPolicy(now());
        xids = new AtomicInteger(scheduler.random.nextInt());
        expiry = newWork(this::expire);
        recovery = newWork(() -> List.copyOf(queues.values()).forEach(CallQueue::recover));
    }

    public static CallTable start(
            ClientCarrier carrier, int maxMessageBytes, int maxCalls, List<Interceptor> interceptors) {
        CallTable calls = new CallTable(carrier, maxMessageBytes, maxCalls, interceptors);
        carrier.start(calls);
        return calls;
    }

    /** Takes the lock. */
    @Override
    public @Nullable Object call(
            RdsAddress server, Procedure<?, ?> procedure, @Nullable Object arguments, CallSettings<Credential> settings)
            throws RpcException {
        ClientCall<?> call = null;
        try {
            try {
                call = new ClientCall<>(this, Objects.requireNonNull(server, "server"), procedure, settings);
                call.prepare(arguments);
                Object result = perform(call);
                call.report(result, null);
                return result;
            } catch (OutOfMemoryError full) {
                throw heapWasFull;
            }
        } catch (RpcException | RuntimeException | Error failure) {
            if (call != null) {
                call.report(null, failure);
            }
            throw failure;
        }
    }

    /** Takes the lock. */
    @Override
    public CompletableFuture<?> callAsync(
            RdsAddress server,
            Procedure<?, ?> procedure,
            @Nullable Object arguments,
            CallSettings<Credential> settings) {
        ClientCall<?> call = new ClientCall<>(this, Objects.requireNonNull(server, "server"), procedure, settings);
        RpcException refusal;
        try {
            call.prepare(arguments);
            return begin(call);
        } catch (RpcException failure) {
            refusal = failure;
        } catch (OutOfMemoryError full) {
            refusal = heapWasFull;
        } catch (RuntimeException | Error failure) {
            call.report(null, failure);
            throw failure;
        }
        call.report(null, refusal);
        return CompletableFuture.failedFuture(refusal);
    }

    /** Needs no lock. */
    @Override
    public RpcException heapWasFull() {
        return heapWasFull;
    }

    /** Needs no lock. */
    public int nextXid() {
        return xids.incrementAndGet();
    }

    /** Needs no lock. */
    public long now() {
        return scheduler.now();
    }

    private <R extends @Nullable Object> R perform(ClientCall<R> call) throws RpcException {
        Thread caller = Thread.currentThread();
        if (caller.isInterrupted()) {
            throw call.exception(Reason.INTERRUPTED, false, "the thread was interrupted", null);
        }
        call.waiter = caller;
        call.hasTimer = Threads.isVirtual(); // A timed park would cost it more than the rest of the call.
        if (!call.hasTimer || !batch.tryHandIn(call)) {
            lock.lock();
            try {
                beginBlocking(call);
            } finally {
                lock.unlock();
            }
        }
        try {
            try {
                tellMaker(call, true);
            } finally {
                carrier.await(call); // The carrier may count on this thread to read.
            }
        } catch (OutOfMemoryError full) {
            // The call ends below.
        } finally {
            if (!call.hasEnded()) {
                stopWaiting(call);
            }
            tellMaker(call, false);
        }
        return call.take();
    }

    private void beginBlocking(ClientCall<?> call) {
        try {
            if (admit(call)) {
                if (call.hasTimer) {
                    startTimer(call);
                }
                call.queue().add(call);
                carrier.onBegun(call);
            }
        } catch (OutOfMemoryError full) {
            end(call, NO_HEAP);
        }
    }

    private static void tellMaker(ClientCall<?> call, boolean blocked) {
        if (call.maker != null) {
            call.maker.onBlocked(blocked);
        }
    }

    private void stopWaiting(ClientCall<?> call) {
        lock.lock();
        try {
            batch.admitHandedIn();
            if (Thread.currentThread().isInterrupted()) {
                fail(call, Reason.INTERRUPTED, "the thread was interrupted", null);
            } else if (call.nanosLeft() <= 0) {
                timeOut(call);
            }
            end(call, NO_HEAP); // If it has still not ended, a full heap ended the wait.
        } catch (OutOfMemoryError full) {
            end(call, NO_HEAP);
        } finally {
            lock.unlock();
        }
    }

    /** Ends an async call that ran out of heap as it began, and returns the exception for its caller. */
    private RpcException withdrawAfter(OutOfMemoryError full, ClientCall<?> call) {
        if (call.queue != null) {
            detachFuture(call);
            end(call, NO_HEAP);
            call.release();
        }
        return call.exception(Reason.BUSY, call.deliveries > 0, FullHeap.REASON, full);
    }

    private <R extends @Nullable Object> CompletableFuture<R> begin(ClientCall<R> call) throws RpcException {
        CallFuture<R> future = new CallFuture<>(this, call);
        lock.lock();
        try {
            if (admit(call)) {
                scheduler.startEvents();
                attachFuture(call, future);
                call.queue().add(call);
                carrier.onBegun(call);
                return future;
            }
        } catch (OutOfMemoryError full) {
            throw withdrawAfter(full, call);
        } finally {
            lock.unlock();
        }
        return CompletableFuture.completedFuture(call.take()); // It was refused, so this throws.
    }

    private <R extends @Nullable Object> void attachFuture(ClientCall<R> call, CallFuture<R> future) {
        call.future = future;
        if (call.maker != null) {
            call.maker.countCalls(1);
        }
        startTimer(call);
    }

    private void startTimer(ClientCall<?> call) {
        call.timer = new TimerWheel.Timer<>(call);
        deadlines.set(call.timer, call.deadline - call.timeoutNanos(), call.timeoutNanos());
        if (!expiry.isPending() || call.deadline - expiryDue < 0) {
            scheduleExpiry(now());
        }
    }

    private void detachFuture(ClientCall<?> call) {
        if (call.future != null && !call.hasEnded()) {
            stopTimer(call);
            call.future = null;
        }
    }

    private void stopTimer(ClientCall<?> call) {
        if (call.timer != null) {
            deadlines.cancel(call.timer);
        }
        if (call.future != null && call.maker != null) {
            call.maker.countCalls(-1);
        }
    }

    private void scheduleExpiry(long now) {
        long delay = deadlines.nanosToNext(now);
        expiryDue = now + delay;
        expiry.cancel();
        expiry.queueAfter(delay);
    }

    private void expire() {
        for (ClientCall<?> call; (call = deadlines.poll(now())) != null; ) {
            try {
                timeOut(call);
            } catch (OutOfMemoryError full) {
                end(call, NO_HEAP);
            }
        }
        if (deadlines.nanosToNext(now()) != Deadlines.FOREVER) {
            scheduleExpiry(now());
        }
    }

    /** Returns false if it has ended the call. */
    private boolean admit(ClientCall<?> call) {
        if (whyClosed != null) {
            return refuse(call, Reason.CLOSED, whyClosed);
        }
        if (call.timeoutNanos() == 0) {
            return refuse(call, Reason.TIMEOUT, "its timeout is not positive");
        }
        // Xids wrap after 2^32 calls, and a call with a long deadline may still have this one.
        if (byXid.get(call.xid()) != null) {
            return refuse(call, Reason.BUSY, "an earlier call still has its xid");
        }
        CallQueue queue = queueFor(call);
        if (queue == null) {
            return refuse(call, Reason.BUSY, "the client has calls to " + MAX_SERVERS + " servers");
        }
        byXid.put(call.xid(), call);
        blockingCalls += call.isAsync() ? 0 : 1;
        call.queue = queue;
        queue.onAdmitted(call);
        String problem = held.add(call);
        return problem == null || refuse(call, Reason.BUSY, problem);
    }

    private boolean refuse(ClientCall<?> call, Reason reason, String problem) {
        fail(call, reason, problem, null);
        return false;
    }

    /** Only one queue can keep calls in order behind one-way ones. Returns null at the limit of servers. */
    private @Nullable CallQueue queueFor(ClientCall<?> call) {
        int depth =
                call.maker == null || call.isOneWay() ? 0 : Math.min(call.maker.depth() + 1, HandlerThread.MAX_DEPTH);
        CallQueue main = depth == 0 ? null : queues.get(new CallQueue.Key(call.server, 0));
        if (main != null && main.hasOneWay()) {
            return main;
        }
        if (lastQueue != null
                && lastQueue.depth() == depth
                && lastQueue.server().equals(call.server)) {
            return lastQueue;
        }
        CallQueue.Key key = new CallQueue.Key(call.server, depth);
        CallQueue queue = queues.get(key);
        if (queue == null) {
            if (queues.size() == MAX_SERVERS && !dropIdleQueue()) {
                return null;
            }
            queue = new CallQueue(this, key);
            queues.put(key, queue);
        }
        lastQueue = queue;
        return queue;
    }

    private boolean dropIdleQueue() {
        lastQueue = null;
        Optional<CallQueue> idle =
                queues.values().stream().filter(CallQueue::isIdle).findFirst();
        idle.ifPresent(queue -> {
            queues.remove(queue.key);
            queue.close();
        });
        return idle.isPresent();
    }

    /** Takes back what it can of the staging memory that stalled servers hold. */
    void shedMemoryFor(CallQueue starved) {
        for (CallQueue queue : queues.values()) {
            if (!queue.equals(starved)) {
                queue.shedMemory();
            }
        }
    }

    public int maxMessageBytes() {
        return limits.maxMessage();
    }

    /** Returns a call that has begun and not ended. */
    public @Nullable ClientCall<?> find(int xid) {
        return byXid.get(xid);
    }

    public boolean isClosed() {
        return whyClosed != null;
    }

    public boolean hasCalls() {
        return byXid.size() > 0;
    }

    public boolean hasBlockingCalls() {
        return blockingCalls > 0;
    }

    /** Makes a work item whose action runs under the lock. It is run again if it finds the heap full. */
    public Work newWork(Runnable action) {
        return scheduler.newWork(() -> lock.run(action));
    }

    /** Schedules the replacement of every connection, since a full heap may have left one inconsistent. Needs no lock or heap. */
    public void recover() {
        recovery.queue();
    }

    void timeOut(ClientCall<?> call) {
        long millis = TimeUnit.NANOSECONDS.toMillis(call.timeoutNanos());
        fail(
                call,
                Reason.TIMEOUT,
                "no reply came within " + millis + " ms" + call.queue().explainDelay(call),
                null);
    }

    /** Ends a call whose future was completed from outside, and frees its memory. Takes the lock. */
    void abandon(ClientCall<?> call) {
        lock.run(() -> {
            detachFuture(call);
            end(call, CANCELLED);
            call.release();
        });
    }

    void fail(ClientCall<?> call, Reason reason, String problem, @Nullable Throwable cause) {
        end(call, new ClientCall.Failure(reason, problem, cause));
    }

    /** Ends a call, unless it has already ended. It works on a full heap. */
    void end(ClientCall<?> call, ClientCall.Ending ending) {
        if (call.hasEnded()) {
            return;
        }
        if (call.queue == null) {
            call.end(ending);
            batch.tell(call);
            return;
        }
        call.queue().giveUp(call);
        byXid.remove(call.xid());
        blockingCalls -= call.isAsync() ? 0 : 1;
        held.remove(call);
        stopTimer(call);
        call.end(ending);
        batch.tell(call);
        try {
            carrier.onEnded(call);
        } catch (OutOfMemoryError full) {
            // Its caller is woken by the next datagram, or at its deadline.
        }
        call.queue().onEnded(call);
    }

    /** Takes the lock. */
    @Override
    public void close() {
        close("the client is closed");
    }

    /** Takes the lock. */
    public void close(String why) {
        lock.lock();
        try {
            if (whyClosed != null) {
                return;
            }
            whyClosed = why;
            queues.values().forEach(CallQueue::stop);
            byXid.values().forEach(call -> fail(call, Reason.CLOSED, why, null));
            queues.values().forEach(CallQueue::close);
            queues.clear();
            lastQueue = null;
        } finally {
            lock.unlock();
        }
        carrier.close();
        scheduler.close();
    }
}
