package io.rds4j.core.dialect;

import io.rds4j.core.send.Operation;
import io.rds4j.core.send.RdmaExecutor;
import io.rds4j.core.transport.Link;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.ProtocolViolation;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Emulates RDMA with control frames, between two rds4j nodes on a link that has no RDMA device. */
final class EmulatedRdma implements RdmaExecutor {

    final RdmaInitiator initiator;
    final RdmaResponder responder;

    private final RdmaFrameWriter out;
    private boolean answersFirst;

    EmulatedRdma(Link link, LaneParts parts) {
        initiator = new RdmaInitiator(link, parts.queue());
        responder = new RdmaResponder(
                parts.queue().lock, parts.ports().regions(), parts.resources().counters());
        out = new RdmaFrameWriter(link, parts.queue());
    }

    @Override
    public boolean hasWork() {
        return responder.hasWork() || initiator.hasWork();
    }

    @Override
    public void transmit() {
        if (!out.isBusy()) {
            // Alternate, so that our long writes and the peer's long reads share the link.
            answersFirst = !answersFirst;
            if (answersFirst) {
                responder.put(out);
            }
            initiator.put(out);
            responder.put(out);
        }
        out.flush();
    }

    @Override
    public boolean isMidFrame() {
        return out.isBusy();
    }

    @Override
    public @Nullable ByteBuffer divert(ByteBuffer buffer, int at, int present) throws ProtocolViolation {
        int head = Control.frameBytes(0);
        return present >= head && Control.matches(buffer, at, Control.DATA)
                ? initiator.divertData(buffer, at, present - head)
                : null;
    }

    @Override
    public boolean abandon(Operation operation) {
        return initiator.abandon(operation);
    }

    @Override
    public void close() {
        out.release();
        initiator.dropAll();
    }
}
