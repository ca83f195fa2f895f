package io.rds4j.core.dialect;

import io.rds4j.core.send.Operation;
import io.rds4j.core.send.OperationQueue;
import io.rds4j.core.send.RdmaExecutor;
import io.rds4j.core.transport.RdmaChannel;

/** Hands RDMA operations to a link whose device performs them. */
record DeviceRdma(OperationQueue operations, RdmaChannel channel) implements RdmaExecutor {
    @Override
    public boolean hasWork() {
        return operations.canStart();
    }

    @Override
    public void transmit() {
        for (Operation next; (next = operations.start()) != null && channel.start(next.request, next); ) {
            operations.onIssued(next);
        }
    }
}
