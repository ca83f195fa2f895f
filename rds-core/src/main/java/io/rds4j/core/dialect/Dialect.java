package io.rds4j.core.dialect;

import io.rds4j.Counter;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.buffer.Budget;
import io.rds4j.core.flow.Counters;
import io.rds4j.core.flow.LocalCongestion;
import io.rds4j.core.receive.ReceiveState;
import io.rds4j.core.send.LinkWriter;
import io.rds4j.core.send.RdmaExecutor;
import io.rds4j.core.send.SendQueue;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.transport.RdmaChannel;
import io.rds4j.core.wire.CongestionMap;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import io.rds4j.core.wire.ProtocolViolation;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The protocol rules on one established link, and the handler of its events. There is a subclass for each kind of peer
 * and transport. What differs between rds4j nodes and kernels for the peer as a whole is in {@code PeerRules}.
 *
 * <p>The receiving half runs under the lock of the lane's loop. The send queue's lock guards what it shares with the
 * sending half, which is the {@link LinkWriter}.
 */
public abstract sealed class Dialect implements LinkHandler, LinkWriter permits AckingDialect, KernelTcpDialect {
    static final String RESET = "reset on request";
    private static final int MOST_SILENCE_FACTOR = 32;

    /** A read costs about as much as handling this many bytes. */
    private static final int READ_COST_BYTES = 16 << 10;

    private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

    final Link link;
    final LaneParts parts;
    final LaneEvents events;
    final SendQueue queue;
    final ReceiveState receiveState;
    final Counters counters;
    final RdmaExecutor rdma;

    /** The bytes of payload and per-datagram overhead read in the current run of frames. */
    long readBytes;

    volatile @Nullable Duration roundTrip;

    private final boolean takesCredit;
    private final LocalCongestion congestion;
    private final AtomicLong traffic = new AtomicLong();
    private volatile boolean confirmed;
    private int silentHeartbeats;
    private int mapVersionSent;

    /** Makes the rules for a link. {@code features} are those of an rds4j node's {@link Hello}, and 0 for a kernel. */
    Dialect(Link link, LaneParts parts, long features) {
        this.link = link;
        this.parts = parts;
        events = parts.events();
        queue = parts.queue();
        receiveState = parts.receiveState();
        counters = parts.resources().counters();
        takesCredit = (features & Hello.CREDIT) != 0;
        congestion = takesCredit ? parts.ports().shutDown() : parts.ports().congestion();
        RdmaChannel own = link.rdma();
        rdma = own != null
                ? new DeviceRdma(queue.operations, own)
                : (features & Hello.STREAM_RDMA) != 0 ? new EmulatedRdma(link, parts) : RdmaExecutor.NONE;
        mapVersionSent = congestion.version() - 1; // Every link starts with a map: a stale bit would block for ever.
    }

    /** Returns whether the peer has shown that it uses this link too. */
    public final boolean isConfirmed() {
        return confirmed;
    }

    /** Returns the time that the peer last took to answer a challenge, if it has answered one. */
    public final Optional<Duration> roundTrip() {
        return Optional.ofNullable(roundTrip);
    }

    /** Returns the cost of all reads so far, in bytes, for the load balancer. Any thread may call this. */
    public final long traffic() {
        return traffic.getOpaque();
    }

    /** Moves the dialect's timers to the lane's new loop. */
    public void onMoved() {}

    /** Lets go of what the link held, once it gets no more writes. */
    public void close() {
        rdma.close();
    }

    @Override
    public final boolean takesCredit() {
        return takesCredit;
    }

    @Override
    public final void onConnected() {}

    @Override
    public final void onFrame(ByteBuffer buffer, int at) throws ProtocolViolation {
        if (!confirmed) {
            confirmed = true;
        }
        if (Header.flags(buffer, at) != Header.CONG_BITMAP) { // That flag alone marks every unsequenced frame.
            readBytes += Header.length(buffer, at) + RdsSocket.DATAGRAM_OVERHEAD_BYTES;
            onMessage(buffer, at);
            return;
        }
        receiveState.endDeliveries();
        if (CongestionMap.matches(buffer, at)) {
            queue.ports.onMap(buffer, at);
        }
        onUnsequenced(buffer, at);
    }

