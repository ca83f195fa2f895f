package io.rds4j.rpc.rds;

import io.rds4j.ControlMessage;
import io.rds4j.ControlMessage.RdmaArgs;
import io.rds4j.ControlMessage.RdmaStatus;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdmaCookie;
import io.rds4j.RdmaException;
import io.rds4j.RdmaFlag;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.IntMap;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.core.transport.SocketServices;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.support.FullHeap;
import io.rds4j.rpc.support.Scheduler;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A socket's RDMA reads and writes, which hold no thread. Their statuses arrive through the socket's reader. Neither end changes the
 * bytes meanwhile, so operations that a broken link drops are repeated. Thread-safe.
 */
final class ChunkTransfers {
    private static final Set<RdmaFlag> FLAGS = Set.of(RdmaFlag.SILENT, RdmaFlag.NOTIFY);

    /** Enough to keep a link busy, and few enough that a job soon stops. */
    private static final int OPERATIONS_PER_JOB = 4;

    private static final long CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    /** The transfers of one message. The lock guards it. */
    final class Job {
        private final RdsAddress peer;
        private final ArrayDeque<Transfer> left;
        private final boolean read;
        private final Consumer<@Nullable IOException> onEnded;
        private final Ring.Link<Job> place = new Ring.Link<>(this);
        private int inFlight;
        private boolean ended;
        private @Nullable IOException failure;

        private Job(RdsAddress peer, List<Transfer> transfers, boolean read, Consumer<@Nullable IOException> onEnded) {
            this.peer = peer;
            left = new ArrayDeque<>(transfers);
            this.read = read;
            this.onEnded = onEnded;
        }

        boolean isRead() {
            return read;
        }

        /** It throws nothing, and may end the job before it returns. */
        void start() {
            advance(this, null);
        }

        /** Starts no more operations. The job ends once those that have begun have, which is at the latest when their link ends. */
        void abort(String reason) {
            advance(this, new IOException(reason));
        }
    }

    private static final class Operation {
        final Job job;
        final Transfer transfer;

        /** Whether a cancellation of it was meant for another job's operations. */
        boolean bystander;

        Operation(Job job, Transfer transfer) {
            this.job = job;
            this.transfer = transfer;
        }
    }

    private final RdsSocket socket;
    private final SocketServices services;
    private final boolean hasThreads;
    private final Work check;
    private final IOException noHeap = new IOException(FullHeap.REASON);
    private final BriefLock lock = new BriefLock();
    private final IntMap<Operation> operations = new IntMap<>();

    /** The jobs that no status may move on: those that the socket has refused, and those that have failed with operations pending. */
    private final Ring<Job> stuck = new Ring<>();

    private int lastToken;

    ChunkTransfers(RdsSocket socket, SocketServices services, Scheduler scheduler) {
        this.socket = socket;
        this.services = services;
        hasThreads = scheduler.hasThreads();
        check = scheduler.newWork(this::check);
    }

    /** {@code onEnded} is called once, with no lock of this class held, when nothing touches the buffers any more. */
    Job newJob(RdsAddress peer, List<Transfer> transfers, boolean read, Consumer<@Nullable IOException> onEnded) {
        return new Job(peer, transfers, read, onEnded);
    }

    boolean isIdle() {
        lock.lock();
        try {
            return operations.size() == 0 && stuck.isEmpty();
        } finally {
            lock.unlock();
        }
    }

    private void advance(Job job, @Nullable IOException failure) {
        boolean ends;
        lock.lock();
        try {
            job.failure = job.failure != null || job.ended ? job.failure : failure;
            fill(job);
            boolean done = job.failure != null || job.left.isEmpty();
            ends = !job.ended && done && job.inFlight == 0;
            job.ended |= ends;
            if (!job.ended && (job.failure != null || job.inFlight == 0)) {
                stuck.add(job.place);
                check.queueAfter(CHECK_NANOS);
            } else {
                job.place.unlink();
            }
        } finally {
            lock.unlock();
        }
        if (ends) {
            job.onEnded.accept(job.failure);
        }
    }

