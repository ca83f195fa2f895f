package io.rds4j.core.dialect;

import io.rds4j.core.wire.LaneId;
import java.io.IOException;

/**
 * What a {@link Dialect} reports to the control plane. The caller holds the lock of the lane's loop. A report takes effect at
 * once if the caller holds the control lock too, and otherwise soon, on the control thread.
 */
public interface LaneEvents {
    /** The peer has said goodbye, after its last ack on this lane. {@link Dialect#confirmGoodbye} answers it. */
    void onGoodbye();

    /** The peer has our last ack on this lane. */
    void onGoodbyeConfirmed();

    /** The peer asks us to dial another lane. */
    void onOpenRequest(LaneId lane);

    /** The link broke. */
    void onClosed(IOException cause);

    /** The dialect has abandoned the link. */
    void onGivenUp(String reason);

    /** A write threw. Any thread may call this, with any lock, and it always takes effect later. */
    void onSendFailed(Throwable failure);
}
