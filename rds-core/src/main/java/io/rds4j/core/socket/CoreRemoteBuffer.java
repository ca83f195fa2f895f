package io.rds4j.core.socket;

import io.rds4j.ControlMessage;
import io.rds4j.RdmaCookie;
import io.rds4j.RdmaException;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsException;
import io.rds4j.RdsInterruptedException;
import io.rds4j.RdsTimeoutException;
import io.rds4j.RemoteBuffer;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.MappedFiles;
import io.rds4j.core.concurrent.Task;
import io.rds4j.core.concurrent.WaitQueue;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.send.Envelope;
import io.rds4j.core.send.Operation;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Silent operations on one region, whose outcomes go to the caller and not to the socket's notifications. */
final class CoreRemoteBuffer implements RemoteBuffer {
    private static final ByteBuffer[] NO_PAYLOAD = {};

    /** How long a transfer that was given up may take to end by itself, which spares its link. */
    private static final long GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** For a read with no deadline, which might itself be what breaks each link. */
    private static final int MAX_REPEATS = 100;

    private final CoreSocket socket;
    private final RdsAddress owner;
    private final RdmaCookie cookie;
    private final @Nullable Duration ownTimeout;

    CoreRemoteBuffer(CoreSocket socket, RdsAddress owner, RdmaCookie cookie) {
        this(socket, owner, cookie, null);
    }

    private CoreRemoteBuffer(CoreSocket socket, RdsAddress owner, RdmaCookie cookie, @Nullable Duration ownTimeout) {
        this.socket = socket;
        this.owner = owner;
        this.cookie = cookie;
        this.ownTimeout = ownTimeout;
    }

    @Override
    public RemoteBuffer withTimeout(Duration timeout) {
        return new CoreRemoteBuffer(socket, owner, cookie, Objects.requireNonNull(timeout));
    }

    @Override
    public void read(long offset, ByteBuffer into) throws RdsException {
        new BlockingCall(ControlMessage.RdmaArgs.read(cookie, offset, into)).perform();
    }

    @Override
    public void write(long offset, ByteBuffer from) throws RdsException {
        new BlockingCall(ControlMessage.RdmaArgs.write(cookie, offset, from)).perform();
    }

    @Override
    public long fetchAndAdd(long offset, long addend) throws RdsException {
        return new BlockingCall(ControlMessage.FetchAndAdd.of(cookie, offset, addend)).perform();
    }

    @Override
    public long compareAndSwap(long offset, long expected, long value) throws RdsException {
        return new BlockingCall(ControlMessage.CompareAndSwap.of(cookie, offset, expected, value)).perform();
    }

    @Override
    public CompletableFuture<Void> readAsync(long offset, ByteBuffer into) throws RdsException {
        return new AsyncCall<Void>(ControlMessage.RdmaArgs.read(cookie, offset, into), none -> null).start();
    }

    @Override
    public CompletableFuture<Void> writeAsync(long offset, ByteBuffer from) throws RdsException {
        return new AsyncCall<Void>(ControlMessage.RdmaArgs.write(cookie, offset, from), none -> null).start();
    }

    @Override
    public CompletableFuture<Long> fetchAndAddAsync(long offset, long addend) throws RdsException {
        return new AsyncCall<Long>(ControlMessage.FetchAndAdd.of(cookie, offset, addend), old -> old).start();
    }

    @Override
    public CompletableFuture<Long> compareAndSwapAsync(long offset, long expected, long value) throws RdsException {
        return new AsyncCall<Long>(ControlMessage.CompareAndSwap.of(cookie, offset, expected, value), old -> old)
                .start();
    }

    /** One operation and its repeats. It learns its outcome under the protocol's locks. */
    private abstract class Call implements Operation.Completion {
        final IoLoop control = socket.ports.context.control();
        final long timeout = ownTimeout == null ? socket.sender.timeoutNanos() : Deadlines.nanos(ownTimeout);
        long oldValue;
        volatile @Nullable RdmaOutcome outcome;

        private final ControlMessage.Operation asked;
        private final Operation operation;

        // The caller's buffer, which an atomic lacks, and its bounds at the call.
        private final @Nullable ByteBuffer buffer;
        private final int position;
        private final int limit;

        private final AtomicInteger repeats = new AtomicInteger();
        private volatile boolean givenUp;

        Call(ControlMessage.Operation asked) throws RdsException {
            this.asked = asked;
            operation = new Operation(Requests.of(asked), false, this);
            buffer = asked instanceof ControlMessage.RdmaArgs args
                    ? args.buffers().get(0)
                    : null;
            position = buffer == null ? 0 : buffer.position();
            limit = buffer == null ? 0 : buffer.limit();
        }

