package io.rds4j.core.socket;

import io.rds4j.ControlMessage;
import io.rds4j.Errno;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.rdma.Arenas;
import io.rds4j.core.rdma.Cookies;
import io.rds4j.core.transport.Atomic;
import io.rds4j.core.transport.RdmaRequest;
import io.rds4j.core.transport.Scatter;
import java.nio.ByteBuffer;
import java.util.List;

/** Checks a caller's RDMA operation, and turns it into a request. */
final class Requests {
    /** Far past any region, and low enough that no sum of it and a length overflows. */
    private static final long MAX_OFFSET = 1L << 62;

    private Requests() {}

    static RdmaRequest of(ControlMessage.Operation operation) throws RdsException {
        if (operation.offset() < 0) {
            throw new RdsException(Errno.EINVAL, "an RDMA offset cannot be negative, as " + operation.offset() + " is");
        }
        int key = Cookies.key(operation.cookie());
        long address = Cookies.address(operation.cookie()) + Math.min(operation.offset(), MAX_OFFSET);
        if (operation instanceof ControlMessage.RdmaArgs args) {
            boolean read = args.direction() == ControlMessage.RdmaArgs.Direction.READ;
            check(args.buffers(), read);
            return new RdmaRequest.Transfer(read, key, address, new Scatter(args.buffers()));
        }
        if (address % Long.BYTES != 0) {
            throw new RdsException(
                    Errno.EFAULT,
                    "an atomic needs a word whose address is a multiple of 8, and offset " + operation.offset()
                            + " is not one");
        }
        if (operation instanceof ControlMessage.FetchAndAdd add) {
            return new RdmaRequest.Update(key, address, new Atomic.Add(add.addend(), add.noCarryMask()));
        }
        ControlMessage.CompareAndSwap swap = (ControlMessage.CompareAndSwap) operation;
        return new RdmaRequest.Update(
                key, address, new Atomic.Swap(swap.expected(), swap.value(), swap.compareMask(), swap.swapMask()));
    }

    private static void check(List<ByteBuffer> buffers, boolean read) throws RdsException {
        if (buffers.size() > RdsSocket.MAX_RDMA_BUFFERS) {
            throw new RdsException(
                    Errno.EMSGSIZE,
                    "an RDMA has at most " + RdsSocket.MAX_RDMA_BUFFERS + " buffers, not " + buffers.size());
        }
        if (buffers.isEmpty()) {
            throw new RdsException(Errno.EINVAL, "an RDMA needs a buffer");
        }
        for (ByteBuffer buffer : buffers) {
            if (read && buffer.isReadOnly()) {
                throw new RdsException(Errno.EINVAL, "an RDMA read cannot fill a read-only buffer");
            }
            Arenas.checkLasting(buffer);
        }
    }

    /** Moves the caller's buffers to their limits, once the operation is queued. */
    static void consume(ControlMessage.Operation operation) {
        if (operation instanceof ControlMessage.RdmaArgs args) {
            for (int i = 0; i < args.buffers().size(); i++) { // No iterator: this must work on a full heap.
                Payload.SINGLE.consume(args.buffers().get(i));
            }
        }
    }
}
