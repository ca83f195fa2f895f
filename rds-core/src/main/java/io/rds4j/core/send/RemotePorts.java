package io.rds4j.core.send;

import io.rds4j.core.concurrent.BitMap;
import io.rds4j.core.concurrent.IntMap;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.wire.CongestionMap;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.Credit;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.ProtocolViolation;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What the peer's ports will take on one lane: their credit, or on a link without that feature, the congestion map. A datagram
 * enters the send log only when its port will take it, so nothing in that log ever has to wait for a reader. Under the queue's lock.
 */
public final class RemotePorts {
    private static final long UNLIMITED = Long.MAX_VALUE / 2;

    /** With this many congested, a new port asks even for its first bytes, or ever more unread ports would each take those. */
    private static final int MANY_CONGESTED_PORTS = 256;

    /** Blocked flows wake this many at a time, for as long as they leave credit unused. */
    private static final int FLOWS_PER_WAKING = 16;

    private static final long WAKING_PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(200);

    private final SendQueue queue;
    private final IoLoop control;

    /** For a backlog, the ports of the lane that it waits behind. A port starts as congested if it is so there. */
    private final @Nullable RemotePorts ahead;

    /** The ports that have flows, are congested, or that the peer keeps credit for. */
    private final IntMap<RemotePort> ports = new IntMap<>();

    /** The same, oldest first, so that deferred datagrams leave in about the order in which they were sent. */
    private final Ring<RemotePort> inOrder = new Ring<>();

    // The ports whose requests for credit have yet to be sent, await an answer, or have long done so. Each is oldest
    // first.
    private final Ring<RemotePort> asking = new Ring<>();
    private final Ring<RemotePort> unanswered = new Ring<>();
    private final Ring<RemotePort> late = new Ring<>();

    private final Ring<RemotePort> waking = new Ring<>();
    private WorkQueue.@Nullable Work wakeMore;
    private long lastHeartbeatAt;

    /** Made when the peer first reports a congested port, as most never do. */
    private @Nullable BitMap map;

    private int congestedInMap;
    private int congestedByGrant;

    private boolean linked;
    private boolean takesCredit;

    // Whether a request has been made to learn if the peer is alive, and whether a grant has come since.
    private boolean probing;
    private boolean answered;

    RemotePorts(SendQueue queue, @Nullable RemotePorts ahead, IoLoop control) {
        this.control = control;
        this.queue = queue;
        this.ahead = ahead;
    }

    /** Returns a port, for a new flow. */
    RemotePort open(int number) {
        RemotePort port = ports.get(number);
        if (port == null) {
            port = new RemotePort(number);
            port.credit = initialCredit(port);
            port.inMap = isInMap(number);
            ports.put(number, port);
            inOrder.add(port.inLane);
            setCongested(port, ahead != null && ahead.isCongestedNumber(number));
        }
        port.flows++;
        return port;
    }

    /** Called when a flow has been retired. */
    void close(RemotePort port) {
        port.flows--;
        removeIfUnused(port);
    }

    private boolean isCongestedNumber(int number) {
        return queue.lock.get(() -> {
            RemotePort port = ports.get(number);
            return isInMap(number) || (port != null && port.congested);
        });
    }

    private boolean isInMap(int number) {
        BitMap bits = map;
        return bits != null && bits.test(number);
    }

    boolean hasCongested() {
        return congestedInMap + congestedByGrant > 0;
    }

    /** Counts the ports that are congested. It takes the lock. */
    public int countCongested() {
        return queue.lock.get(() -> {
            int[] inBoth = {0};
            if (congestedInMap > 0) {
                ports.forEach(port -> inBoth[0] += port.congested && port.inMap ? 1 : 0);
            }
            return congestedInMap + congestedByGrant - inBoth[0];
        });
    }

    /** Returns whether a port that has run out of credit is likely to get more at once. */
    boolean expectsCredit(RemotePort port) {
        return !port.late && (port.tracked ? !port.filling : congestedByGrant == 0 && late.isEmpty());
    }

    /** Starts over for a new link, or for none. A port stays congested until the peer says otherwise. */
    void onLink(@Nullable LinkWriter link) {
        linked = link != null;
        takesCredit = link != null && link.takesCredit();
        probing = answered = false;
        lastHeartbeatAt = queue.loop().now();
        for (RemotePort port : inOrder.toList()) {
            port.asking.unlink();
            port.asked = port.late = port.returning = port.tracked = port.filling = false;
            port.credit = initialCredit(port) - port.inFlight;
            if (isUnlimited()) {
                setCongested(port, false);
            } else if (port.congested) {
                ask(port, 0);
            }
            review(port);
        }
    }

