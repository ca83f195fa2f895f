package io.rds4j.rpc.client;

import io.rds4j.RdsAddress;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.CallbackExecutor;
import io.rds4j.core.concurrent.TimerWheel;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.Credential;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.RpcException;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.spi.ClientProvider;
import io.rds4j.rpc.support.FullHeap;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** All calls of one client. It admits each call, and ends it exactly once. */
public final class CallTable implements ClientProvider.Client<Procedure<?, ?>, Credential, RpcException> {
    static final int MAX_SERVERS = 4096;

    private static final String IS_CLOSED = "the client is closed";
    static final ClientCall.Failure NO_HEAP = new ClientCall.Failure(Reason.BUSY, FullHeap.REASON, null);

    /** Made in advance, for when the heap is too full to make an exception. */
    final RpcException heapWasFull = new RpcException(Reason.BUSY, true, "a call failed: " + FullHeap.REASON, null);

    final ClientCarrier carrier;
    final StagingMemory staging;
    final Random random = new Random();

    private final BriefLock lock;
    private final ChunkLimits limits;
    private final int maxCalls;

    /** Starts at random, so that a restarted client does not accept replies to its predecessor. */
    private final AtomicInteger xids = new AtomicInteger(random.nextInt());

    private final Map<Integer, ClientCall<?>> byXid = new HashMap<>();

    /** The least recently used comes first. */
    private final Map<RdsAddress, CallQueue> queues = new LinkedHashMap<>(16, 0.75f, true);

    private final WorkQueue timers = new WorkQueue("rds4j-rpc-timers", System::nanoTime);

    /** Completes futures. It has no thread before the first async call. */
    final CallbackExecutor events = new CallbackExecutor("rds4j-rpc-events", false, timers::newWork);

    /** The deadlines of async calls. One work item serves them all, so that a call that ends in time wakes no thread. */
    private final TimerWheel<ClientCall<?>> deadlines = new TimerWheel<>();

    private final Work expiry = newWork(this::expire);
    private long expiryDue;
    private int asyncCalls;
    private final Work recovery = newWork(() -> List.copyOf(queues.values()).forEach(CallQueue::recover));

    private boolean closed;

    private CallTable(ClientCarrier carrier, int maxMessageBytes, int maxCalls) {
        this.carrier = carrier;
        this.maxCalls = maxCalls;
        lock = carrier.lock();
        limits = carrier.profile().limits(maxMessageBytes);
        staging = new StagingMemory(maxMessageBytes);
    }

    public static CallTable start(ClientCarrier carrier, int maxMessageBytes, int maxCalls) {
        CallTable calls = new CallTable(carrier, maxMessageBytes, maxCalls);
        calls.timers.start();
        carrier.start(calls);
        return calls;
    }

    /** Takes the lock. */
    @Override
    public @Nullable Object call(
            RdsAddress server,
            Procedure<?, ?> procedure,
            @Nullable Object arguments,
            long timeoutNanos,
            Credential credential,
            List<ByteBuffer> results)
            throws RpcException {
        try {
            return perform(create(server, procedure, timeoutNanos).encode(arguments, credential, results));
        } catch (OutOfMemoryError full) {
            throw heapWasFull;
        }
    }

    /** Takes the lock. */
    @Override
    public CompletableFuture<?> callAsync(
            RdsAddress server,
            Procedure<?, ?> procedure,
            @Nullable Object arguments,
            long timeoutNanos,
            Credential credential,
            List<ByteBuffer> results) {
        try {
            return begin(create(server, procedure, timeoutNanos).encode(arguments, credential, results));
        } catch (RpcException refusal) {
            return CompletableFuture.failedFuture(refusal);
        } catch (OutOfMemoryError full) {
            return CompletableFuture.failedFuture(heapWasFull);
        }
    }

    private <R extends @Nullable Object> ClientCall<R> create(
            RdsAddress server, Procedure<?, R> procedure, long nanos) {
        return new ClientCall<>(nextXid(), Objects.requireNonNull(server, "server"), procedure, nanos, limits, carrier);
    }

    /** Needs no lock. */
    public int nextXid() {
        return xids.incrementAndGet();
    }

    private <R extends @Nullable Object> R perform(ClientCall<R> call) throws RpcException {
        Thread caller = Thread.currentThread();
        if (caller.isInterrupted()) {
            throw call.exception(Reason.INTERRUPTED, false, "the thread was interrupted", null);
        }
        call.waiter = caller;
        lock.lock();
        try {
            admit(call).add(call);
        } catch (OutOfMemoryError full) {
            throw withdrawAfter(full, call);
        } finally {
            lock.unlock();
        }
        try {
            carrier.await(call);
        } catch (OutOfMemoryError full) {
            // The call ends below.
        } finally {
            if (!call.hasEnded()) {
                stopWaiting(call);
            }
        }
        return call.take();
    }

