package io.rds4j.core.receive;

import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.flow.MetadataBudget;
import io.rds4j.core.flow.NodeMemory;
import io.rds4j.core.loop.IoLoop;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/**
 * The receive memory that a node's ports have promised to links. Its lock guards all credit. Steady traffic takes it only to renew
 * a grant, and only locks that guard one small class are taken under it.
 */
public final class CreditPool {
    /** A link that does not return recalled credit for this long loses it, if others wait. Its peer may be frozen. */
    private static final long WRITE_OFF_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** The time that a sender has to wake and use what it asked for. Recalling that at once would starve it. */
    private static final long FRESH_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private static final long LEAST_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long RETRY_NANOS_PER_PORT = TimeUnit.MICROSECONDS.toNanos(100);

    private static final long LEAST_TABLE_BYTES = 4 << 20;

    final BriefLock lock = new BriefLock();

    /** Grants that can be recalled, least recently renewed first. */
    final Ring<Grant> spare = new Ring<>();

    /** Grants that have been recalled, oldest first. */
    final Ring<Grant> recalled = new Ring<>();

    /** The heap that links' tables of grants may take. */
    final MetadataBudget tables;

    long promised;

    /** When a link last found no room for an entry. */
    volatile long tablesFullAt;

    /** Ports that are not congested, and yet have senders that they cannot serve. */
    private final Ring<PortCredit> starved = new Ring<>();

    private final IoLoop control;
    private final WorkQueue.Work retry;

    public CreditPool(IoLoop control, NodeMemory memory) {
        tables = new MetadataBudget(Math.max(LEAST_TABLE_BYTES, memory.limit() / 16));
        this.control = control;
        tablesFullAt = control.now() - Deadlines.FOREVER / 2;
        retry = control.newUnlockedWork(this::retry);
    }

    long now() {
        return control.now();
    }

    /** Has a port tried again when credit comes back, and from time to time, since nothing tells of all that could help it. */
    void onStarved(PortCredit port) {
        starved.add(port.starving);
        retry.queueAfter(Math.max(LEAST_RETRY_NANOS, starved.size() * RETRY_NANOS_PER_PORT));
    }

    /** Offers what has come back to the port that has waited longest. */
    void serveNext() {
        PortCredit port = starved.poll();
        if (port != null) {
            port.serve();
        }
    }

    /** Recalls those of some grants, oldest first, that have not been renewed for a while. */
    void recall(Ring<Grant> grants, long idleNanos) {
        for (Grant grant; (grant = grants.first()) != null; ) {
            if (now() - grant.touchedAt < Math.max(idleNanos, grant.unused ? FRESH_NANOS : 0)) {
                return;
            }
            Objects.requireNonNull(grant.credit).recall(grant);
        }
    }

    private void retry() {
        int count = lock.get(() -> {
            for (Grant grant; (grant = recalled.first()) != null && now() - grant.touchedAt >= WRITE_OFF_NANOS; ) {
                Objects.requireNonNull(grant.credit).writeOff(grant);
            }
            return starved.size();
        });
        for (PortCredit port; count-- > 0 && (port = lock.get(starved::poll)) != null; ) {
            port.retry();
        }
    }
}