    /** Forgets what the peer's previous incarnation said. */
    void forget() {
        map = null;
        congestedInMap = 0;
        for (RemotePort port : inOrder.toList()) {
            setCongested(port, false);
            port.inMap = false;
            wake(port);
            removeIfUnused(port);
        }
    }

    /** Lets each port's datagrams and senders go on, if they can. */
    void reviewAll() {
        inOrder.toList().forEach(this::review);
    }

    /** Counts the ports that have waited this long for credit as stalled. Returns whether others still wait. */
    boolean findLate(long now, long nanos) {
        for (RemotePort port; (port = unanswered.first()) != null && now - port.askedAt >= nanos; ) {
            port.late = true;
            late.add(port.asking);
            markStalled(port);
        }
        return !unanswered.isEmpty();
    }

    /** Repeats the requests that were sent before the last call. A peer that is out of memory for its tables may drop them. */
    void repeatRequests(long now) {
        for (RemotePort port; (port = late.first()) != null && port.askedAt - lastHeartbeatAt < 0; ) {
            port.asked = false;
            ask(port, port.needed);
        }
        lastHeartbeatAt = now;
    }

    /** Has a request for credit sent, unless one is on its way. */
    void ask(RemotePort port, int needed) {
        if (!takesCredit) {
            return;
        }
        if (!port.asked) {
            port.asked = true;
            port.askAt = queue.log.nextSequence();
            asking.add(port.asking);
            queue.transmitter.transmitSoon();
        }
        port.needed = needed;
    }

    /** Returns whether the peer has just shown that it is alive. If not, it is asked to, and the port's senders wake then. */
    boolean probe(RemotePort port) {
        if (answered || isUnlimited() || port.number == Header.PING_PORT) {
            probing = answered = false;
            return true;
        }
        probing = true;
        ask(port, 0);
        return false;
    }

    public boolean hasRequests() {
        RemotePort first = asking.first();
        return first != null && queue.log.hasSentAllBefore(first.askAt);
    }

    /** Appends a frame for each request that is due. */
    public void putRequests(ByteBuffer out) {
        for (int count = 0; count < Credit.MOST_ENTRIES && hasRequests(); count++) {
            RemotePort port = Objects.requireNonNull(asking.poll());
            Credit.put(out, Control.CREDIT_REQUEST, 1, Credit.REQUEST_FIELDS);
            out.putLong(Credit.head(port.number, port.returning ? Credit.RETURNED : 0))
                    .putLong(port.needed)
                    .putLong(Math.min(Integer.MAX_VALUE, port.deferredBytes))
                    .putLong(Math.min(Integer.MAX_VALUE, queue.progress.longPathBytes()));
            port.asked = !port.returning || port.needed > 0; // A mere return gets no answer.
            port.returning = false;
            if (port.asked) {
                port.askedAt = queue.loop().now();
                unanswered.add(port.asking);
            }
        }
    }

    /**
     * Applies a {@link Control#CREDIT} frame. Call it before the frame's ack, so that whoever sees a datagram delivered knows
     * of the congestion that it caused, and again after it, since a grant counts from there. It takes the lock.
     */
    public void onGrants(ByteBuffer buffer, int at, boolean acked) throws ProtocolViolation {
        queue.lock.lock();
        try {
            for (int i = 0; i < Control.field(buffer, at, 0); i++) {
                long head = Control.field(buffer, at, 1 + i * Credit.GRANT_FIELDS);
                int bytes = Credit.bytes(buffer, at, 2 + i * Credit.GRANT_FIELDS);
                RemotePort port = ports.get(Credit.port(head));
                if (port != null && port.number != Header.PING_PORT) {
                    setCongested(port, Credit.has(head, Credit.CONGESTED));
                    if (acked) {
                        onGrant(port, head, bytes);
                    }
                }
            }
        } finally {
            queue.lock.unlock();
        }
    }

    private void onGrant(RemotePort port, long head, int bytes) {
        answered = probing;
        port.credit = bytes - port.inFlight;
        port.filling = Credit.has(head, Credit.FILLING);
        port.tracked = !Credit.has(head, Credit.UNTRACKED);
        port.returning |= Credit.has(head, Credit.RECALL);
        port.asked = port.late = false;
        port.asking.unlink();
        if (port.returning) {
            ask(port, 0);
        }
        review(port);
    }

