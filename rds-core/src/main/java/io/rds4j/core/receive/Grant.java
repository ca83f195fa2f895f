package io.rds4j.core.receive;

import io.rds4j.core.concurrent.Ring;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The credit that one link has for one port. Under the {@link CreditPool}'s lock, but for what the link's loop counts. */
final class Grant {
    /** The heap that one takes, roughly. */
    static final int BYTES = 320;

    final Grants link;
    final int port;

    /** Null once no socket has the port. */
    volatile @Nullable PortCredit credit;

    final Ring.Link<Grant> ofPort = new Ring.Link<>(this);
    final Ring.Link<Grant> waiting = new Ring.Link<>(this);
    final Ring.Link<Grant> spareInPort = new Ring.Link<>(this);
    final Ring.Link<Grant> inPool = new Ring.Link<>(this);
    final Ring.Link<Grant> untold = new Ring.Link<>(this);

    /** The total that has arrived. Only the link's loop writes it. */
    final AtomicLong used = new AtomicLong();

    /** The total at which the loop takes the lock, to renew the grant. */
    volatile long renewAt;

    /** The total that may arrive. */
    long granted;

    /** The highest that total has been. A link that keeps the rules stays within it, whatever has been taken back since. */
    long mostGranted;

    /** What the port and the pool count as promised to it. Bytes that have arrived since the last renewal are among them. */
    long promised;

    /** How much it gets at a time, if there is room. */
    long window;

    /** When it was last renewed or recalled. */
    long touchedAt;

    // From the link's last request.
    int needed;
    int backlog;

    /** What the link is told next, or was told last: see {@link io.rds4j.core.wire.Credit}. */
    int flags;

    boolean recalled;

    /** Whether it answers a request, and nothing has arrived since. */
    boolean unused;

    /** Whether the link has sent to the port since it last heard of congestion there. */
    boolean active;

    /** Whether the link has been told anything, and so remembers the port. */
    boolean told;

    /** Whether it only carries one answer, and is in no table. */
    boolean oneOff;

    Grant(Grants link, int port) {
        this.link = link;
        this.port = port;
    }

    long remaining() {
        return Math.max(0, granted - used.get());
    }

    /** Sets what may arrive from now on, and has the link told. */
    void set(long bytes, int newFlags) {
        granted = used.get() + bytes;
        mostGranted = Math.max(mostGranted, granted);
        flags = newFlags;
        link.tell(this);
    }
}
