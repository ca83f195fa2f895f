package io.rds4j.core.dialect;

import io.rds4j.Delivery;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.transport.Link;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.ProtocolViolation;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;

/** The rules for links whose headers carry acks: between rds4j nodes, and towards a kernel over verbs. */
abstract sealed class AckingDialect extends Dialect permits Rds4jDialect, KernelVerbsDialect {
    /** How long an ack waits to be piggybacked, unless the sender required it or ACK_AFTER_BYTES have arrived. */
    private static final long ACK_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** While datagrams keep carrying the acks, the delay doubles up to this, since each expiry slows a round trip. */
    private static final long MOST_ACK_DELAY_NANOS = 16 * ACK_DELAY_NANOS;

    private static final int BUSY_DATAGRAMS = 8;
    private static final int ACK_AFTER_BYTES = 256 << 10;

    private final Delivery outcomeOnAck;
    private volatile WorkQueue.Work delayedAck;
    private long highestAckHeard;
    private long lastReceived;
    private boolean peerAskedForAck;

    // Guarded by the queue's lock.
    private long ack;
    private long ackSent;
    private long bytesSinceAck;
    private boolean ackDue;
    private long ackDelayNanos = ACK_DELAY_NANOS;

    /** The datagrams that have carried an ack since the timer last ran. */
    private int carried;

    AckingDialect(Link link, LaneParts parts, long features, Delivery outcomeOnAck, long firstAck) {
        super(link, parts, features);
        this.outcomeOnAck = outcomeOnAck;
        lastReceived = ack = firstAck;
        delayedAck = queue.loop().newUnlockedWork(this::onAckTimer);
    }

    /** A timer that is set on the old loop still runs there, which does no harm. */
    @Override
    public final void onMoved() {
        delayedAck = queue.loop().newUnlockedWork(this::onAckTimer);
    }

    final void readAck(ByteBuffer buffer, int at) throws ProtocolViolation {
        long heard = Header.ack(buffer, at);
        if (Long.compareUnsigned(heard, highestAckHeard) > 0) {
            queue.acknowledge(heard, outcomeOnAck);
            highestAckHeard = heard;
        }
    }

    /** Records that a message has been handled, so that the next ack is this sequence. */
    final void received(long sequence, int flags) {
        lastReceived = sequence;
        peerAskedForAck |= (flags & Header.ACK_REQUIRED) != 0;
    }

    @Override
    final boolean afterFrames() {
        boolean now;
        boolean owed;
        queue.lock.lock();
        try {
            ack = lastReceived;
            bytesSinceAck += readBytes;
            ackDue |= peerAskedForAck || bytesSinceAck >= ACK_AFTER_BYTES;
            peerAskedForAck = false;
            now = takeUrgent() || ackDue || owesMap();
            owed = !ackDue && ack != ackSent; // Even if it transmits now: there may be no datagram to carry the ack.
        } finally {
            queue.lock.unlock();
        }
        if (owed) {
            delayedAck.queueAfter(ACK_DELAY_NANOS);
        }
        return now;
    }

    /** Returns and clears whether the frames just read need more than an ack. Under the queue's lock. */
    boolean takeUrgent() {
        return false;
    }

    @Override
    final void heartbeat() {
        queue.lock.run(() -> ackDue = true);
        queue.transmitter.transmit();
    }

    /** Returns whether an ack is due and no datagram is there to carry it. */
    final boolean owesAckFrame() {
        return ackDue && !(mayTransmit() && queue.log.hasUnsent());
    }

    /** Returns the ack for a frame that is about to be sent. */
    final long takeAck() {
        ackDue = false;
        bytesSinceAck = 0;
        ackSent = ack;
        return ack;
    }

    final void stamp(ByteBuffer run, int first, int last, boolean askForAck) {
        carried += ack == ackSent ? 0 : 1;
        Header.setAck(run, first, takeAck());
        if (askForAck) {
            Header.setFlags(run, last, Header.flags(run, last) | Header.ACK_REQUIRED);
        }
    }

    /** While traffic is busy the timer re-arms itself, so that no reader has to wake the loop's thread to set it. */
    private void onAckTimer() {
        boolean busy;
        boolean owed;
        queue.lock.lock();
        try {
            busy = carried >= BUSY_DATAGRAMS;
            carried = 0;
            ackDelayNanos = busy ? Math.min(MOST_ACK_DELAY_NANOS, 2 * ackDelayNanos) : ACK_DELAY_NANOS;
            owed = ack != ackSent;
            ackDue |= owed;
        } finally {
            queue.lock.unlock();
        }
        if (busy) {
            delayedAck.queueAfter(ackDelayNanos);
        }
        if (owed) {
            queue.transmitter.transmit();
        }
    }
}