        /** Called once, under the protocol's locks. */
        abstract void onOutcome();

        /** Returns whether the caller wants a dropped read repeated. Called under the protocol's locks. */
        abstract boolean wantsRepeat();

        final void queue() throws RdsException {
            if (ownTimeout != null && timeout == 0) {
                socket.checkOpen();
                throw new RdsTimeoutException(this + " had no time left, and it never began");
            }
            Envelope envelope = new Envelope(null, null, List.of(operation), true, false);
            boolean queued = false;
            Requests.consume(asked); // First, since another thread may restore the position as soon as it is queued.
            try {
                send(envelope);
                queued = true;
            } finally {
                if (!queued) {
                    restorePosition();
                }
            }
        }

        private void send(Envelope envelope) throws RdsException {
            HeapShortage heap = socket.ports.owner.heap;
            for (long end = HeapShortage.NOT_WAITING; ; end = heap.await(socket, timeout, end)) {
                try {
                    socket.sender.sendOwing(Payload.GATHERED, NO_PAYLOAD, owner, envelope, timeout, true);
                    return;
                } catch (OutOfMemoryError full) {
                    if (!heap.foresaw(full)) {
                        throw full; // On loopback the operation may have run.
                    }
                }
            }
        }

        /** Leaves alone a buffer that the caller has moved on to other bytes. */
        final void restorePosition() {
            if (buffer != null && buffer.position() == limit && buffer.limit() == limit) {
                buffer.position(position);
            }
        }

        @Override
        public final boolean onReadDropped() {
            boolean again = !givenUp
                    && (timeout < Deadlines.FOREVER || repeats.get() < MAX_REPEATS)
                    && MappedFiles.isBacked(
                            Objects.requireNonNull(buffer).duplicate().clear().limit(limit))
                    && wantsRepeat();
            if (again) {
                repeats.incrementAndGet();
            }
            return again;
        }

        @Override
        public final void onEnded(RdmaOutcome ended, long value) {
            boolean unbegun = ended == RdmaOutcome.CANCELLED || ended == RdmaOutcome.UNSUPPORTED;
            oldValue = value;
            outcome = unbegun && repeats.get() > 0 ? RdmaOutcome.DROPPED : ended;
            onOutcome();
        }

        final boolean hasEnded() {
            return outcome != null;
        }

        /** Gives it up, and returns whether nothing can touch the caller's buffer any more. Needs the control lock. */
        final boolean release() {
            givenUp = true;
            return hasEnded() || operation.withdraw() || buffer == null || operation.abandon();
        }

        /** Soon ends a transfer that could not be released. Needs the control lock. */
        final void abort() {
            if (!hasEnded()) {
                operation.abort();
            }
        }

        /** Returns what to throw for an outcome other than success, which is null for an operation that runs on. */
        final RdsException failure(@Nullable RdmaOutcome known, boolean timedOut) {
            if (timedOut && (known == null || known == RdmaOutcome.CANCELLED || known == RdmaOutcome.DROPPED)) {
                return new RdsTimeoutException(
                        this + " did not end within " + Waiter.describe(timeout) + describe(known));
            }
            return new RdmaException(Objects.requireNonNullElse(known, RdmaOutcome.DROPPED), toString());
        }

        final String describe(@Nullable RdmaOutcome known) {
            if (known == null) {
                return ", and it has begun";
            }
            return known == RdmaOutcome.CANCELLED ? ", and it never began" : ", and it has ended as " + known;
        }

        @Override
        public final String toString() {
            String what = asked instanceof ControlMessage.RdmaArgs args
                    ? args.direction().name().toLowerCase(Locale.ROOT)
                    : "atomic";
            return "the RDMA " + what + " at offset " + asked.offset() + " of a region of " + owner.node();
        }
    }

    private final class BlockingCall extends Call {
        /** Only it is woken, however many others wait on the socket. */
        private final Thread caller = Thread.currentThread();

        /** Where the caller waits, once it has given up. */
        private volatile @Nullable WaitQueue ending;

        BlockingCall(ControlMessage.Operation asked) throws RdsException {
            super(asked);
        }

        long perform() throws RdsException {
            long deadline = Deadlines.after(timeout);
            queue();
            try {
                return await(deadline);
            } catch (RdsException failure) {
                restorePosition();
                throw failure;
            } catch (RuntimeException | Error unexpected) { // The wait polls a loop.
                giveUp();
                restorePosition();
                throw unexpected;
            }
        }

