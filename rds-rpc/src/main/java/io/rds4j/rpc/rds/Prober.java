package io.rds4j.rpc.rds;

import io.rds4j.Delivery;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.core.transport.SocketServices.Reach;
import io.rds4j.rpc.client.CallQueue;
import io.rds4j.rpc.client.ClientCall;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Finds out which of a link's calls will get no reply, with {@linkplain Notice#PROBE probes} for the slow ones.
 *
 * <p>When the server's address passes to another node, a call in flight may be at either node. It is lost only if the new holder does
 * not know it, and the old holder does not know it either or is down.
 */
final class Prober {
    private static final int MAX_TICKS_BETWEEN_PROBES = 20;

    /** So that very many slow calls cost little. Once one is found to be lost, all are asked for. */
    private static final int PROBES_PER_TICK = 2 * DatagramReader.WINDOW;

    private final RdsClient client;
    private final CallQueue queue;
    private final Runnable onHeard;

    /** Where replies come from, which differs from the server's address if that is an alias. */
    private RdsAddress source;

    /** Where replies came from before an alias passed to another node, until the old node is found to be down. */
    private @Nullable RdsAddress previous;

    private boolean suspicious;

    /** {@code onHeard} runs when the server's node has taken a probe. */
    Prober(RdsClient client, CallQueue queue, Runnable onHeard) {
        this.client = client;
        this.queue = queue;
        this.onHeard = onHeard;
        source = queue.server();
    }

    RdsAddress source() {
        return source;
    }

    /** Restarts probing, since outstanding probes may wait for the old holder until that peer is forgotten. */
    void onHolderChanged() {
        for (ClientCall<?> call : queue.sent()) {
            SentCall sent = SentCall.of(call);
            sent.probing &= sent.former != null;
        }
        suspicious = true;
    }

    void tick(Reach reach) {
        refreshSource();
        int allowed = suspicious ? Integer.MAX_VALUE : PROBES_PER_TICK;
        Map<RdsAddress, Boolean> formersUp = new HashMap<>();
        for (ClientCall<?> call : queue.sent()) {
            SentCall sent = SentCall.of(call);
            if (sent.former != null && !formersUp.computeIfAbsent(sent.former, this::isUp)) {
                sent.former = null;
                sent.probing = false;
                sent.probeSoon();
            }
            if (reach == Reach.LEFT && sent.former == null) {
                concludeLost(call.xid(), call.attempts());
            } else if ((suspicious || sent.ticks >= sent.nextProbe) && !sent.probing && allowed-- > 0) {
                sent.probing = probe(call.xid(), call.attempts(), sent);
                sent.nextProbe = sent.ticks + Math.max(1, Math.min(sent.ticks, MAX_TICKS_BETWEEN_PROBES));
            }
            sent.ticks++;
        }
        suspicious = false;
    }

    private boolean isUp(RdsAddress holder) {
        return client.services.reach(holder).isUp();
    }

    private boolean probe(int xid, int attempt, SentCall sent) {
        try {
            return client.receipts.trySend(
                    Notice.PROBE.about(xid, attempt),
                    Objects.requireNonNullElse(sent.former, queue.server()),
                    outcome -> {
                        sent.probing = false;
                        if (outcome == Delivery.NO_SUCH_PORT) {
                            concludeLost(xid, attempt);
                        } else if (outcome.isSuccess()) {
                            onHeard.run();
                        }
                    });
        } catch (RdsException closed) {
            return false;
        }
    }

    /** Receipts and peer states overtake datagrams. A notice to ourselves is read after all that the server sent before it closed. */
    private void concludeLost(int xid, int attempt) {
        client.tellSelf(Notice.UNKNOWN.about(xid, attempt));
    }

    /** Returns whether a call is lost, now that a node has said that it does not have it. */
    boolean isLost(SentCall sent, RdsAddress from) {
        if (sent.former == null && previous != null && !isUp(previous)) {
            previous = null;
        }
        if (sent.former == null && previous != null && !from.equals(previous)) {
            sent.former = previous;
            return false;
        }
        boolean lost = sent.former == null || !from.equals(source);
        suspicious |= lost;
        return lost;
    }

    /** Returns whether a datagram about a call comes from a node that may have it. */
    boolean mayHave(SentCall sent, RdsAddress from) {
        return isServer(from) || from.equals(previous) || from.equals(sent.former);
    }

    boolean isServer(RdsAddress from) {
        if (!from.equals(source)) {
            refreshSource();
        }
        return from.equals(source);
    }

    private void refreshSource() {
        RdsAddress now = client.socket.sourceOf(queue.server());
        if (!now.equals(source)) {
            previous = source.equals(queue.server()) ? previous : source;
            previous = now.equals(previous) ? null : previous;
            source = now;
        }
    }
}
