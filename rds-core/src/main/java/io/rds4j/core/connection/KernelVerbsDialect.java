package io.rds4j.core.connection;

import io.rds4j.Delivery;
import io.rds4j.core.transport.Link;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.ProtocolViolation;
import java.nio.ByteBuffer;

/** The rules towards a Linux kernel over verbs. Acks start at 0 on each queue pair, and come only when asked for. */
final class KernelVerbsDialect extends AckingDialect {
    KernelVerbsDialect(Link link, Lane lane) {
        super(link, lane, false, Delivery.REACHED_NODE, 0);
    }

    @Override
    void onMessage(ByteBuffer buffer, int at) throws ProtocolViolation {
        readAck(buffer, at);
        if (Header.ports(buffer, at) == 0 && Header.length(buffer, at) == 0) {
            return; // An ack and nothing more.
        }
        long sequence = Header.sequence(buffer, at);
        if (isNewToKernelRules(buffer, at)) {
            deliver(buffer, at, 1);
            inbound.next = sequence + 1;
        }
        received(sequence, Header.flags(buffer, at));
    }

    @Override
    void onUnsequenced(ByteBuffer buffer, int at) throws ProtocolViolation {
        readAck(buffer, at);
    }

    @Override
    boolean hasControl() {
        return owesMap() || owesAckFrame();
    }

    @Override
    void putControl(ByteBuffer out) {
        putMapIfOwed(out);
        if (owesAckFrame()) {
            Header.setAck(out, Header.put(out, 0, 0, 0, 0, 0), takeAck());
        }
    }

    /** The kernel has no ack timer, so the end of every run asks. */
    @Override
    void stamp(ByteBuffer run, int first, int last) {
        stamp(run, first, last, true);
    }
}
