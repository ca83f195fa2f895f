package io.rds4j.core.dialect;

import io.rds4j.RdmaOutcome;
import io.rds4j.core.send.Operation;
import io.rds4j.core.send.OperationQueue;
import io.rds4j.core.send.RdmaExecutor;
import io.rds4j.core.transport.RdmaChannel;
import org.jspecify.annotations.Nullable;

/** Hands RDMA operations to a link whose device performs them. */
final class DeviceRdma implements RdmaExecutor {
    private final OperationQueue operations;
    private final RdmaChannel channel;

    /** The operation that has started, and that the channel has yet to take. A full heap can leave one here. */
    private @Nullable Operation untaken;

    DeviceRdma(OperationQueue operations, RdmaChannel channel) {
        this.operations = operations;
        this.channel = channel;
    }

    @Override
    public boolean hasWork() {
        return operations.canStart();
    }

    @Override
    public void transmit() {
        for (Operation next; (next = operations.start()) != null; ) {
            untaken = next;
            boolean issued = channel.start(next.request, next);
            untaken = null;
            if (!issued) {
                return;
            }
            operations.onIssued(next, null);
        }
    }

    @Override
    public void close() {
        if (untaken != null) {
            operations.end(untaken, RdmaOutcome.DROPPED, 0);
            untaken = null;
        }
    }
}
