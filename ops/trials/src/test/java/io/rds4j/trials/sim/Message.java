package io.rds4j.trials.sim;

import io.rds4j.Delivery;
import io.rds4j.RdsSocket;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;

/** One datagram, and what is known of its fate. */
final class Message {
    private static final byte[] NOISE = new byte[2 * RdsSocket.MAX_DATAGRAM_BYTES];

    static {
        new SplittableRandom(1).nextBytes(NOISE);
    }

    final int id;
    final Flow flow;
    final int size;

    /** How many of the destination's incarnations had ended, and were known to be over, when it was sent. */
    final int deathsKnown;

    /** How many times its port had been without a socket when it was sent, not counting the present one. */
    final int unboundSpells;

    boolean wantsReceipt;
    boolean async;

    /** How many links its node had lost when it was sent. */
    long disconnects;

    /** Whether it is part of its flow's {@link Flow#deliveredUnread}. */
    boolean knownUnread;

    boolean cancelled;
    boolean arrived;
    Delivery outcome;

    Message(int id, Flow flow, int size, int deathsKnown) {
        this.id = id;
        this.flow = flow;
        this.size = size;
        this.deathsKnown = deathsKnown;
        unboundSpells = flow.to.unboundSpells - (flow.to.socket == null ? 1 : 0);
    }

    /** Returns its bytes: its id, and then noise that depends on that. */
    ByteBuffer payload() {
        int from = id * 97 % RdsSocket.MAX_DATAGRAM_BYTES;
        return ByteBuffer.allocate(size)
                .putInt(id)
                .put(NOISE, from, size - Integer.BYTES)
                .flip();
    }

    int charge() {
        return size + RdsSocket.DATAGRAM_OVERHEAD_BYTES;
    }

    @Override
    public String toString() {
        return "datagram " + id + " (" + size + " bytes, " + flow + ")";
    }
}
