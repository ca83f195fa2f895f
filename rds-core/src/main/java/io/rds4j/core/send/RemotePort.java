package io.rds4j.core.send;

import io.rds4j.core.concurrent.Ring;

/** One port of a peer, as a lane's sending side sees it. Under the queue's lock. */
final class RemotePort {
    final int number;

    /** The flows that have deferred datagrams. They take turns at the credit. */
    final Ring<Flow> deferring = new Ring<>();

    /** Those among them that do not count as stalled. */
    final Ring<Flow> notStalled = new Ring<>();

    /** The flows to wake when the port clears or gives credit. */
    final Ring<Flow> blocked = new Ring<>();

    final Ring.Link<RemotePort> inLane = new Ring.Link<>(this);
    final Ring.Link<RemotePort> asking = new Ring.Link<>(this);

    final Ring.Link<RemotePort> waking = new Ring.Link<>(this);

    /** How many of the blocked flows have yet to be woken for the last change. */
    int toWake;

    int flows;

    /** What may still enter the send log. */
    long credit;

    /** What is in the send log. */
    long inFlight;

    long deferredBytes;

    // What the peer last said: see the flags of Credit.
    volatile boolean congested;
    boolean filling;
    boolean tracked;

    /** Its bit in the peer's map. */
    volatile boolean inMap;

    /** Whether a request for credit is due or unanswered. */
    boolean asked;

    /** When that request was sent. */
    long askedAt;

    /** Whether its answer has taken so long that the port counts as stalled. */
    boolean late;

    /** Whether that request also confirms a recall. */
    boolean returning;

    /** The charge of the frame that the credit did not cover. */
    int needed;

    /** The request goes after the frames before this sequence, so the peer knows that no more will come on the old credit. */
    long askAt;

    RemotePort(int number) {
        this.number = number;
    }

    /** Any thread may call this. */
    boolean isCongested() {
        return congested || inMap;
    }

    /**
     * Returns whether a datagram may go straight to the send log: the credit covers it, and nothing is deferred. It is one test,
     * since a branch that only a broken link takes would then make the JIT discard the whole send path.
     */
    boolean covers(int charge) {
        return Math.min(credit - charge, -deferredBytes) >= 0;
    }
}
