package io.rds4j.samples.relay;

import io.rds4j.PeerStatus;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** Hands each datagram to every target. One thread drives it. Closing the nodes is the caller's job. */
public final class Relay {
    /** The longest single wait, so that a target that dies is noticed even while the relay waits for it. */
    static final Duration TICK = Duration.ofMillis(100);

    private final RdsSocket intake;
    private final RdsNode out;
    private final List<Target> targets = new ArrayList<>();
    private long received;
    private long checkedAt = System.nanoTime() - TICK.toNanos();

    /**
     * Makes a relay that forwards from a node, which may be the intake's or have another address and transport.
     *
     * @param to ports of other nodes
     * @param downTimeout how long a target may have no link before it counts as down
     * @param log is told of targets that go down, come back or drop datagrams
     */
    public Relay(RdsSocket intake, RdsNode out, List<RdsAddress> to, Duration downTimeout, Consumer<String> log)
            throws RdsException {
        this.intake = intake;
        intake.setReceiveTimeout(TICK);
        this.out = out;
        for (RdsAddress address : to) {
            targets.add(new Target(out, address, downTimeout, log));
        }
        checkTargets(); // It starts the dials, and throws for an address that could never work.
    }

    /** Returns the targets, in the order given. */
    public List<Target> targets() {
        return List.copyOf(targets);
    }

    /** Returns how many datagrams it has taken from the intake. */
    public long received() {
        return received;
    }

    /** Moves one datagram as far as it can go, with short waits only. Call it in a loop. */
    public void step() throws RdsException {
        // The back-pressure is all here: nothing is read until every target has taken the last datagram.
        if (flush()) {
            try {
                fanOut(intake.receive().bytes());
            } catch (RdsTimeoutException idle) {
                // It is time to look at the targets.
            }
        }
        checkTargets();
    }

    /** Stops the senders, forwards what it had accepted for up to the linger, and drops what is then left. */
    public void drain(Duration linger) throws RdsException {
        long start = System.nanoTime();
        intake.shutdownInput(linger.dividedBy(2));
        ByteBuffer buffer = ByteBuffer.allocate(RdsSocket.MAX_RECEIVE_BYTES);
        while (intake.tryReceive(buffer.clear()) != null) {
            fanOut(Arrays.copyOf(buffer.array(), buffer.position()));
        }
        while (!(flush() && awaitAcknowledged(linger.minusNanos(System.nanoTime() - start)))
                && System.nanoTime() - start < linger.toNanos()) {
            checkTargets();
        }
        for (Target target : targets) {
            target.close(out.peers());
        }
    }

    private void fanOut(byte[] payload) {
        received++;
        targets.forEach(target -> target.add(payload));
    }

    private boolean flush() throws RdsException {
        boolean done = true;
        for (Target target : targets) {
            done &= target.flush();
        }
        return done;
    }

    /** Waits for the targets' acknowledgements, and returns false as soon as one takes a tick or all the time left. */
    private boolean awaitAcknowledged(Duration left) throws RdsException {
        for (Target target : targets) {
            if (!target.awaitAcknowledged(left.compareTo(TICK) < 0 ? left : TICK)) {
                return false;
            }
        }
        return true;
    }

    private void checkTargets() throws RdsException {
        if (System.nanoTime() - checkedAt >= TICK.toNanos()) {
            checkedAt = System.nanoTime();
            List<PeerStatus> peers = out.peers();
            for (Target target : targets) {
                target.check(peers);
                target.discardReplies();
            }
        }
    }
}
