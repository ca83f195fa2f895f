package io.rds4j.core.send;

import io.rds4j.Delivery;
import io.rds4j.RdmaOutcome;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.flow.Counters;
import io.rds4j.core.transport.RdmaChannel;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A queue's RDMA operations. They are kept beside the send log, since only a silent read is ever sent again. They start in order, whatever
 * datagrams wait, and hold back later datagrams by the log's barrier.
 *
 * <p>The queue's lock guards the lists. Whatever ends an operation needs the control lock or the loop's, and takes the queue's itself.
 */
public final class OperationQueue {
    private final SendQueue queue;
    private final Counters counters;
    private final Ring<Operation> waiting = new Ring<>();
    private final Ring<Operation> started = new Ring<>();

    /** The sequences of datagrams whose operations succeeded, in order. Some may have been acknowledged since. */
    private final ArrayDeque<Long> succeeded = new ArrayDeque<>(0);

    /** The last read that went back to waiting since an operation started. The next goes behind it, which keeps their order. */
    private @Nullable Operation lastRequeued;

    /** Whether there is a link that the peer is known to use. One that may yet lose a simultaneous connect would drop what it was given. */
    public boolean open;

    OperationQueue(SendQueue queue, Counters counters) {
        this.queue = queue;
        this.counters = counters;
    }

    boolean isEmpty() {
        return waiting.isEmpty() && started.isEmpty();
    }

    /** It allocates nothing. */
    void add(Flow flow, Envelope envelope, long sequence) {
        Operation previous = null;
        for (int i = 0; i < envelope.operations().size(); i++) {
            Operation operation = envelope.operations().get(i);
            operation.sequence = sequence;
            operation.hasDatagram = !envelope.silent();
            if (previous != null) {
                previous.follower = operation;
                previous.holdsDatagram = operation.holdsDatagram = operation.fenced = true;
            }
            previous = operation;
            flow.account.pendingOperations.incrementAndGet();
            enqueue(operation, flow);
        }
        onEnqueued();
    }

    private void enqueue(Operation operation, Flow flow) {
        operation.flow = flow;
        flow.operations++;
        flow.waitingOperations.add(operation.inFlow);
        waiting.add(operation.inLane);
    }

    private static void dequeue(Operation operation) {
        operation.inFlow.unlink();
        operation.inLane.unlink();
    }

    private Operation oldestWaiting() {
        return Objects.requireNonNull(waiting.first());
    }

    /**
     * Takes over the operations of a send queue that has no link. Its send log, which may have been empty, has just been appended to
     * this queue's from the sequence {@code first} on.
     */
    void adopt(OperationQueue other, long first, boolean logWasEmpty, long shift) {
        for (Operation operation; (operation = other.waiting.first()) != null; ) {
            enqueue(operation, queue.flows.successor(operation.flow()));
            operation.sequence = logWasEmpty ? first : Math.max(first, operation.sequence + shift);
        }
        onEnqueued();
    }

    public void markBeforeDown() {
        queue.lock.run(() -> waiting.toList().forEach(operation -> operation.beforeDown = true));
    }

    /** Retransmissions go first, or operations that keep failing the link would keep every datagram from arriving. */
    public boolean canStart() {
        Operation last = started.last();
        return open
                && !(queue.log.isResending() && queue.log.hasUnsent())
                && !waiting.isEmpty()
                && (last == null
                        || (last.issued && !oldestWaiting().fenced && started.size() < RdmaChannel.MAX_IN_FLIGHT));
    }

    /** Returns the next operation, if it may start now. From here on it cannot be cancelled. It allocates nothing. */
    @Nullable
    public Operation start() {
        queue.lock.lock();
        try {
            if (!canStart()) {
                return null;
            }
            lastRequeued = null;
            Operation operation = oldestWaiting();
            dequeue(operation);
            started.add(operation.inStarted);
            return operation;
        } finally {
            queue.lock.unlock();
        }
    }

    /** Puts it among the link's unanswered operations too, if the link keeps those. It allocates nothing. */
    public void onIssued(Operation operation, @Nullable Ring<Operation> unanswered) {
        queue.lock.lock();
        try {
            if (unanswered != null) {
                unanswered.add(operation.inLink);
            }
            operation.issued = true;
            moveBarrier();
        } finally {
            queue.lock.unlock();
        }
    }

    /** The log is about to be sent again. A datagram must not go a second time until its operation is known to have worked. */
    void onRewind() {
        for (Operation operation = started.first(); operation != null; operation = started.after(operation.inStarted)) {
            operation.holdsDatagram = true;
        }
        moveBarrier();
    }