    @Override
    public final @Nullable ByteBuffer divert(ByteBuffer buffer, int at, int present) throws ProtocolViolation {
        return rdma.divert(buffer, at, present);
    }

    @Override
    public final void onFramesEnd() {
        if (readBytes > 0) {
            queue.transmitter.expectReply(); // Before the socket sees the datagram, since a reply may follow at once.
        }
        receiveState.endDeliveries();
        boolean owesFrames = afterFrames();
        long bytes = readBytes;
        readBytes = 0;
        if (owesFrames) {
            queue.transmitter.transmit();
        }
        silentHeartbeats = 0;
        traffic.setOpaque(traffic.getPlain() + READ_COST_BYTES + bytes);
        if (bytes > 0) {
            parts.valve().onRead();
            if (!parts.valve().isOpen()) {
                onValveChange(); // Now, or reading would continue until the control thread runs.
            }
        }
    }

    @Override
    public final void onWritable() {
        queue.transmitter.transmit();
    }

    @Override
    public final void onClosed(IOException cause) {
        events.onClosed(cause);
    }

    @Override
    public final void write(ByteBuffer frames) {
        link.write(frames);
    }

    @Override
    public final RdmaExecutor rdma() {
        return rdma;
    }

    @Override
    public final void onSendFailed(Throwable failure) {
        events.onSendFailed(failure);
    }

    /**
     * Counts one heartbeat interval, and sends a heartbeat unless the peer has been silent for too long.
     *
     * @param usualLimit how many silent heartbeats are allowed, before {@code factor} multiplies them
     * @return whether the peer has been silent for too long
     */
    public final boolean checkSilence(int usualLimit, int factor) {
        link.onHeartbeat();
        if (receiveState.grants != null) {
            receiveState.grants.trim();
        }
        if (link.isReading()) {
            silentHeartbeats = answersChallenges() ? silentHeartbeats + 1 : 0;
        } else {
            silentHeartbeats = Math.min(silentHeartbeats + 1, mostSilenceWhilePaused(usualLimit));
        }
        if (silentHeartbeats > usualLimit * factor) {
            return true;
        }
        if (silentHeartbeats > 1) {
            challenge(); // The peer's own heartbeats may be further apart than ours.
        }
        heartbeat();
        return false;
    }

    private void answerPing(int port) {
        counters.increment(Counter.PINGS);
        // Peers that ping and never ack must not use up the memory of users' datagrams.
        Budget sending = parts.resources().memory().sending();
        SendStatus status =
                sending.used() > sending.limit() / 2 && !parts.pongs().isDrained() ? SendStatus.FULL : null;
        while (status == null) { // The control thread may retire the flow meanwhile.
            status = queue.flows.findOrAdd(parts.pongs(), port).offer(EMPTY.duplicate());
        }
        if (status != SendStatus.QUEUED) {
            counters.increment(Counter.DROPPED_PONGS);
        }
    }

    /** Delivers a new frame's datagrams, or answers it if it is a ping. Returns false if its port is not bound. */
    final boolean deliver(ByteBuffer buffer, int at, int count) {
        int sourcePort = Header.sourcePort(buffer, at);
        if (Header.destinationPort(buffer, at) == Header.PING_PORT) {
            if (sourcePort != Header.PING_PORT) {
                receiveState.endDeliveries();
                answerPing(sourcePort);
            }
            return true;
        }
        // A pong for a socket that has closed does not count as a drop.
        if (receiveState.deliver(queue.loop(), buffer, at, count, datagramsOvertakeReads())
                || sourcePort == Header.PING_PORT) {
            return true;
        }
        counters.add(Counter.DROPPED_NO_SUCH_PORT, count);
        return false;
    }

    /** Applies the kernel's rule: only a frame flagged as retransmitted is a duplicate. Any other sets the sequence. */
    final boolean isNewToKernelRules(ByteBuffer buffer, int at) {
        boolean duplicate = (Header.flags(buffer, at) & Header.RETRANSMITTED) != 0
                && Long.compareUnsigned(Header.sequence(buffer, at), receiveState.next) < 0;
        if (duplicate) {
            counters.increment(Counter.DUPLICATES);
        }
        return !duplicate;
    }

