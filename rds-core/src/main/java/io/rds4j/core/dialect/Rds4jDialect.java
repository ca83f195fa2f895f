package io.rds4j.core.dialect;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.RdsSocket;
import io.rds4j.core.receive.Grants;
import io.rds4j.core.transport.Link;
import io.rds4j.core.wire.Bundle;
import io.rds4j.core.wire.CongestionMap;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import io.rds4j.core.wire.ProtocolViolation;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashSet;
import java.util.OptionalLong;
import java.util.Set;

/** The rules between two rds4j nodes, on any transport: end-to-end acks, refusals, credit and goodbyes. */
public final class Rds4jDialect extends AckingDialect {
    private static final int[] SIGNALS = {
        Control.RESEND, Control.RESENDING, Control.CHALLENGE, Control.ALIVE, Control.GOODBYE_SEEN, Control.GOODBYE
    };

    private final boolean takesBundles;
    private final boolean takesChanges;
    private final Grants grants;

    /** Whether a datagram was skipped. All later ones are skipped too, until the peer sends RESENDING. */
    private boolean skipped;

    /** An RDMA frame came in this run, which may have given the transmitter work. */
    private boolean rdmaCame;

    /** When the oldest unanswered challenge was sent. */
    private OptionalLong challengedAt = OptionalLong.empty();

    // Guarded by the queue's lock.

    /** One bit for each type of control frame that is due and has no fields. */
    private int signals;

    private final Set<LaneId> wanted = new HashSet<>(0);
    private long refusalSeen;
    private boolean mapSent;
    private boolean firstAckSent;
    private boolean firstAckHeard;
    private boolean peerLeft;
    private boolean urgent;

    public Rds4jDialect(Link link, LaneParts parts, long features, boolean peerLeft) {
        super(link, parts, features, Delivery.DELIVERED, parts.receiveState().lastTaken());
        takesBundles = (features & Hello.BUNDLES) != 0;
        takesChanges = (features & Hello.CONGESTION_CHANGES) != 0;
        link.onRds4jPeer(parts.id().typeOfService());
        this.peerLeft = peerLeft;
        queue.lock.run(receiveState.refusals::reportAgain);
        grants = new Grants(parts.ports(), queue.transmitter::transmitSoon);
        receiveState.grants = takesCredit() ? grants : null;
    }

    @Override
    public void close() {
        super.close();
        receiveState.grants = null;
        grants.close();
    }

    @Override
    public boolean takesBundles() {
        return takesBundles;
    }

    @Override
    void onMessage(ByteBuffer buffer, int at) throws ProtocolViolation {
        readAck(buffer, at);
        long sequence = Header.sequence(buffer, at);
        if (sequence <= 0 || sequence == Long.MAX_VALUE) {
            throw new ProtocolViolation(
                    "a datagram's sequence, " + Long.toUnsignedString(sequence) + ", is out of range");
        }
        if (Header.length(buffer, at) > RdsSocket.MAX_DATAGRAM_BYTES) {
            throw new ProtocolViolation("a datagram's length, " + Header.length(buffer, at) + ", is above the limit of "
                    + RdsSocket.MAX_DATAGRAM_BYTES + " bytes");
        }
        int count = Bundle.check(buffer, at);
        readBytes += (count - 1L) * RdsSocket.DATAGRAM_OVERHEAD_BYTES;
        if (sequence < receiveState.next) {
            counters.add(Counter.DUPLICATES, count);
        } else if (skipped || !parts.valve().isOpen()) {
            skipped = true;
        } else {
            if (!deliver(buffer, at, count)) {
                refuse(Math.max(receiveState.next, sequence - count + 1), sequence);
            }
            receiveState.next = sequence + 1;
        }
        received(receiveState.lastTaken(), Header.flags(buffer, at));
    }

