package io.rds4j.ib.transport.onesided;

import io.rds4j.RdmaOutcome;
import io.rds4j.core.transport.RdmaChannel;
import io.rds4j.core.transport.RdmaRequest;
import io.rds4j.ib.adapter.Adapter;
import io.rds4j.ib.adapter.QueuePairConnector;
import io.rds4j.ib.transport.ring.BlockPool;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CmService;
import io.rds4j.ib.verbs.CompletionQueue;
import io.rds4j.ib.verbs.CompletionStatus;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.ProtectionDomain;
import io.rds4j.ib.verbs.QueuePair;
import io.rds4j.ib.verbs.SendList;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Two queue pairs that join a device to itself, for one blocking atomic at a time. They have a context of their own, so the
 * caller need not be the transport's poller. Not thread-safe.
 */
final class SelfConnection extends QueuePairConnector {
    /** A device needs microseconds for an atomic, and milliseconds to connect. */
    private static final int TIMEOUT_SECONDS = 5;

    private static final int SPINS = 200;
    private static final int TOKEN_BYTES = 16;

    /** The caller waits for the job itself. */
    private static final RdmaChannel.Listener NO_LISTENER = new RdmaChannel.Listener() {
        @Override
        public void onIssued() {}

        @Override
        public void onEnded(RdmaOutcome outcome, long oldValue) {}
    };

    private final DeviceContext context;
    private final ProtectionDomain domain;
    private final TransferMemory memory;
    private final CompletionQueue completions;
    private final SendList list = new SendList();

    private @Nullable QueuePair queuePair;
    private RdmaJob.@Nullable Step inFlight;

    private SelfConnection(DeviceContext context, ProtectionDomain domain, BlockPool pool) throws IOException {
        this.context = context;
        this.domain = domain;
        memory = new TransferMemory(domain, pool);
        completions = context.createCompletionQueue(4, () -> {});
    }

    static SelfConnection open(Adapter adapter, ProtectionDomain domain, BlockPool pool) throws IOException {
        DeviceContext context = adapter.openContext();
        try (CmService.Listener listener = context.connectionManager().bind(0)) {
            SelfConnection self = new SelfConnection(context, domain, pool);
            // Only a request with this token is accepted, since its queue pair can reach every region.
            byte[] token = new byte[TOKEN_BYTES];
            new SecureRandom().nextBytes(token);
            self.acceptOne(listener, token);
            self.dial(context, adapter.address(), listener.port(), adapter.udpPort(), 0, token);
            long start = System.nanoTime();
            while (self.endsEstablished() < 2) {
                self.awaitEvent(start);
            }
            return self;
        } catch (IOException | RuntimeException | Error cause) {
            context.close();
            throw cause;
        }
    }

    @Override
    protected void createQueuePair(CmEndpoint endpoint) throws IOException {
        QueuePair created = endpoint.createQueuePair(domain, completions, 1, 1);
        // Atomics are posted on the dialling end, which is created first.
        queuePair = queuePair == null ? created : queuePair;
    }

    @Override
    public void onDisconnected() {
        onFailed(new IOException("the device ended its connection to itself"));
    }

    /**
     * Returns the word's old value, or nothing if the word was left as it was.
     *
     * @throws IOException if that is not known
     */
    OptionalLong update(RdmaRequest.Update request) throws IOException {
        RdmaJob job = new RdmaJob(request, NO_LISTENER);
        long start = System.nanoTime();
        while (job.outcome == null) {
            list.clear();
            RdmaJob.Step step = Objects.requireNonNull(job.next(0, list, memory));
            inFlight = step;
            Objects.requireNonNull(queuePair).post(list);
            awaitSuccess(start);
            job.onCompleted(step);
            inFlight = null;
            memory.release(step.segment());
        }
        return job.outcome == RdmaOutcome.SUCCESS ? OptionalLong.of(job.oldValue) : OptionalLong.empty();
    }

    private void awaitSuccess(long startNanos) throws IOException {
        for (int polls = 0; completions.poll() == 0; polls++) {
            if (polls == SPINS) {
                completions.arm();
            } else if (polls > SPINS) {
                awaitEvent(startNanos);
                polls = SPINS - 1;
            }
        }
        if (completions.status(0) != CompletionStatus.SUCCESS) {
            throw new IOException(CompletionStatus.describe(completions.status(0)));
        }
    }

    private void awaitEvent(long startNanos) throws IOException {
        long leftMillis = TimeUnit.SECONDS.toMillis(TIMEOUT_SECONDS)
                - TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos);
        if (leftMillis <= 0) {
            throw new IOException("the device did not answer itself within " + TIMEOUT_SECONDS + " seconds");
        }
        if (!context.dispatch()) {
            context.await((int) leftMillis);
        }
        checkNotFailed();
    }

    /** Returns whether the last atomic ended well. If not, all that is left is to close it. */
    boolean isIdle() {
        return inFlight == null;
    }

    void close() {
        context.close();
        if (inFlight != null) {
            memory.release(inFlight.segment());
        }
    }
}