    /**
     * Appends the answer to a kernel's heartbeat, and returns its offset. It bypasses the send log, so neither
     * congestion nor a memory limit delays it. It repeats the last sequence transmitted, which leaves the kernel's
     * expected sequence unchanged, unless retransmissions are still due. It names no capability, so a kernel that
     * negotiates heartbeats stops them, and does not drop the link when the JVM pauses.
     */
    final int putHeartbeatPong(ByteBuffer out) {
        return Header.put(out, queue.log.begun(), 0, Header.PING_PORT, Header.PING_PORT, Header.HEARTBEAT_PONG);
    }

    final long now() {
        return queue.loop().now();
    }

    final boolean owesMap() {
        return mapVersionSent != congestion.version();
    }

    /** Appends the congestion map if it has changed, or only the changes if the peer has a map and supports them. */
    final void putMapIfOwed(ByteBuffer out, boolean changesOnly) {
        if (owesMap()) {
            mapVersionSent = changesOnly ? congestion.putChanges(out, mapVersionSent) : congestion.put(out);
        }
    }

    /** Handles a sequenced frame, such as a datagram. */
    abstract void onMessage(ByteBuffer buffer, int at) throws ProtocolViolation;

    /** Handles a control frame or a congestion map. A map has already been applied. */
    abstract void onUnsequenced(ByteBuffer buffer, int at) throws ProtocolViolation;

    /** Publishes the effects of the frames just read, and returns whether the transmitter should run now. */
    abstract boolean afterFrames();

    /** Sends something harmless, to show that we are alive and to make a dead link fail. */
    abstract void heartbeat();

    // From here on, the defaults are a kernel's.

    @Override
    public boolean mayTransmit() {
        return true;
    }

    @Override
    public void stamp(ByteBuffer run, int first, int last) {}

    @Override
    public boolean takesBundles() {
        return false;
    }

    @Override
    public boolean startsOperationsAtOnce() {
        return true;
    }

    @Override
    public void reset() {
        events.onGivenUp(RESET);
    }

    /** Returns whether the peer's datagram can arrive while its RDMA read is still running. */
    boolean datagramsOvertakeReads() {
        return true;
    }

    /** Stops or resumes taking datagrams, as the peer's valve now says. */
    public void onValveChange() {
        link.setReading(parts.valve().isOpen());
    }

    /** Before the link is dropped, reads the frames that have arrived, if the peer would not retransmit them. */
    public void readBeforeDropping() {
        link.readRemaining();
    }

    /** Returns whether a live peer answers a challenge. If not, the device detects a dead peer. */
    boolean answersChallenges() {
        return false;
    }

    /** Returns how many heartbeats may count as silent while we do not read the link. */
    int mostSilenceWhilePaused(int usualLimit) {
        return 0;
    }

    /**
     * Returns the multiplier of the next link's silence limit, after this link timed out. A kernel is silent until our
     * ping, which is queued behind the datagrams, arrives. So on a slow link a fixed limit would never let an ack in.
     */
    public int nextSilenceFactor(int factor) {
        return Math.min(MOST_SILENCE_FACTOR, 2 * factor);
    }

    /** Asks the peer to prove that it is alive, if it can be asked. */
    public void challenge() {}

    /** Asks the peer to dial another lane, and returns whether it could be asked. */
    public boolean askToOpen(LaneId id) {
        return false;
    }

    /** Sends the last acks. Returns whether the peer will confirm them. */
    public boolean sayGoodbye() {
        heartbeat();
        return false;
    }

    /** Tells the peer that its goodbye has taken effect. */
    public void confirmGoodbye() {}

    /** On a kernel's stream, starts no new frame, and ends the link once all that was sent on it is acked. */
    public void giveWay() {}

    /** Called when this link has replaced another, after waiting for that one to {@link #giveWay}. */
    public void onTookOver() {}
}