    private void stopWaiting(ClientCall<?> call) {
        lock.lock();
        try {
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

    /** Ends a call that ran out of heap as it began, and returns the exception for its caller. */
    private RpcException withdrawAfter(OutOfMemoryError full, ClientCall<?> call) {
        if (call.queue != null) {
            detachFuture(call);
            end(call, NO_HEAP);
            call.withdraw();
        }
        return call.exception(Reason.BUSY, call.deliveries > 0, FullHeap.REASON, full);
    }

    private <R extends @Nullable Object> CompletableFuture<R> begin(ClientCall<R> call) throws RpcException {
        lock.lock();
        try {
            CallQueue queue = admit(call);
            events.start();
            CallFuture<R> future = new CallFuture<>(this, call);
            attachFuture(call, future);
            queue.add(call);
            carrier.onFuture();
            return future;
        } catch (OutOfMemoryError full) {
            throw withdrawAfter(full, call);
        } finally {
            lock.unlock();
        }
    }

    private <R extends @Nullable Object> void attachFuture(ClientCall<R> call, CallFuture<R> future) {
        call.future = future;
        asyncCalls++;
        long now = System.nanoTime();
        deadlines.set(future.timer, now, call.deadline - now);
        if (!expiry.isPending() || call.deadline - expiryDue < 0) {
            scheduleExpiry(now);
        }
    }

    private void detachFuture(ClientCall<?> call) {
        if (call.future != null) {
            deadlines.cancel(call.future.timer);
            call.future = null;
            asyncCalls--;
        }
    }

    private void scheduleExpiry(long now) {
        long delay = deadlines.nanosToNext(now);
        expiryDue = now + delay;
        expiry.cancel();
        expiry.queueAfter(delay);
    }

    private void expire() {
        for (ClientCall<?> call; (call = deadlines.poll(System.nanoTime())) != null; ) {
            try {
                timeOut(call);
            } catch (OutOfMemoryError full) {
                end(call, NO_HEAP);
            }
        }
        if (asyncCalls > 0) {
            scheduleExpiry(System.nanoTime());
        }
    }

    private CallQueue admit(ClientCall<?> call) throws RpcException {
        if (closed) {
            throw call.exception(Reason.CLOSED, false, IS_CLOSED, null);
        }
        if (call.timeoutNanos == 0) {
            throw call.exception(Reason.TIMEOUT, false, "its timeout is not positive", null);
        }
        // Xids wrap after 2^32 calls, and a call with a long deadline may still have this one.
        if (byXid.size() >= maxCalls || byXid.containsKey(call.key)) {
            throw call.exception(Reason.BUSY, false, "the client has " + byXid.size() + " calls; see maxCalls", null);
        }
        CallQueue queue = queues.get(call.server);
        if (queue == null) {
            if (queues.size() == MAX_SERVERS && !dropIdleQueue()) {
                throw call.exception(Reason.BUSY, false, "the client has calls to " + MAX_SERVERS + " servers", null);
            }
            queue = new CallQueue(this, call.server);
            queues.put(call.server, queue);
        }
        call.queue = queue;
        byXid.put(call.key, call);
        return queue;
    }

    private boolean dropIdleQueue() {
        Optional<CallQueue> idle =
                queues.values().stream().filter(CallQueue::isIdle).findFirst();
        idle.ifPresent(queue -> {
            queues.remove(queue.server());
            queue.close();
        });
        return idle.isPresent();
    }

    public int maxMessageBytes() {
        return limits.maxMessage();
    }

    /** Returns a call that has begun and not ended. */
    public @Nullable ClientCall<?> find(int xid) {
        return byXid.get(xid);
    }

    /** Returns whether any async call is in progress. */
    public boolean hasFutures() {
        return asyncCalls > 0;
    }

    /** Makes a work item whose action runs under the lock. It is run again if it finds the heap full. */
    public Work newWork(Runnable action) {
        return timers.newWork(() -> lock.run(action));
    }

    /**
     * Schedules the replacement of every connection, since a full heap may have left one inconsistent. Needs no lock or
     * heap.
     */
    public void recover() {
        recovery.queue();
    }

    private void timeOut(ClientCall<?> call) {
        long millis = TimeUnit.NANOSECONDS.toMillis(call.timeoutNanos);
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
            fail(call, Reason.CLOSED, "it was cancelled", null);
            call.withdraw();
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
        byXid.remove(call.key);
        call.end(ending);
        CallFuture<?> future = call.future;
        if (future != null) {
            detachFuture(call);
            future.onEnded();
        } else if (!Thread.currentThread().equals(call.waiter)) {
            LockSupport.unpark(call.waiter);
        }
        try {
            carrier.onEnded(call);
        } catch (OutOfMemoryError full) {
            // The server is not told that the call was given up.
        }
        call.queue().onEnded(call);
    }

    /** Fails every call, as when the carrier has stopped. */
    public void failAll(String problem) {
        queues.values().forEach(CallQueue::close);
        queues.clear();
        List.copyOf(byXid.values()).forEach(call -> fail(call, Reason.CLOSED, problem, null));
    }

    /** Takes the lock. */
    @Override
    public void close() {
        lock.lock();
        try {
            if (closed) {
                return;
            }
            closed = true;
            failAll(IS_CLOSED);
        } finally {
            lock.unlock();
        }
        carrier.close();
        timers.destroy(System.nanoTime());
        events.shutdown();
    }
}
