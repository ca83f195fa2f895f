package io.rds4j.samples.relay;

import io.rds4j.Delivery;
import io.rds4j.IncomingMessage;
import io.rds4j.NodeAddress;
import io.rds4j.PeerStatus;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.SendSummary;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * One destination. It has its own socket, so the socket's send summary counts only its datagrams. Any thread may read
 * the counts.
 */
public final class Target {
    private static final long REPORT_NANOS = Duration.ofSeconds(10).toNanos();

    private final RdsAddress address;
    private final RdsSocket socket;
    private final RdsSocket pinger;
    private final Consumer<String> log;
    private final AtomicLong skipped = new AtomicLong();
    private final IncomingMessage nowhere = new IncomingMessage().timeout(Duration.ZERO);
    private final Duration downTimeout;

    /** Holds one payload at most, until a drain. */
    private final Queue<byte[]> waiting = new ArrayDeque<>();

    private boolean down;
    private boolean missing;
    private long missingSince;
    private long lastForwarded;
    private long abandoned;
    private long reportedDrops;
    private long reportedAt = System.nanoTime() - REPORT_NANOS;

    Target(RdsNode node, RdsAddress address, Duration downTimeout, Consumer<String> log) throws RdsException {
        this.address = address;
        this.log = log;
        this.downTimeout = downTimeout;
        socket = node.bind(0);
        socket.setSendTimeout(Relay.TICK);
        pinger = node.bind(0);
    }

    /** Returns the address as it was given. */
    public RdsAddress address() {
        return address;
    }

    /** Returns how many datagrams the target has acknowledged. */
    public long forwarded() {
        SendSummary summary = socket.sendSummary();
        return summary.count(Delivery.DELIVERED) + summary.count(Delivery.REACHED_NODE);
    }

    /** Returns how many datagrams the target will never acknowledge. */
    public long dropped() {
        return skipped.get() + socket.sendSummary().failed();
    }

    /** Returns how many dropped datagrams a drain gave up although the target was up. */
    public long abandoned() {
        return abandoned;
    }

    /** Returns the counts as one line. */
    public String describe() {
        SendSummary summary = socket.sendSummary();
        long refused = summary.count(Delivery.NO_SUCH_PORT);
        long unknown = summary.count(Delivery.UNKNOWN);
        long dropped = skipped.get() + summary.failed();
        String why = " (" + (dropped - refused - unknown) + " skipped, " + refused + " no such port, " + unknown
                + " unconfirmed)";
        return address + ": " + forwarded() + " forwarded, " + dropped + " dropped" + (dropped == 0 ? "" : why);
    }

    void add(byte[] payload) {
        if (payload.length <= RdsSocket.MAX_DATAGRAM_BYTES) {
            waiting.add(payload);
        } else {
            skipped.incrementAndGet();
            log.accept(address + " misses a datagram of " + payload.length + " bytes: a node sends at most 1 MiB");
        }
    }

    /** Sends or skips what waits. Returns false if the socket is still full. */
    boolean flush() throws RdsException {
        try {
            for (; !waiting.isEmpty(); waiting.remove()) {
                if (down) {
                    skipped.incrementAndGet();
                } else {
                    socket.send(waiting.element(), address);
                }
            }
            return true;
        } catch (RdsTimeoutException full) {
            return false;
        }
    }

    boolean awaitAcknowledged(Duration timeout) throws RdsException {
        return socket.drain(timeout).pending() == 0;
    }

    /**
     * Updates the target's state. It is down only after it has had no link for the timeout: a slow target still has a
     * link, and a broken link soon reconnects.
     */
    void check(List<PeerStatus> peers) throws RdsException {
        Optional<PeerStatus> peer = find(peers);
        boolean linked = peer.flatMap(PeerStatus::transport).isPresent();
        if (!linked && pinger.sendSummary().pending() == 0) {
            // A node is sure to dial only while it has something to send.
            pinger.trySend(ByteBuffer.allocate(0), address.node().port(0));
        }
        long now = System.nanoTime();
        long forwarded = forwarded(); // Links may come and go between two checks.
        missingSince = missing ? missingSince : now;
        missing = !linked && forwarded == lastForwarded;
        lastForwarded = forwarded;
        if (down && linked) {
            down = false;
            log.accept(address + " is back");
        } else if (!down && missing && now - missingSince >= downTimeout.toNanos()) {
            down = true;
            socket.cancelSentTo(address);
            log.accept(address + " is down: "
                    + peer.flatMap(PeerStatus::lastFailure).orElse("no answer"));
        }
        if (dropped() > reportedDrops && now - reportedAt >= REPORT_NANOS) {
            reportedDrops = dropped();
            reportedAt = now;
            log.accept(describe());
        }
    }

    /** Discards the target's replies, which would block the target in the end if left unread. */
    void discardReplies() throws RdsException {
        long deadline = System.nanoTime() + Relay.TICK.toNanos();
        while (System.nanoTime() - deadline < 0 && (socket.recvmsg(nowhere) || pinger.recvmsg(nowhere))) {}
    }

    void close(List<PeerStatus> peers) throws RdsException {
        boolean linked = find(peers).flatMap(PeerStatus::transport).isPresent();
        socket.shutdownInput(Duration.ZERO);
        while (socket.recvmsg(nowhere)) {} // Closing would warn of replies that are left unread.
        socket.drain(Duration.ZERO); // So that the close counts only what it gives up, and no earlier failure.
        long givenUp = waiting.size() + socket.close(Duration.ZERO);
        abandoned = linked ? givenUp : 0;
        skipped.addAndGet(waiting.size());
        waiting.clear();
        pinger.close(Duration.ZERO);
    }

    private Optional<PeerStatus> find(List<PeerStatus> peers) {
        NodeAddress source = socket.sourceOf(address).node();
        return peers.stream().filter(peer -> peer.address().equals(source)).findFirst();
    }
}
