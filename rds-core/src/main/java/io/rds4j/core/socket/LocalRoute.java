package io.rds4j.core.socket;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.flow.Resources;
import io.rds4j.core.flow.Standing;
import io.rds4j.core.flow.Waiters;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.receive.Inbox;
import io.rds4j.core.receive.Ports;
import io.rds4j.core.send.Destination;
import io.rds4j.core.send.Envelope;
import io.rds4j.core.send.Operation;
import io.rds4j.core.send.Route;
import io.rds4j.core.send.SendAccount;
import io.rds4j.core.transport.RdmaRequest;
import io.rds4j.core.wire.Header;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Hands datagrams to a socket of the same node, on the sender's thread. Only a datagram that cannot wait with its
 * sender is ever pending, and the control thread hands that over when the port has room.
 */
final class LocalRoute implements Route {
    private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

    private final Resources resources;
    private final Destination owner;
    private final SendAccount account;
    private final RdsAddress source;
    private final Ports sourcePorts;
    private final RdsAddress destination;
    private final Ports destinationPorts;

    // Its place among the senders that wait for the port.
    private final Ring.Link<Runnable> forPort = new Ring.Link<>(this::wake);
    private final BriefLock waitLock = BriefLock.innermost();
    private volatile @Nullable Waiters portWaiters;
    private volatile boolean woken;

    private final BriefLock lock = new BriefLock();
    private final ArrayDeque<Deferred> deferred = new ArrayDeque<>(0);
    private final WorkQueue.Work handOver;
    private volatile long deferredBytes;
    private volatile boolean retired;

    private record Deferred(ByteBuffer payload, Envelope envelope) {
        int charge() {
            return payload.capacity() + RdsSocket.DATAGRAM_OVERHEAD_BYTES;
        }
    }

    LocalRoute(
            Resources resources,
            Destination owner,
            RdsAddress source,
            Ports sourcePorts,
            RdsAddress destination,
            Ports destinationPorts) {
        this.resources = resources;
        this.owner = owner;
        account = owner.account;
        this.source = source;
        this.sourcePorts = sourcePorts;
        this.destination = destination;
        this.destinationPorts = destinationPorts;
        handOver = resources.loops().control().newUnlockedWork(this::handOver);
    }

    @Override
    public <T> @Nullable SendStatus offer(Payload<T> form, T payload, int length, Envelope envelope) {
        if (retired || account.isClosed()) {
            return null;
        }
        SendStatus status = envelope.silent() ? SendStatus.QUEUED : admit(length);
        if (deferredBytes > 0 && status == SendStatus.QUEUED && !envelope.silent()) {
            status = SendStatus.FULL;
        }
        if (status != SendStatus.QUEUED) {
            return envelope.eager() ? defer(form, payload, length, envelope, status) : status;
        }
        boolean operated = envelope.operations().isEmpty() || operate(envelope.operations());
        if (!envelope.silent()) {
            Delivery outcome = send(form, payload, length, envelope, operated);
            resources.counters().countSent(length);
            account.record(1, outcome, envelope.receipt());
            passTurnOn();
        }
        if (!envelope.operations().isEmpty()) {
            owner.wake();
        }
        return SendStatus.QUEUED;
    }

    private <T> @Nullable SendStatus defer(
            Payload<T> form, T payload, int length, Envelope envelope, SendStatus refusal) {
        int charge = length + RdsSocket.DATAGRAM_OVERHEAD_BYTES;
        return lock.get(() -> {
            if (retired || account.isClosed()) {
                return null;
            }
            if (!account.admits(Standing.STALLED, deferredBytes, 0, charge, Long.MAX_VALUE)
                    || !resources
                            .shares()
                            .admitsDeferred(Standing.STALLED, deferredBytes == 0, deferredBytes, charge)) {
                return refusal;
            }
            Deferred waiting = new Deferred(ByteBuffer.allocate(length), envelope);
            deferred.add(waiting);
            form.moveTo(payload, length, waiting.payload, 0);
            account.charge(1, charge);
            addDeferred(charge);
            resources.counters().countSent(length);
            handOver.queue();
            return SendStatus.QUEUED;
        });
    }

    private void handOver() {
        lock.run(() -> {
            for (Deferred next;
                    (next = deferred.peek()) != null && admit(next.payload.capacity()) == SendStatus.QUEUED; ) {
                settleOldest(send(Payload.SINGLE, next.payload, next.payload.capacity(), next.envelope, true));
                passTurnOn();
            }
        });
    }

    boolean isIdle() {
        return lock.get(deferred::isEmpty);
    }

    /** Gives up what is pending, and returns how many datagrams that was. */
    long cancel() {
        return lock.get(() -> {
            long count = deferred.size();
            while (!deferred.isEmpty()) {
                settleOldest(Delivery.CANCELLED);
            }
            if (account.isClosed()) {
                retire();
            }
            return count;
        });
    }

    private void settleOldest(Delivery outcome) {
        Deferred oldest = deferred.remove();
        addDeferred(-oldest.charge());
        account.settle(1, oldest.charge(), outcome, oldest.envelope.receipt());
        owner.wake();
    }

    private void addDeferred(long bytes) {
        long before = deferredBytes;
        deferredBytes = before + bytes;
        resources.memory().sending().charge(bytes);
        resources.shares().addStalled(bytes);
        account.addStalled(bytes);
    }

    /** The port wakes one waiter, and each that gets through wakes the next. */
    private void passTurnOn() {
        if (woken) {
            woken = false;
            Waiters others = portWaiters;
            if (others != null) {
                others.onRelease();
            }
        }
    }

    private void wake() {
        woken = true;
        if (deferredBytes > 0) {
            handOver.queue();
        }
        owner.wake();
    }

