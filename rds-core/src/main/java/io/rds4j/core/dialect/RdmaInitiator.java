package io.rds4j.core.dialect;

import io.rds4j.RdmaOutcome;
import io.rds4j.core.concurrent.MappedFiles;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.send.Operation;
import io.rds4j.core.send.SendQueue;
import io.rds4j.core.transport.Atomic;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.RdmaRequest;
import io.rds4j.core.transport.Scatter;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.ProtocolViolation;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Sends operations as control frames, and takes the answers, which come in the same order. */
final class RdmaInitiator {
    private final Link link;
    private final SendQueue queue;

    /** The operations that are fully framed and await an answer. Each leaves as it ends. Guarded by the queue's lock. */
    private final Ring<Operation> unanswered = new Ring<>();

    /** The write that is going out in pieces. Guarded by the in-transmit bit. */
    private @Nullable Operation writing;

    /** The unanswered reads whose data is discarded. Guarded by the loop's lock. */
    private final Set<Operation> abandoned = new HashSet<>(0);

    RdmaInitiator(Link link, SendQueue queue) {
        this.link = link;
        this.queue = queue;
    }

    boolean hasWork() {
        return writing != null || queue.operations.canStart();
    }

    void put(RdmaFrameWriter out) {
        while (out.hasRoom()) {
            Operation operation = writing != null ? writing : queue.operations.start();
            if (operation == null) {
                return;
            }
            writing = operation;
            if (putNext(out, operation.request)) {
                writing = null;
                queue.operations.onIssued(operation, unanswered);
            }
        }
    }

    /** Appends one frame, and returns whether it is the request's last. */
    private static boolean putNext(RdmaFrameWriter out, RdmaRequest request) {
        if (request instanceof RdmaRequest.Transfer transfer) {
            if (!transfer.isRead()) {
                return putWrite(out, transfer);
            }
            out.put(
                    Control.READ,
                    0,
                    request.key(),
                    request.address(),
                    transfer.local().length());
        } else if (((RdmaRequest.Update) request).change() instanceof Atomic.Add add) {
            out.put(Control.ADD, 0, request.key(), request.address(), add.addend(), add.noCarryMask());
        } else if (((RdmaRequest.Update) request).change() instanceof Atomic.Swap swap) {
            out.put(
                    Control.SWAP,
                    0,
                    request.key(),
                    request.address(),
                    swap.expected(),
                    swap.value(),
                    swap.compareMask(),
                    swap.swapMask());
        }
        return true;
    }

    private static boolean putWrite(RdmaFrameWriter out, RdmaRequest.Transfer write) {
        Scatter data = write.local();
        boolean uncopied = data.remaining() > 0
                && data.current().isDirect()
                && data.current().remaining() >= RdmaFrameWriter.LEAST_UNCOPIED_BYTES;
        int count = out.fit(Control.WRITE_FIELDS, uncopied ? data.current().remaining() : data.remaining(), uncopied);
        out.put(
                Control.WRITE,
                count,
                write.key(),
                write.address() + data.length() - data.remaining(),
                data.remaining());
        if (uncopied) {
            out.attach(data.take(count), null);
        } else {
            out.copy(data, count);
        }
        return data.remaining() == 0;
    }

    void onData(ByteBuffer buffer, int at) throws ProtocolViolation {
        int count = Control.dataBytes(buffer, at, 0);
        Scatter local = destination(count);
        if (isOldestAbandoned()) {
            local.skip(count);
        } else {
            local.fillFrom(buffer, at + Control.frameBytes(0), count);
        }
    }

    /** Copies the data that has arrived and returns a buffer for the rest, if one buffer can hold it all. */
    @Nullable
    ByteBuffer divertData(ByteBuffer buffer, int at, int present) throws ProtocolViolation {
        int count = Control.dataBytes(buffer, at, 0);
        Scatter local = destination(count);
        if (isOldestAbandoned() || local.current().remaining() < count) {
            return null;
        }
        // TLS would fill it from Java, where a mapping's fault is raised at any later point, even after the read's
        // success.
        if (link.peerCertificate() != null && MappedFiles.isMapping(local.current())) {
            return null;
        }
        local.fillFrom(buffer, at + Control.frameBytes(0), present);
        return local.take(count - present);
    }

    /** See {@link io.rds4j.core.send.RdmaExecutor#abandon}. */
    boolean abandon(Operation operation) {
        if (!operation.isRead() || !unanswered.contains(operation.inLink)) {
            return false;
        }
        if (operation.equals(unanswered.first())) {
            link.discardDiverted();
        }
        abandoned.add(operation);
        return true;
    }

    private boolean isOldestAbandoned() throws ProtocolViolation {
        return !abandoned.isEmpty() && abandoned.contains(oldest());
    }

    private Scatter destination(int count) throws ProtocolViolation {
        if (!(oldest().request instanceof RdmaRequest.Transfer read)
                || !read.isRead()
                || count > read.local().remaining()) {
            throw new ProtocolViolation("RDMA data came that no read asked for");
        }
        return read.local();
    }

    /** Ends the oldest operation. Returns true if it was a refused write or atomic, so the peer now skips datagrams. */
    boolean onResult(ByteBuffer buffer, int at) throws ProtocolViolation {
        Operation operation = oldest();
        boolean refused = Control.field(buffer, at, 0) != Control.DONE;
        long oldValue = Control.field(buffer, at, 1);
        if (!refused
                && operation.request instanceof RdmaRequest.Transfer transfer
                && transfer.local().remaining() > 0) {
            throw new ProtocolViolation("an RDMA read ended before all its data came");
        }
        queue.operations.end(
                operation,
                abandoned.remove(operation)
                        ? RdmaOutcome.DROPPED
                        : refused ? RdmaOutcome.REMOTE_ERROR : RdmaOutcome.SUCCESS,
                operation.request instanceof RdmaRequest.Update ? oldValue : 0);
        return refused && !operation.isRead();
    }

    private Operation oldest() throws ProtocolViolation {
        queue.lock.lock();
        try {
            Operation oldest = unanswered.first();
            if (oldest == null) {
                throw new ProtocolViolation("an RDMA answer came for no operation");
            }
            return oldest;
        } finally {
            queue.lock.unlock();
        }
    }

    /** Ends every started operation as dropped. The transmitter is already detached from the link. */
    void dropAll() {
        if (writing != null) {
            unanswered.add(writing.inLink);
            writing = null;
        }
        for (Operation operation; (operation = unanswered.first()) != null; ) {
            queue.operations.end(operation, RdmaOutcome.DROPPED, 0);
        }
    }
}