    @Override
    void onUnsequenced(ByteBuffer buffer, int at) throws ProtocolViolation {
        if (CongestionMap.matches(buffer, at)) {
            return;
        }
        switch (Control.type(buffer, at)) {
            case Control.ACK -> onAckFrame(buffer, at);
            case Control.CONGESTION -> queue.ports.onMapChanges(buffer, at);
            case Control.CREDIT, Control.CREDIT_REQUEST -> onCredit(buffer, at);
            case Control.REFUSED -> onRefused(buffer, at);
            case Control.REFUSED_SEEN -> {
                long through = Control.field(buffer, at, 0);
                queue.lock.run(() -> receiveState.refusals.confirm(through));
            }
            case Control.RESEND -> resend();
            case Control.RESENDING -> skipped = false;
            case Control.CHALLENGE -> signal(Control.ALIVE);
            case Control.ALIVE -> {
                challengedAt.ifPresent(then -> roundTrip = Duration.ofNanos(now() - then));
                challengedAt = OptionalLong.empty();
            }
            case Control.GOODBYE -> {
                queue.lock.run(() -> {
                    peerLeft = true;
                    queue.operations.open = false;
                });
                events.onGoodbye();
            }
            case Control.GOODBYE_SEEN -> events.onGoodbyeConfirmed();
            case Control.OPEN -> events.onOpenRequest(LaneId.fromField(Control.field(buffer, at, 0)));
            case Control.READ, Control.WRITE, Control.ADD, Control.SWAP, Control.DATA, Control.RESULT ->
                onRdma(buffer, at);
            default -> {} // From a later version.
        }
    }

    @Override
    boolean takeUrgent() {
        boolean was = urgent || rdmaCame || grants.hasNews();
        urgent = rdmaCame = false;
        return was;
    }

    @Override
    public boolean hasControl() {
        return !firstAckSent
                || signals != 0
                || !wanted.isEmpty()
                || refusalSeen != 0
                || receiveState.refusals.hasUnreported()
                || owesMap()
                || grants.hasNews()
                || queue.ports.hasRequests()
                || owesAckFrame();
    }

    @Override
    public void putControl(ByteBuffer out) {
        putMapIfOwed(out, takesChanges && mapSent);
        mapSent = true;
        if (receiveState.refusals.hasUnreported()) {
            receiveState.refusals.put(out);
            if (receiveState.refusals.hasUnreported()) {
                return; // An ack must not be sent before all the refusals that it covers.
            }
        }
        if (refusalSeen != 0) {
            Control.put(out, Control.REFUSED_SEEN, 1).putLong(refusalSeen);
            refusalSeen = 0;
        }
        if (!wanted.isEmpty()) {
            LaneId id = wanted.iterator().next();
            wanted.remove(id);
            Control.put(out, Control.OPEN, 1).putLong(id.toField());
        }
        long ack = takeAck();
        if (grants.hasNews()) {
            grants.put(out, ack);
        }
        Control.putAck(out, ack);
        queue.ports.putRequests(out);
        firstAckSent = true;
        for (int type : SIGNALS) {
            if ((signals & (1 << type)) != 0) {
                Control.putSignal(out, type);
            }
        }
        signals = 0;
    }

    /** Retransmissions wait for the peer's first ack, or links that always break early would never make progress. */
    @Override
    public boolean mayTransmit() {
        return !peerLeft && (firstAckHeard || !queue.log.isResending());
    }

    @Override
    public void stamp(ByteBuffer run, int first, int last) {
        stamp(run, first, last, queue.takeAskPeerForAck());
    }

    /**
     * A closed valve skips datagrams without acking them, but reading continues. Pausing it would also block the peer's
     * acks and congestion maps, which the application may be waiting for before it reads.
     */
    @Override
    public void onValveChange() {
        if (skipped && parts.valve().isOpen()) {
            signal(Control.RESEND);
        }
    }

