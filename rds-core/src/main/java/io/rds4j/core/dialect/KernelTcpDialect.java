package io.rds4j.core.dialect;

import io.rds4j.Delivery;
import io.rds4j.core.send.Flow;
import io.rds4j.core.transport.Link;
import io.rds4j.core.wire.CongestionMap;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.ProtocolViolation;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.random.RandomGenerator;

/**
 * The rules towards a Linux kernel over TCP, which neither sends nor reads acks. A ping replaces the ack: its pong
 * proves that every earlier frame has arrived.
 *
 * <p>Our pings and probe replies repeat the last sequence transmitted, without the retransmitted flag, which leaves the
 * kernel's expected sequence unchanged. They wait until retransmissions are over, or they would change it.
 */
public final class KernelTcpDialect extends Dialect {
    private static final int NO_PING = -1;
    private static final int FIRST_FREE_PORT = 2;
    private static final int ENDING_HEARTBEATS = 2;

    /** The ping timeout, in heartbeats. It doubles with each miss, so that a slow link still gets acks. */
    private long pingTimeout = 2;

    private long pingAge;

    /** The heartbeats since we ended our half of the stream, or -1. */
    private int endingAge = -1;

    /** Whether this link replaced one that was still up, and so may be a spare path of the kernel's. */
    private boolean mayBeSpare;

    private volatile boolean givingWay;

    // Guarded by the queue's lock.

    /** Due from the start: a kernel's senders sleep until they know our path count. */
    private boolean owesProbeReply = true;

    private boolean owesHeartbeat;
    private boolean owesHeartbeatPong;
    private boolean challenged;
    private long pingCovers;
    private long pingSentAt;
    private int lastPingPort;
    private volatile int pingPort = NO_PING;

    public KernelTcpDialect(Link link, LaneParts parts, RandomGenerator random) {
        super(link, parts, 0);
        // A pong for a ping on an earlier link may still come, and must not be taken for this link's.
        lastPingPort = random.nextInt(CongestionMap.PORTS);
    }

    @Override
    void onMessage(ByteBuffer buffer, int at) throws ProtocolViolation {
        if (!isNewToKernelRules(buffer, at)) {
            return;
        }
        int ports = Header.ports(buffer, at);
        int heartbeat = Header.heartbeat(buffer, at);
        if (heartbeat != 0) {
            queue.lock.run(() -> owesHeartbeatPong |= heartbeat == Header.HEARTBEAT_PING);
        } else if (ports == Flow.key(Header.PROBE_PORT, Header.PING_PORT)) {
            queue.lock.run(() -> owesProbeReply = true);
        } else if (pingPort != NO_PING && ports == Flow.key(Header.PING_PORT, pingPort)) {
            queue.acknowledge(pingCovers, Delivery.REACHED_NODE);
            roundTrip = Duration.ofNanos(now() - pingSentAt);
            pingPort = NO_PING;
            pingAge = 0;
        } else {
            deliver(buffer, at, 1);
        }
        // Pongs on a spare path have their own sequences, unrelated to those of the path that carries datagrams.
        if (!mayBeSpare || Header.sourcePort(buffer, at) != Header.PING_PORT) {
            receiveState.next = Header.sequence(buffer, at) + 1;
        }
    }

    @Override
    void onUnsequenced(ByteBuffer buffer, int at) {}

    @Override
    boolean afterFrames() {
        if (givingWay && endingAge < 0 && !queue.lock.get(queue.log::hasBegunFrames)) {
            reset();
        }
        return true;
    }

    @Override
    public void onTookOver() {
        mayBeSpare = true;
    }

    @Override
    public void giveWay() {
        givingWay = true;
        challenge();
    }

    @Override
    public boolean mayTransmit() {
        return !givingWay || queue.log.isResending();
    }

    @Override
    public boolean hasControl() {
        return owesMap()
                || owesHeartbeat
                || (!queue.log.isResending() && (owesProbeReply || owesHeartbeatPong || owesPing()));
    }

    @Override
    public void putControl(ByteBuffer out) {
        putMapIfOwed(out, false);
        if (owesHeartbeat) {
            Control.putAck(out, 0);
            owesHeartbeat = false;
        }
        if (queue.log.isResending()) {
            return;
        }
        long sequence = queue.log.begun();
        if (owesProbeReply) {
            Header.setPathCount(out, Header.put(out, sequence, 0, Header.PING_PORT, Header.PROBE_PORT, 0), 1);
            owesProbeReply = false;
        }
        if (owesHeartbeatPong) {
            putHeartbeatPong(out);
            owesHeartbeatPong = false;
        }
        if (owesPing()) {
            challenged = false;
            pingCovers = sequence;
            pingSentAt = now();
            pingPort = nextPingPort();
            Header.put(out, sequence, 0, lastPingPort, Header.PING_PORT, 0);
        }
    }

    @Override
    void heartbeat() {
        if (endingAge >= 0 && ++endingAge > ENDING_HEARTBEATS) {
            link.readRemaining();
            events.onGivenUp(RESET);
            return;
        }
        if (pingPort != NO_PING && ++pingAge >= pingTimeout) {
            pingPort = NO_PING; // The kernel may have had pings turned off. Ask again.
            pingAge = 0;
            pingTimeout *= 2;
        }
        queue.lock.run(() -> owesHeartbeat = true);
        queue.transmitter.transmit();
    }

    @Override
    boolean answersChallenges() {
        return true;
    }

    @Override
    public void challenge() {
        queue.lock.run(() -> challenged = true);
        queue.transmitter.transmit();
    }

    /** The kernel frees whatever our TCP has acked, so we only half-close, and read until the kernel closes. */
    @Override
    public void reset() {
        link.shutdownOutput();
        endingAge = Math.max(0, endingAge);
    }

    /** Sends no heartbeat, unlike the default, since a heartbeat may close the link. */
    @Override
    public boolean sayGoodbye() {
        return false;
    }

    private boolean owesPing() {
        return pingPort == NO_PING && (challenged || queue.log.hasBegunFrames());
    }

    /** Picks a port with no socket, so that it is not congested and no user's pong is mistaken for ours. */
    private int nextPingPort() {
        for (int tries = 0; tries < CongestionMap.PORTS; tries++) {
            lastPingPort = Math.max(FIRST_FREE_PORT, (lastPingPort + 1) % CongestionMap.PORTS);
            if (!parts.ports().isBound(lastPingPort)) {
                break;
            }
        }
        return lastPingPort;
    }
}
