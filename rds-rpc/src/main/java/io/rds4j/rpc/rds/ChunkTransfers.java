package io.rds4j.rpc.rds;

import io.rds4j.ControlMessage.RdmaArgs;
import io.rds4j.ControlMessage.RdmaStatus;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdmaCookie;
import io.rds4j.RdmaException;
import io.rds4j.RdmaFlag;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.support.ResultLatch;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** A server's RDMA reads and writes. Their statuses arrive through the socket's reader. Thread-safe. */
final class ChunkTransfers {
    private static final Set<RdmaFlag> FLAGS = Set.of(RdmaFlag.SILENT, RdmaFlag.NOTIFY);

    /** The call that a transfer is for. */
    interface Owner {
        RdsAddress source();

        boolean isWanted();

        /** Called when the transfer timeout has passed. The owner should cancel the operations that have not begun. */
        void onStalled();

        /** Called for an operation that outlasts its transfer. It may touch its buffer until {@code ended} completes. */
        void onStraggler(CompletableFuture<Void> ended);
    }

    private record Pending(Transfer transfer, long token, ResultLatch<RdmaOutcome> outcome) {}

    private final RdsSocket socket;
    private final long timeoutNanos;
    private final AtomicLong tokens = new AtomicLong();
    private final Map<Long, Pending> pending = new ConcurrentHashMap<>();
    private final Map<Long, CompletableFuture<Void>> stragglers = new ConcurrentHashMap<>();

    ChunkTransfers(RdsSocket socket, long timeoutNanos) {
        this.socket = socket;
        this.timeoutNanos = timeoutNanos;
    }

    /** Moves the bytes. Neither end changes them meanwhile, so operations that a broken connection drops are repeated. */
    void perform(Owner owner, List<Transfer> transfers, boolean read) throws IOException {
        long deadline = Deadlines.after(timeoutNanos);
        for (List<Transfer> left = transfers; !left.isEmpty(); ) {
            if (!owner.isWanted()) {
                // Its cookies are revoked, and on a device the use of one breaks the connection for everyone.
                throw new IOException("the call was given up");
            }
            List<Pending> batch = new ArrayList<>(left.size());
            try {
                for (Transfer transfer : left) {
                    batch.add(start(owner.source(), transfer, read, deadline));
                }
                left = await(batch, deadline);
            } catch (RdsException | RuntimeException | Error failure) {
                if (failure instanceof RdsTimeoutException) {
                    owner.onStalled();
                }
                awaitStarted(owner, batch);
                throw failure;
            }
        }
    }

    /**
     * Waits for started operations, which cannot be stopped. They end with their link, which soon closes if the peer is
     * silent.
     */
    private void awaitStarted(Owner owner, List<Pending> batch) {
        long deadline = Deadlines.after(timeoutNanos);
        for (Pending each : batch) {
            if (each.outcome.await(deadline - System.nanoTime()) == null) {
                CompletableFuture<Void> ended = new CompletableFuture<>();
                stragglers.put(each.token, ended);
                if (each.outcome.await(0) != null) { // It ended just before it was listed.
                    settle(each);
                }
                owner.onStraggler(ended);
            }
        }
    }

    private Pending start(RdsAddress client, Transfer transfer, boolean read, long deadline) throws RdsException {
        Pending operation = new Pending(transfer, tokens.incrementAndGet(), new ResultLatch<>());
        RdmaArgs arguments = new RdmaArgs(
                read ? RdmaArgs.Direction.READ : RdmaArgs.Direction.WRITE,
                new RdmaCookie(transfer.remote().cookie()),
                transfer.remote().regionOffset(),
                List.of(transfer.local().duplicate()),
                operation.token,
                FLAGS);
        Duration timeout = Duration.ofNanos(Math.max(1, deadline - System.nanoTime()));
        pending.put(operation.token, operation);
        try {
            socket.sendmsg(new OutgoingMessage().to(client).timeout(timeout).with(arguments));
        } catch (RdsException | RuntimeException | Error failure) {
            pending.remove(operation.token);
            throw failure;
        }
        return operation;
    }

    /** Waits for a batch, and returns the transfers that must be repeated. */
    private static List<Transfer> await(List<Pending> batch, long deadline) throws RdsException {
        List<Transfer> dropped = new ArrayList<>();
        for (Pending each : batch) {
            RdmaOutcome outcome = each.outcome.await(deadline - System.nanoTime());
            if (outcome == null || (outcome == RdmaOutcome.DROPPED && deadline - System.nanoTime() <= 0)) {
                throw new RdsTimeoutException("a transfer did not end in time");
            } else if (outcome == RdmaOutcome.DROPPED) {
                dropped.add(each.transfer);
            } else if (outcome != RdmaOutcome.SUCCESS) {
                throw new RdmaException(outcome, "the transfer of a chunk");
            }
        }
        return dropped;
    }

    void onStatus(RdmaStatus status) {
        Pending operation = pending.remove(status.token());
        if (operation != null) {
            end(operation, status.outcome());
        }
    }

    /** A closed socket gives no statuses. */
    void onSocketClosed() {
        pending.values().forEach(operation -> end(operation, RdmaOutcome.CANCELLED));
    }

    private void end(Pending operation, RdmaOutcome outcome) {
        operation.outcome.set(outcome);
        if (!stragglers.isEmpty()) {
            settle(operation);
        }
    }

    private void settle(Pending operation) {
        CompletableFuture<Void> ended = stragglers.remove(operation.token);
        if (ended != null) {
            ended.complete(null);
        }
    }
}