    /** Operations wait for the first ack, since a link that loses a simultaneous connect would drop them. */
    @Override
    public boolean startsOperationsAtOnce() {
        return false;
    }

    @Override
    boolean datagramsOvertakeReads() {
        return false;
    }

    /** An rds4j peer retransmits whatever a reset cuts off. */
    @Override
    public void readBeforeDropping() {}

    /** Reading pauses only for frame memory. The pause counts as silence if the next interval is silent too. */
    @Override
    int mostSilenceWhilePaused(int usualLimit) {
        return usualLimit - 1;
    }

    @Override
    public int nextSilenceFactor(int factor) {
        return 1;
    }

    @Override
    boolean answersChallenges() {
        return true;
    }

    @Override
    public void challenge() {
        challengedAt = OptionalLong.of(challengedAt.orElse(now()));
        signal(Control.CHALLENGE);
    }

    @Override
    public boolean askToOpen(LaneId id) {
        queue.lock.run(() -> wanted.add(id));
        queue.transmitter.transmit();
        return true;
    }

    @Override
    public boolean sayGoodbye() {
        signal(Control.GOODBYE);
        return true;
    }

    @Override
    public void confirmGoodbye() {
        signal(Control.GOODBYE_SEEN);
    }

    private void onCredit(ByteBuffer buffer, int at) throws ProtocolViolation {
        if (!takesCredit()) {
            throw new ProtocolViolation("a frame about credit came on a link where none was agreed");
        }
        if (Control.type(buffer, at) == Control.CREDIT_REQUEST) {
            grants.onRequests(buffer, at);
            return;
        }
        queue.ports.onGrants(buffer, at, false);
        readAck(buffer, at);
        queue.ports.onGrants(buffer, at, true);
    }

    private void resend() {
        queue.transmitter.rewind(() -> signals |= 1 << Control.RESENDING);
    }

    private void onRdma(ByteBuffer buffer, int at) throws ProtocolViolation {
        if (!(rdma instanceof EmulatedRdma stream)) {
            throw new ProtocolViolation("an RDMA frame came on a link where none was agreed");
        }
        rdmaCame = true;
        int type = Control.type(buffer, at);
        if (type == Control.DATA) {
            stream.initiator.onData(buffer, at);
        } else if (type != Control.RESULT) {
            // The operation's own datagram may be right behind it, and must not be delivered.
            skipped |= !stream.responder.onRequest(type, buffer, at);
        } else if (stream.initiator.onResult(buffer, at)) {
            resend();
        }
    }

    private void onAckFrame(ByteBuffer buffer, int at) throws ProtocolViolation {
        readAck(buffer, at);
        if (!firstAckHeard) {
            queue.lock.run(() -> {
                firstAckHeard = urgent = true;
                queue.operations.open = !peerLeft;
            });
        }
    }

    /** Ranges come in order and before any ack that covers them, so everything before a range was delivered. */
    private void onRefused(ByteBuffer buffer, int at) throws ProtocolViolation {
        long ranges = Control.field(buffer, at, 0);
        for (int i = 0; i < ranges; i++) {
            long first = Control.field(buffer, at, 1 + 2 * i);
            long last = Control.field(buffer, at, 2 + 2 * i);
            if (first <= 0 || last < first) {
                throw new ProtocolViolation("a refusal's range is empty");
            }
            queue.acknowledge(first - 1, Delivery.DELIVERED);
            queue.acknowledge(last, Delivery.NO_SUCH_PORT);
            queue.lock.run(() -> {
                refusalSeen = last;
                urgent = true;
            });
        }
    }

    private void refuse(long first, long last) throws ProtocolViolation {
        queue.lock.lock();
        try {
            receiveState.refusals.add(first, last, receiveState.lastTaken());
            urgent = true;
        } finally {
            queue.lock.unlock();
        }
    }

    private void signal(int type) {
        queue.lock.run(() -> signals |= 1 << type);
        queue.transmitter.transmit();
    }
}
