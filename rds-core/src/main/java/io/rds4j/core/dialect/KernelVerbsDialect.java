package io.rds4j.core.dialect;

import io.rds4j.Delivery;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.transport.Link;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.ProtocolViolation;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;

/** The rules towards a Linux kernel over verbs. Acks start at 0 on each queue pair, and come only when asked for. */
public final class KernelVerbsDialect extends AckingDialect {
    /** Well within the 10 seconds that Oracle's kernel waits for a pong by default. */
    private static final long PAUSED_PONG_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private final WorkQueue.Work pausedPong;

    /** Guarded by the queue's lock. */
    private boolean owesPong;

    public KernelVerbsDialect(Link link, LaneParts parts) {
        super(link, parts, 0, Delivery.REACHED_NODE, 0);
        pausedPong = parts.resources().loops().control().newUnlockedWork(this::onPausedPongTimer);
    }

    @Override
    void onMessage(ByteBuffer buffer, int at) throws ProtocolViolation {
        readAck(buffer, at);
        long sequence = Header.sequence(buffer, at);
        if (Header.ports(buffer, at) == 0 && (sequence == 0 || Header.flags(buffer, at) == 0)) {
            return; // An ack-only frame.
        }
        if (isNewToKernelRules(buffer, at)) {
            int heartbeat = Header.heartbeat(buffer, at);
            if (heartbeat == 0) {
                deliver(buffer, at, 1);
            } else if (heartbeat == Header.HEARTBEAT_PING) {
                queue.lock.run(() -> owesPong = true);
            }
            receiveState.next = sequence + 1;
        }
        received(sequence, Header.flags(buffer, at));
    }

    @Override
    void onUnsequenced(ByteBuffer buffer, int at) throws ProtocolViolation {
        readAck(buffer, at);
    }

    @Override
    boolean takeUrgent() {
        return owesPong;
    }

    @Override
    public boolean hasControl() {
        return owesMap() || isPongDue() || owesAckFrame();
    }

    @Override
    public void putControl(ByteBuffer out) {
        putMapIfOwed(out, false);
        if (isPongDue()) {
            Header.setAck(out, putHeartbeatPong(out), takeAck());
            owesPong = false;
        }
        if (owesAckFrame()) {
            Header.setAck(out, Header.put(out, 0, 0, 0, 0, 0), takeAck());
        }
    }

    /** The kernel has no ack timer, so the last frame of every write requires an ack. */
    @Override
    public void stamp(ByteBuffer run, int first, int last) {
        stamp(run, first, last, true);
    }

    /**
     * While reading is paused the kernel's heartbeats stay unread, so we send pongs on a timer. Oracle's kernel takes
     * any pong as the answer, and mainline Linux takes one as an ack.
     */
    @Override
    public void onValveChange() {
        super.onValveChange();
        if (!parts.valve().isOpen()) {
            pausedPong.queueAfter(PAUSED_PONG_NANOS);
        }
    }

    /** Sends a pong even if the pause is over, since many short pauses delay a heartbeat as much as a long one. */
    private void onPausedPongTimer() {
        if (queue.transmitter.isWritingTo(this)) {
            if (!parts.valve().isOpen()) {
                pausedPong.queueAfter(PAUSED_PONG_NANOS);
            }
            queue.lock.run(() -> owesPong = true);
            queue.transmitter.transmit();
        }
    }

    private boolean isPongDue() {
        return owesPong && !queue.log.isResending();
    }
}