    /** Carries out each operation until one is refused, and returns whether none was. */
    private boolean operate(List<Operation> operations) {
        boolean going = true;
        for (int i = 0; i < operations.size(); i++) {
            Operation operation = operations.get(i);
            if (!going) {
                account.recordOperation(operation, RdmaOutcome.CANCELLED, 0);
                continue;
            }
            going = operation.request instanceof RdmaRequest.Update update
                    ? update(operation, update)
                    : transfer(operation, (RdmaRequest.Transfer) operation.request);
        }
        return going;
    }

    private boolean transfer(Operation operation, RdmaRequest.Transfer transfer) {
        boolean done = destinationPorts.regions().transfer(transfer);
        Counter served = transfer.isRead() ? Counter.REGION_BYTES_READ : Counter.REGION_BYTES_WRITTEN;
        resources
                .counters()
                .add(served, transfer.local().length() - transfer.local().remaining());
        return record(operation, done, 0);
    }

    private boolean update(Operation operation, RdmaRequest.Update update) {
        try {
            OptionalLong old = destinationPorts.regions().update(update);
            return record(operation, old.isPresent(), old.orElse(0));
        } catch (UncheckedIOException deviceFailed) {
            account.recordOperation(operation, RdmaOutcome.DROPPED, 0);
            return false;
        }
    }

    private boolean record(Operation operation, boolean done, long oldValue) {
        account.recordOperation(operation, done ? RdmaOutcome.SUCCESS : RdmaOutcome.REMOTE_ERROR, oldValue);
        return done;
    }

    private <T> Delivery send(Payload<T> form, T payload, int length, Envelope envelope, boolean operated) {
        Delivery outcome = Delivery.DELIVERED;
        Ports.Run run = operated ? destinationPorts.begin(destination.port(), null) : null;
        if (run != null) {
            try {
                RdmaRequest.Transfer transfer = envelope.transfer();
                if (transfer != null) {
                    destinationPorts.onRegionUsed(destination.port(), transfer.key(), false);
                }
                run.deliver(source, envelope.cookie(), form, payload, length);
            } catch (OutOfMemoryError full) {
                if (envelope.operations().isEmpty()) {
                    throw full;
                }
                form.consume(payload);
                outcome = Delivery.CANCELLED; // The sender must not try again, since that would repeat the operation.
            } finally {
                run.end();
            }
        } else {
            form.consume(payload);
            if (!operated) {
                outcome = Delivery.OPERATION_FAILED;
            } else if (destination.port() == Header.PING_PORT) {
                answerPing();
            } else {
                outcome = Delivery.NO_SUCH_PORT;
                resources.counters().increment(Counter.DROPPED_NO_SUCH_PORT);
            }
        }
        owner.onOutcome(outcome);
        return outcome;
    }

    @Override
    public boolean lacksRdma() {
        return false;
    }

    @Override
    public int offerAll(ByteBuffer[] payloads, int from, int to) {
        int next = from;
        try {
            while (next < to
                    && offer(Payload.SINGLE, payloads[next], payloads[next].remaining(), Envelope.PLAIN)
                            == SendStatus.QUEUED) {
                next++;
            }
        } catch (OutOfMemoryError full) {
            // The caller must learn how many were queued. It sends the next one by itself.
        }
        return next - from;
    }

    @Override
    public boolean watchCongestion() {
        return !retired && admit(0) == SendStatus.CONGESTED;
    }

    @Override
    public boolean isPeerDown() {
        return false;
    }

    @Override
    public boolean isRetired() {
        return retired;
    }

    @Override
    public boolean retireIfUnused() {
        return lock.get(() -> {
            if (deferred.isEmpty() && !owner.watched) {
                retire();
            }
            return retired;
        });
    }

    private void retire() {
        retired = true;
        waitFor(null);
        owner.wake();
    }

    @Override
    public @Nullable IoLoop loop() {
        return null;
    }

    /** Says whether the port takes a datagram now. If not, {@link #wake} runs when it may. */
    private SendStatus admit(int length) {
        if (!destinationPorts.congestion().isCongested(destination.port())
                && !resources.memory().isHigh()) {
            return SendStatus.QUEUED;
        }
        Inbox inbox = destinationPorts.inbox(destination.port());
        if (inbox == null || judge(inbox, length) == SendStatus.QUEUED) {
            return SendStatus.QUEUED;
        }
        waitFor(inbox.room.localSenders());
        return judge(inbox, length);
    }

    private static SendStatus judge(Inbox inbox, int length) {
        if (inbox.isCongested()) {
            return SendStatus.CONGESTED;
        }
        return inbox.room.takesLocal(length) ? SendStatus.QUEUED : SendStatus.FULL;
    }

    /** Moves to the waiters of the socket that has the port now, or with null leaves them. */
    private void waitFor(@Nullable Waiters waiters) {
        waitLock.lock();
        try {
            Waiters before = portWaiters;
            if (before != null && !before.equals(waiters)) {
                before.remove(forPort);
            }
            portWaiters = waiters;
            if (waiters != null) {
                waiters.add(forPort);
            }
        } finally {
            waitLock.unlock();
        }
    }

    private void answerPing() {
        resources.counters().increment(Counter.PINGS);
        Ports.Run run =
                sourcePorts.congestion().isCongested(source.port()) ? null : sourcePorts.begin(source.port(), null);
        if (run == null) {
            resources.counters().increment(Counter.DROPPED_PONGS);
            return;
        }
        try {
            run.deliver(destination, null, Payload.SINGLE, EMPTY.duplicate(), 0);
        } catch (OutOfMemoryError full) {
            resources.counters().increment(Counter.DROPPED_PONGS);
        } finally {
            run.end();
        }
    }
}