    /** Ends an operation that has started. */
    public void end(Operation operation, RdmaOutcome outcome, long oldValue) {
        if (outcome == RdmaOutcome.DROPPED && queue.lock.get(() -> requeue(operation))) {
            return;
        }
        if (outcome != RdmaOutcome.SUCCESS && operation.hasDatagram) {
            // A peer takes nothing that follows an operation which it refuses.
            Delivery ifBegun = outcome == RdmaOutcome.REMOTE_ERROR ? Delivery.OPERATION_FAILED : Delivery.UNKNOWN;
            queue.transmitter.edit((sequence, ports, begun) ->
                    sequence != operation.sequence ? null : begun ? ifBegun : Delivery.OPERATION_FAILED);
        }
        queue.lock.run(() -> {
            finish(operation);
            while (!succeeded.isEmpty() && succeeded.getFirst() <= queue.log.released()) {
                succeeded.removeFirst();
            }
            if (outcome == RdmaOutcome.SUCCESS && operation.hasDatagram) {
                succeeded.add(operation.sequence);
            }
            settle(operation, outcome, oldValue);
            Operation follower = operation.follower;
            if (outcome != RdmaOutcome.SUCCESS && follower != null && follower.inLane.isLinked()) {
                settle(follower, RdmaOutcome.CANCELLED, 0);
            }
            moveBarrier();
        });
    }

    private static void finish(Operation operation) {
        operation.inStarted.unlink();
        operation.inLink.unlink();
    }

    /** Puts a read that is to be repeated ahead of the operations that have not started. It holds back no more datagrams than they do. */
    private boolean requeue(Operation read) {
        if (!read.rewind()) {
            return false;
        }
        finish(read);
        read.sequence = waiting.isEmpty() ? queue.log.nextSequence() : oldestWaiting().sequence;
        read.flow().waitingOperations.add(read.inFlow);
        waiting.addAfter(lastRequeued == null ? null : lastRequeued.inLane, read.inLane);
        lastRequeued = read;
        moveBarrier();
        return true;
    }

    /** Ends some of the operations that have not started. Their datagrams end as {@code OPERATION_FAILED}. */
    public void cancel(Predicate<Operation> which, RdmaOutcome outcome) {
        cancel(queue.lock.get(() -> waiting.toList().stream().filter(which).toList()), outcome);
    }

    /** Cancels an operation unless it has started or ended, and returns whether it did. */
    boolean withdraw(Operation operation) {
        return queue.lock.get(operation.inLane::isLinked) && cancel(List.of(operation), RdmaOutcome.CANCELLED);
    }

    private boolean cancel(List<Operation> chosen, RdmaOutcome outcome) {
        if (chosen.isEmpty()) {
            return false;
        }
        // With the transmitter shut out, so that it can neither start one nor send its datagram meanwhile.
        boolean any = queue.transmitter.whileHalted(() -> cancelHalted(chosen, outcome));
        queue.transmitter.transmit();
        return any;
    }

    /** Cancels the operations that have not started, of a flow whose datagrams have been given up. The transmitter is halted. */
    void giveUp(Flow flow) {
        started.toList().forEach(operation -> operation.orphaned |= flow.equals(operation.flow));
        for (Operation operation; (operation = flow.waitingOperations.first()) != null; ) {
            settle(operation, RdmaOutcome.CANCELLED, 0);
        }
        moveBarrier();
    }

    /** Gives up what was meant for the peer's previous incarnation: the next has neither those regions nor what was written to them. */
    void forget() {
        queue.transmitter.whileHalted(() -> {
            Set<Long> sequences = new HashSet<>(succeeded);
            succeeded.clear();
            for (Operation operation : started.toList()) {
                operation.orphaned = true;
                if (operation.hasDatagram) {
                    sequences.add(operation.sequence);
                }
            }
            if (!sequences.isEmpty()) {
                queue.log.remove((sequence, ports, begun) -> sequences.contains(sequence) ? Delivery.CANCELLED : null);
            }
            return cancelHalted(waiting.toList(), RdmaOutcome.CANCELLED);
        });
    }

    private boolean cancelHalted(List<Operation> candidates, RdmaOutcome outcome) {
        List<Operation> chosen = candidates.stream()
                .filter(operation -> operation.inLane.isLinked())
                .toList();
        Set<Long> sequences = chosen.stream()
                .filter(operation -> operation.hasDatagram)
                .map(operation -> operation.sequence)
                .collect(Collectors.toSet());
        if (!sequences.isEmpty()) {
            queue.log.remove(
                    (sequence, ports, begun) -> sequences.contains(sequence) ? Delivery.OPERATION_FAILED : null);
        }
        chosen.forEach(operation -> settle(operation, outcome, 0));
        moveBarrier();
        return !chosen.isEmpty();
    }

    private void settle(Operation operation, RdmaOutcome outcome, long oldValue) {
        Flow flow = operation.flow();
        if (operation.equals(lastRequeued)) {
            lastRequeued = operation.inLane.isLinked() ? waiting.before(operation.inLane) : null;
        }
        dequeue(operation);
        flow.operations--;
        flow.account.settleOperation(outcome, () -> operation.report(counters, outcome, oldValue));
        flow.wakeSenders();
    }

    private void moveBarrier() {
        long barrier = waiting.isEmpty() ? Long.MAX_VALUE : oldestWaiting().sequence;
        for (Operation operation = started.first(); operation != null; operation = started.after(operation.inStarted)) {
            if (!operation.issued || (operation.hasDatagram && operation.holdsDatagram)) {
                barrier = operation.sequence;
                break;
            }
        }
        queue.log.setBarrier(barrier);
    }

    /** Moves the barrier for operations that have just been queued, with no allocation. */
    private void onEnqueued() {
        if (!waiting.isEmpty()) {
            queue.log.lowerBarrier(oldestWaiting().sequence);
        }
    }
}
