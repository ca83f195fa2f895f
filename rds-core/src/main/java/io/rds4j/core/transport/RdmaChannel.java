package io.rds4j.core.transport;

import io.rds4j.RdmaOutcome;

/** The one-sided operations of a link that has an RDMA device. */
public interface RdmaChannel {
    /** The most operations that the core has on one link at a time. */
    int MAX_IN_FLIGHT = 64;

    /**
     * Starts an operation, to be tried once. The rules for {@link Link#write} apply, and it may be called mid-frame.
     * The next call comes only after this operation is issued or has ended. It never throws or calls the listener.
     *
     * @return true if it is already issued: whatever is written or started next takes effect after it, and only if the
     *     peer does not refuse it. A read counts once it has been asked for. After false, the listener is told later.
     */
    boolean start(RdmaRequest request, Listener listener);

    /**
     * Gets one operation's events, under the lock of the link's loop and no lock of the transport's, and never in the
     * middle of a run of frames. It may write to the link and start operations.
     */
    interface Listener {
        /** The operation has been issued. {@link #onEnded} may come without this call before it. */
        void onIssued();

        /**
         * Called exactly once, even after the link closes, when the device is done with the caller's buffers.
         *
         * @param oldValue the word before an atomic that succeeded
         */
        void onEnded(RdmaOutcome outcome, long oldValue);
    }
}
