package io.rds4j.core.socket;

import io.rds4j.core.concurrent.ExitLog;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a close or an exit must account for, since the program has not heard of it.
 *
 * @param unconfirmed datagrams and operations that were given up, or that had failed unnoticed
 * @param unread datagrams that were delivered here and never read
 */
public record Losses(long unconfirmed, long unread) {
    public static final Losses NONE = new Losses(0, 0);

    private static final Logger LOG = LoggerFactory.getLogger(Losses.class);

    /** Logs a warning if there are any. {@code event} is its subject, such as "Closing the node a". */
    public void warnOfUnconfirmed(String event) {
        if (unconfirmed > 0) {
            ExitLog.warn(
                    LOG, event + " gave up " + unconfirmed + " datagrams or RDMA operations that were not confirmed");
        }
    }

    /** Logs a warning if there are any. */
    public void warnOfUnread(String event) {
        if (unread > 0) {
            ExitLog.warn(
                    LOG,
                    event + " discarded " + unread + (unread == 1 ? " datagram that was" : " datagrams that were")
                            + " not read");
        }
    }
}
