package io.rds4j.core.connection;

import java.util.UUID;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether two nodes still share a history. Each draws an epoch for the other, and loses it by restarting or
 * forgetting. A peer that shows another epoch has lost what we sent it, so nothing transmitted may be sent again.
 */
final class Epochs {
    /** Stands for every kernel, which has neither incarnation nor epoch. */
    static final UUID KERNEL = new UUID(0, 0);

    private final RandomGenerator random;
    private @Nullable UUID incarnation;
    private long theirs;
    private long ours;

    /** Drawn ahead, so that a newcomer is offered the same one however many of its handshakes fail. */
    private long oursForNewcomer;

    Epochs(RandomGenerator random) {
        this.random = random;
        oursForNewcomer = draw();
    }

    boolean hasHistory() {
        return incarnation != null;
    }

    boolean isWith(UUID peer) {
        return peer.equals(incarnation);
    }

    long oursFor(UUID peer) {
        return isWith(peer) ? ours : oursForNewcomer;
    }

    long theirsFor(UUID peer) {
        return isWith(peer) ? theirs : 0;
    }

    /** Records a finished handshake, and returns whether it ended an earlier history. */
    boolean commit(UUID peer, long epoch) {
        boolean restarted = hasHistory() && (!isWith(peer) || epoch != theirs);
        if (!isWith(peer)) {
            // The previous incarnation may still live. If it returns, it must see that we have forgotten it.
            ours = oursForNewcomer;
            oursForNewcomer = draw();
        }
        incarnation = peer;
        theirs = epoch;
        return restarted;
    }

    private long draw() {
        return random.nextLong() | 1;
    }
}