        private long await(long deadline) throws RdsException {
            boolean timedOut;
            try {
                timedOut = !hasEnded() && !socket.sender.await(() -> hasEnded() || !socket.isOpen(), deadline);
            } catch (RdsInterruptedException interrupt) {
                giveUp();
                throw new RdsInterruptedException("the wait for " + this + " was interrupted" + describe(outcome));
            }
            if (hasEnded()) {
                timedOut = false;
            } else {
                giveUp();
                if (!timedOut) {
                    throw new RdsClosedException("the socket closed during " + this + describe(outcome));
                }
            }
            RdmaOutcome known = outcome;
            if (known != RdmaOutcome.SUCCESS) {
                throw failure(known, timedOut);
            }
            return oldValue;
        }

        /** Returns once nothing can touch the caller's buffer any more. */
        private void giveUp() {
            if (!control.lock().get(this::release)) {
                WaitQueue waiting = new WaitQueue();
                ending = waiting;
                waiting.awaitUninterruptibly(this::hasEnded, Deadlines.after(GRACE_NANOS));
                control.lock().run(this::abort);
                // This needs nothing of the peer.
                waiting.awaitUninterruptibly(this::hasEnded, Deadlines.after(Deadlines.FOREVER));
            }
        }

        @Override
        boolean wantsRepeat() {
            return true; // The caller keeps the deadline.
        }

        @Override
        void onOutcome() {
            WaitQueue waiting = ending;
            if (waiting != null) {
                waiting.wakeAll();
            }
            if (!Thread.currentThread().equals(caller)) {
                LockSupport.unpark(caller);
            }
            socket.receiver.notifications.closeReceipts(1);
        }
    }

    /** Keeps its deadline on the control loop, and completes its future outside the protocol's locks. */
    private final class AsyncCall<T> extends Call {
        private final CompletableFuture<T> future = new CompletableFuture<>();
        private final LongFunction<@Nullable T> result;
        private final Task completer = Task.of(this::complete);
        private final AtomicBoolean scheduled = new AtomicBoolean();
        private final AtomicBoolean completed = new AtomicBoolean();
        private final long startNanos = timeout < Deadlines.FOREVER ? control.now() : 0;
        private volatile WorkQueue.@Nullable Work timer;
        private volatile boolean expired;

        AsyncCall(ControlMessage.Operation asked, LongFunction<@Nullable T> result) throws RdsException {
            super(asked);
            this.result = result;
        }

        CompletableFuture<T> start() throws RdsException {
            boolean timed = ownTimeout != null && timeout < Deadlines.FOREVER;
            if (timed) {
                timer = control.newWork(this::expire);
            }
            try {
                queue();
            } catch (RdsTimeoutException noRoom) {
                if (!timed) {
                    throw noRoom;
                }
                return CompletableFuture.failedFuture(noRoom);
            }
            if (timed && !hasEnded()) {
                Objects.requireNonNull(timer).queueAfter(Math.max(0, nanosLeft()));
            }
            if (hasEnded()) {
                // An outcome that is known already must not depend on the event thread, which a racing close may have
                // ended.
                complete();
            }
            return future;
        }

        private long nanosLeft() {
            return timeout - (control.now() - startNanos);
        }

        /** With no timeout of its own, the send timeout bounds the repeats alone. */
        @Override
        boolean wantsRepeat() {
            boolean limited = timeout < Deadlines.FOREVER;
            long left = limited ? nanosLeft() : Deadlines.FOREVER;
            if (future.isDone() || (ownTimeout == null && left <= 0)) {
                return false;
            }
            if (limited && timer == null) {
                WorkQueue.Work made = control.newWork(this::expire);
                timer = made;
                made.queueAfter(left);
            }
            return true;
        }

        /** Runs at the deadline, and again when the grace is over. */
        private void expire() {
            if (hasEnded()) {
                return;
            }
            boolean graceOver = expired;
            expired = true;
            if (release()) {
                scheduleCompletion();
            } else if (graceOver) {
                abort();
            } else {
                Objects.requireNonNull(timer).queueAfter(GRACE_NANOS);
            }
        }

        @Override
        void onOutcome() {
            scheduleCompletion();
        }

        private void scheduleCompletion() {
            if (!scheduled.getAndSet(true)) {
                socket.ports.events.execute(completer);
            }
        }

        private void complete() {
            WorkQueue.Work pending = timer;
            if (pending != null) {
                pending.cancel();
            }
            RdmaOutcome known = outcome;
            RdsException failure = known == RdmaOutcome.SUCCESS ? null : failure(known, expired && ownTimeout != null);
            if (completed.getAndSet(true)) {
                return;
            }
            socket.receiver.notifications.closeReceipts(1);
            if (failure == null) {
                future.complete(result.apply(oldValue));
            } else if (!future.isDone()) {
                restorePosition();
                future.completeExceptionally(failure);
            }
        }
    }
}
