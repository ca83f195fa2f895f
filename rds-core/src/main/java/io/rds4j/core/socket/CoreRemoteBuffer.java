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
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.Task;
import io.rds4j.core.concurrent.WaitQueue;
import io.rds4j.core.send.Envelope;
import io.rds4j.core.send.Operation;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Silent operations on one region, whose outcomes go to the caller and not to the socket's notifications. */
final class CoreRemoteBuffer implements RemoteBuffer {
    private static final ByteBuffer[] NO_PAYLOAD = {};

    /** How long a transfer that was given up may take to end by itself, which spares its link. */
    private static final long GRACE_MILLIS = 100;

    private final CoreSocket socket;
    private final RdsAddress owner;
    private final RdmaCookie cookie;

    CoreRemoteBuffer(CoreSocket socket, RdsAddress owner, RdmaCookie cookie) {
        this.socket = socket;
        this.owner = owner;
        this.cookie = cookie;
    }

    @Override
    public void read(long offset, ByteBuffer into) throws RdsException {
        perform(ControlMessage.RdmaArgs.read(cookie, offset, into));
    }

    @Override
    public void write(long offset, ByteBuffer from) throws RdsException {
        perform(ControlMessage.RdmaArgs.write(cookie, offset, from));
    }

    @Override
    public long fetchAndAdd(long offset, long addend) throws RdsException {
        return perform(ControlMessage.FetchAndAdd.of(cookie, offset, addend));
    }

    @Override
    public long compareAndSwap(long offset, long expected, long value) throws RdsException {
        return perform(ControlMessage.CompareAndSwap.of(cookie, offset, expected, value));
    }

    @Override
    public CompletableFuture<Void> readAsync(long offset, ByteBuffer into) throws RdsException {
        return start(ControlMessage.RdmaArgs.read(cookie, offset, into)).thenAccept(unused -> {});
    }

    @Override
    public CompletableFuture<Void> writeAsync(long offset, ByteBuffer from) throws RdsException {
        return start(ControlMessage.RdmaArgs.write(cookie, offset, from)).thenAccept(unused -> {});
    }

    @Override
    public CompletableFuture<Long> fetchAndAddAsync(long offset, long addend) throws RdsException {
        return start(ControlMessage.FetchAndAdd.of(cookie, offset, addend));
    }

    @Override
    public CompletableFuture<Long> compareAndSwapAsync(long offset, long expected, long value) throws RdsException {
        return start(ControlMessage.CompareAndSwap.of(cookie, offset, expected, value));
    }

    private long perform(ControlMessage.Operation asked) throws RdsException {
        long timeout = socket.sender.timeoutNanos();
        long deadline = Deadlines.after(timeout);
        Call call = new Call(asked, null);
        Operation operation = call.queue(timeout);
        try {
            if (!call.hasEnded()
                    && !socket.sender.await(() -> call.hasEnded() || !socket.isOpen(), deadline)
                    && !call.hasEnded()) {
                throw new RdsTimeoutException(
                        call + " did not end within " + Waiter.describe(timeout) + call.giveUp(operation));
            }
        } catch (RdsInterruptedException interrupt) {
            throw new RdsInterruptedException("the wait for " + call + " was interrupted" + call.giveUp(operation));
        }
        if (!call.hasEnded()) {
            throw new RdsClosedException("the socket closed during " + call + call.giveUp(operation));
        }
        return call.result();
    }

    private CompletableFuture<Long> start(ControlMessage.Operation asked) throws RdsException {
        CompletableFuture<Long> future = new CompletableFuture<>();
        Call call = new Call(asked, future);
        call.queue(socket.sender.timeoutNanos());
        // An outcome that is known already must not depend on the event thread, which a racing close may have ended.
        call.run();
        return future;
    }

    /** Learns its outcome under the protocol's locks, and completes its future outside them. */
    private final class Call extends Task implements Operation.Completion {
        private final ControlMessage.Operation asked;
        private final @Nullable CompletableFuture<Long> future;
        private final AtomicBoolean counted = new AtomicBoolean(true);
        private long oldValue;
        private volatile @Nullable RdmaOutcome outcome;

        /** A caller that blocks. Only it is woken, however many others wait on the socket. */
        private final @Nullable Thread blocked;

        /** Where the caller waits, once it has given up. */
        private volatile @Nullable WaitQueue givenUp;

        Call(ControlMessage.Operation asked, @Nullable CompletableFuture<Long> future) {
            this.asked = asked;
            this.future = future;
            blocked = future == null ? Thread.currentThread() : null;
        }

        Operation queue(long timeout) throws RdsException {
            Operation operation = new Operation(Requests.of(asked), false, this);
            socket.sender.sendOwing(
                    Payload.GATHERED,
                    NO_PAYLOAD,
                    owner,
                    new Envelope(null, null, List.of(operation), true, false),
                    timeout,
                    true);
            Requests.consume(asked);
            return operation;
        }

        @Override
        public void onEnded(RdmaOutcome ended, long value) {
            oldValue = value;
            outcome = ended;
            WaitQueue caller = givenUp;
            if (caller != null) {
                caller.wakeAll();
            }
            if (future == null) {
                if (!Thread.currentThread().equals(blocked)) {
                    LockSupport.unpark(blocked);
                }
                socket.receiver.notifications.closeReceipts(1);
            } else {
                socket.ports.events.execute(this);
            }
        }

        /** Makes sure that nothing touches the caller's buffer any more, and returns how that went, for a message. */
        String giveUp(Operation operation) {
            BriefLock lock = socket.ports.context.control().lock();
            if (lock.get(operation::withdraw)) {
                return ", and it never began";
            }
            if (!(asked instanceof ControlMessage.RdmaArgs)) {
                return ", and it has begun";
            }
            WaitQueue caller = new WaitQueue();
            givenUp = caller;
            caller.awaitUninterruptibly(this::hasEnded, Deadlines.after(TimeUnit.MILLISECONDS.toNanos(GRACE_MILLIS)));
            lock.run(() -> {
                if (!hasEnded()) {
                    operation.abort();
                }
            });
            // This needs nothing of the peer.
            caller.awaitUninterruptibly(this::hasEnded, Deadlines.after(Deadlines.FOREVER));
            return ", and it has ended as " + outcome;
        }

        boolean hasEnded() {
            return outcome != null;
        }

        long result() throws RdmaException {
            if (outcome != RdmaOutcome.SUCCESS) {
                throw new RdmaException(Objects.requireNonNull(outcome), toString());
            }
            return oldValue;
        }

        @Override
        public void run() {
            if (future != null && hasEnded()) {
                if (counted.getAndSet(false)) {
                    socket.receiver.notifications.closeReceipts(1);
                }
                try {
                    future.complete(result());
                } catch (RdmaException failure) {
                    future.completeExceptionally(failure);
                }
            }
        }

        @Override
        public String toString() {
            String what = asked instanceof ControlMessage.RdmaArgs args
                    ? args.direction().name().toLowerCase(Locale.ROOT)
                    : "atomic";
            return "the RDMA " + what + " at offset " + asked.offset() + " of a region of " + owner.node();
        }
    }
}