    /** Applies a congestion map. It takes the lock. */
    public void onMap(ByteBuffer buffer, int at) {
        if (congestedInMap > 0 || !CongestionMap.isClear(buffer, at)) {
            queue.lock.run(() -> {
                BitMap bits = map();
                bits.readFrom(buffer, at + Header.BYTES);
                congestedInMap = bits.count();
                reviewAll();
            });
        }
    }

    /** Applies a {@link Control#CONGESTION} frame. It takes the lock. */
    public void onMapChanges(ByteBuffer buffer, int at) throws ProtocolViolation {
        queue.lock.lock();
        try {
            BitMap bits = map();
            for (int i = 1; i <= Control.field(buffer, at, 0); i++) {
                long change = Control.field(buffer, at, i);
                int number = (char) (change >> 1);
                if ((change & 1) != 0 && !bits.test(number)) {
                    bits.set(number);
                    congestedInMap++;
                } else if ((change & 1) == 0 && bits.test(number)) {
                    bits.clear(number);
                    congestedInMap--;
                }
                RemotePort port = ports.get(number);
                if (port != null) {
                    review(port);
                }
            }
        } finally {
            queue.lock.unlock();
        }
    }

    /** Acts on a change in what a port will take, or in what waits for it. */
    void review(RemotePort port) {
        port.inMap = isInMap(port.number);
        // A port that is shutting down takes no new datagram, but may still give credit for those that were accepted.
        if (!port.congested && takesCredit && port.inMap && !queue.isStalled()) {
            release(port);
        }
        if (port.isCongested()) {
            markStalled(port);
        } else if (!queue.isStalled()) {
            release(port);
            wake(port);
        }
        removeIfUnused(port);
    }

    private static void markStalled(RemotePort port) {
        for (Flow flow; (flow = port.notStalled.first()) != null; ) {
            flow.setStalled(true);
        }
    }

    /** Moves deferred datagrams to the send log, as far as the credit goes. */
    private void release(RemotePort port) {
        for (Flow flow; (flow = port.deferring.first()) != null; ) {
            if (!queue.release(flow, port.credit)) {
                ask(port, flow.deferredLog().oldestCharge());
                return;
            }
        }
    }

    private void wake(RemotePort port) {
        port.toWake = port.blocked.size();
        wakeSome(port);
    }

    /** A flow that still has deferred datagrams would be refused again. It wakes when some of those are acknowledged. */
    private void wakeSome(RemotePort port) {
        int woken = 0;
        for (Flow flow; woken < FLOWS_PER_WAKING && port.toWake-- > 0 && (flow = port.blocked.poll()) != null; ) {
            if (flow.deferredBytes == 0) {
                flow.wakeSenders();
                woken++;
            }
        }
        if (port.toWake > 0 && !port.blocked.isEmpty()) {
            waking.add(port.waking);
            wakeMore = wakeMore != null ? wakeMore : control.newUnlockedWork(() -> queue.lock.run(this::wakeMore));
            wakeMore.queueAfter(WAKING_PAUSE_NANOS);
        }
    }

    /** A port whose credit has run out, or that is congested again, will get another grant, and goes on waking then. */
    private void wakeMore() {
        for (int left = waking.size(); left > 0; left--) {
            RemotePort port = Objects.requireNonNull(waking.poll());
            if (!port.isCongested() && !port.asked) {
                wakeSome(port);
            }
        }
    }

    private void setCongested(RemotePort port, boolean congested) {
        if (port.congested != congested) {
            port.congested = congested;
            congestedByGrant += congested ? 1 : -1;
        }
    }

    /** Returns whether there is a link that has only the congestion map. */
    private boolean isUnlimited() {
        return linked && !takesCredit;
    }

    private long initialCredit(RemotePort port) {
        if (isUnlimited() || (linked && port.number == Header.PING_PORT)) {
            return UNLIMITED;
        }
        return linked && congestedByGrant < MANY_CONGESTED_PORTS ? Credit.INITIAL_BYTES : 0;
    }

    private void removeIfUnused(RemotePort port) {
        if (port.flows == 0 && !port.congested && !port.tracked && !port.asked && port.inLane.isLinked()) {
            port.inLane.unlink();
            ports.remove(port.number);
        }
    }

    private BitMap map() {
        BitMap bits = map;
        if (bits == null) {
            bits = new BitMap(CongestionMap.PORTS);
            map = bits;
        }
        return bits;
    }
}
