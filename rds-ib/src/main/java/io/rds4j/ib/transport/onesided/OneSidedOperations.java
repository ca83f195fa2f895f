package io.rds4j.ib.transport.onesided;

import io.rds4j.RdmaOutcome;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.transport.RdmaChannel;
import io.rds4j.core.transport.RdmaRequest;
import io.rds4j.core.transport.UnexpectedFailure;
import io.rds4j.ib.transport.ring.SendRing;
import io.rds4j.ib.verbs.CompletionStatus;
import io.rds4j.ib.verbs.SendList;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One link's READs, WRITEs and atomics. They share the send queue with its SENDs, and the send ring's lock. Listeners hear
 * only from {@link #report} and {@link #close}, outside that lock.
 */
public final class OneSidedOperations implements RdmaChannel {
    private static final FaultLog FAULTS =
            new FaultLog(LoggerFactory.getLogger(OneSidedOperations.class), System::nanoTime);

    /** What it needs of its link. Any thread may call either method. */
    public interface Owner {
        void onFailed(IOException cause);

        void pollSoon();
    }

    private final Owner owner;
    private final SendRing ring;
    private final TransferMemory memory;
    private final boolean atomics;
    private final SendList list = new SendList();
    private final Ring<RdmaJob> jobs = new Ring<>();
    private final ArrayDeque<RdmaJob.Step> steps = new ArrayDeque<>(0);

    /** The newest job, while it has work requests yet to post. */
    private @Nullable RdmaJob issuing;

    private @Nullable RdmaJob newlyIssued;
    private boolean failed;

    /** Lets a poll of a link with no operations pass without the lock. */
    private volatile boolean busy;

    public OneSidedOperations(Owner owner, SendRing ring, TransferMemory memory, boolean atomics) {
        this.owner = owner;
        this.ring = ring;
        this.memory = memory;
        this.atomics = atomics;
    }

    @Override
    public boolean start(RdmaRequest request, Listener listener) {
        RdmaJob job = new RdmaJob(request, listener);
        synchronized (ring) {
            jobs.add(job.place);
            busy = true;
            if (request instanceof RdmaRequest.Update && !atomics) {
                job.outcome = RdmaOutcome.UNSUPPORTED;
                owner.pollSoon();
                return false;
            }
            if (request instanceof RdmaRequest.Transfer transfer
                    && transfer.local().length() == 0) {
                // The peer's device would check nothing and move nothing.
                job.outcome = RdmaOutcome.SUCCESS;
                owner.pollSoon();
                return true;
            }
            return issue(job);
        }
    }

    /** Posts what there is room for, and returns whether that was the last of the job. */
    private boolean issue(RdmaJob job) {
        try {
            while (!failed && !job.isIssued() && ring.hasCapacity() && !memory.isFull()) {
                list.clear();
                RdmaJob.Step step = job.next(ring.nextId(), list, memory);
                if (step == null) {
                    break;
                }
                steps.add(step);
                job.beforePosting(step);
                try {
                    ring.postOther(list);
                    job.begun = true;
                } catch (IOException broken) { // Some drivers refuse posts once the link is down. The job is dropped.
                    failed = true;
                    owner.onFailed(broken);
                }
            }
        } catch (IOException | RuntimeException | Error failure) {
            failLocally(job, failure);
        }
        issuing = !failed && job.isIssued() ? null : job;
        return issuing == null;
    }

    /** Other work requests of the job may be in flight, and only the end of the link takes those back. */
    private void failLocally(RdmaJob job, Throwable failure) {
        failed = true;
        job.outcome = RdmaOutcome.OTHER_ERROR;
        try {
            FAULTS.warn("An RDMA operation failed on this node", failure.toString());
            owner.onFailed(new IOException("an RDMA operation failed: " + failure.getMessage(), failure));
        } catch (OutOfMemoryError full) {
            owner.onFailed(UnexpectedFailure.wrap(full));
        }
    }

    /** Takes a completion from the send queue, which may be a SEND's. */
    public void onCompletion(long id, int status) {
        if (!busy) {
            return;
        }
        synchronized (ring) {
            RdmaJob.Step step = steps.peekFirst();
            boolean ours = step != null && step.id() == id;
            if (failed) {
                return;
            }
            if (status != CompletionStatus.SUCCESS) {
                failed = true;
                if (ours
                        && (status == CompletionStatus.REMOTE_ACCESS_ERROR
                                || status == CompletionStatus.REMOTE_INVALID_REQUEST)) {
                    Objects.requireNonNull(step).job().outcome = RdmaOutcome.REMOTE_ERROR;
                }
                return;
            }
            if (ours) {
                complete(steps.removeFirst());
            }
            RdmaJob unfinished = issuing;
            if (unfinished != null && unfinished.outcome != null) {
                issuing = null;
            } else if (unfinished != null && issue(unfinished)) {
                newlyIssued = unfinished;
            }
        }
    }

    private void complete(RdmaJob.Step step) {
        try {
            step.job().onCompleted(step);
        } catch (RuntimeException | Error failure) {
            failLocally(step.job(), failure);
        } finally {
            memory.release(step.segment());
        }
    }

    /** Tells listeners what has happened, and returns whether anything had. */
    public boolean report() {
        boolean any = false;
        while (busy) {
            RdmaJob issued;
            RdmaJob ended = null;
            synchronized (ring) {
                issued = newlyIssued;
                newlyIssued = null;
                RdmaOutcome outcome = Objects.requireNonNull(jobs.first()).outcome;
                // After a failure, the device may hold a job's buffers until the queue pair is destroyed.
                if (issued == null && outcome != null && (!failed || outcome == RdmaOutcome.SUCCESS)) {
                    ended = jobs.poll();
                    busy = !jobs.isEmpty();
                }
            }
            if (issued != null) {
                issued.listener.onIssued();
            } else if (ended != null) {
                notifyEnded(ended);
            } else {
                break;
            }
            any = true;
        }
        return any;
    }

    /** Ends every job. The queue pair must be destroyed. */
    public void close() {
        synchronized (ring) {
            failed = true;
            busy = false;
            steps.forEach(step -> memory.release(step.segment()));
            steps.clear();
        }
        for (RdmaJob job; (job = takeOldest()) != null; ) {
            notifyEnded(job);
        }
    }

    private @Nullable RdmaJob takeOldest() {
        synchronized (ring) {
            return jobs.poll();
        }
    }

    private static void notifyEnded(RdmaJob job) {
        boolean word = job.request instanceof RdmaRequest.Update;
        job.listener.onEnded(Objects.requireNonNullElse(job.outcome, RdmaOutcome.DROPPED), word ? job.oldValue : 0);
    }
}