    private void fill(Job job) {
        try {
            while (job.failure == null && job.inFlight < OPERATIONS_PER_JOB && !job.left.isEmpty() && tryStart(job)) {
                job.left.remove();
                job.inFlight++;
            }
        } catch (IOException failure) {
            job.failure = failure;
        } catch (OutOfMemoryError full) {
            job.failure = noHeap;
        }
    }

    private boolean tryStart(Job job) throws RdsException {
        Transfer transfer = job.left.element();
        RdmaArgs arguments = new RdmaArgs(
                job.read ? RdmaArgs.Direction.READ : RdmaArgs.Direction.WRITE,
                new RdmaCookie(transfer.remote().cookie()),
                transfer.remote().regionOffset(),
                List.of(transfer.local().duplicate()),
                ++lastToken,
                FLAGS);
        boolean queued = false;
        try {
            operations.put(lastToken, new Operation(job, transfer));
            queued = socket.sendmsg(new OutgoingMessage()
                            .to(job.peer)
                            .timeout(Duration.ZERO)
                            .with(arguments))
                    == SendStatus.QUEUED;
            return queued;
        } finally {
            if (!queued) {
                operations.remove(lastToken);
            }
        }
    }

    /** Handles the statuses among some notifications. After a full heap it may be called again with the same. */
    void onNotifications(List<ControlMessage.Incoming> notifications) {
        for (int i = 0; i < notifications.size(); i++) {
            if (notifications.get(i) instanceof RdmaStatus status) {
                end((int) status.token(), status.outcome());
            }
        }
    }

    private void end(int token, RdmaOutcome outcome) {
        IOException failure =
                outcome == RdmaOutcome.SUCCESS ? null : new RdmaException(outcome, "the transfer of a chunk");
        Operation operation;
        lock.lock();
        try {
            operation = operations.get(token);
            if (operation == null) {
                return;
            }
            operations.remove(token);
            boolean again = outcome == RdmaOutcome.DROPPED || (outcome == RdmaOutcome.CANCELLED && operation.bystander);
            if (again) {
                operation.job.left.addFirst(
                        operation.transfer); // It never holds more than it began with, so this does not allocate.
            } else if (operation.job.failure == null) {
                operation.job.failure = failure;
            }
            operation.job.inFlight--;
        } finally {
            lock.unlock();
        }
        advance(operation.job, null);
    }

    /** An operation that has not begun waits for its peer, and would keep a failed job's memory until that returns. */
    private void check() {
        List<Job> jobs = lock.get(stuck::toList);
        Set<RdsAddress> away = new LinkedHashSet<>();
        lock.run(() -> {
            jobs.stream()
                    .filter(job -> job.failure != null && job.inFlight > 0)
                    .map(job -> job.peer)
                    .distinct()
                    .filter(peer -> !services.reach(peer).isUp())
                    .forEach(away::add);
            if (!away.isEmpty()) {
                operations.forEach(operation -> operation.bystander |= away.contains(operation.job.peer));
                away.forEach(services::cancelOperations);
            }
        });
        jobs.forEach(Job::start);
    }

    /**
     * Ends every job once the socket's operations have ended, as they do with their link, since a closed socket gives no statuses. It
     * waits for that on a thread of its own.
     */
    void onSocketClosed() {
        if (!hasThreads || socket.sendSummary().pendingOperations() == 0) {
            failAll();
            return;
        }
        Threads.daemon("rds4j-rpc-transfers", () -> {
                    while (socket.sendSummary().pendingOperations() > 0) {
                        LockSupport.parkNanos(CHECK_NANOS);
                    }
                    failAll();
                })
                .start();
    }

    private void failAll() {
        IOException reason = new RdsClosedException("the socket is closed");
        Set<Job> jobs = new LinkedHashSet<>();
        lock.run(() -> {
            jobs.addAll(stuck.toList());
            operations.forEach(operation -> jobs.add(operation.job));
            operations.clear();
            for (Job job : jobs) {
                job.inFlight = 0;
                job.failure = reason;
            }
        });
        jobs.forEach(Job::start);
    }
}
