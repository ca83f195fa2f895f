package io.rds4j.core.transport;

import io.rds4j.RdmaOutcome;

/** The one-sided operations of a link that has them of its own. */
public interface RdmaChannel {
    /** The most operations that the core has on one link at a time. */
    int MAX_IN_FLIGHT = 64;

    /**
     * Takes an operation, to be tried once. The rules for {@link Link#write} apply, and it may come in the middle of a partly
     * written frame. The next comes only after this one is issued or has ended. It never throws or calls the listener.
     *
     * @return true if it is already issued: whatever is written or started next takes effect after it, and only if the peer
     *     does not refuse it. A read counts once it has been asked for. After false, the listener hears when that is so.
     */
    boolean start(RdmaRequest request, Listener listener);

    /**
     * Hears of one operation, under the lock of the link's loop and under no lock of the transport's, and never in the middle of a run
     * of frames. It may write to the link and start operations.
     */
    interface Listener {
        /** It need not come before {@link #onEnded}. */
        void onIssued();

        /**
         * Comes exactly once, even if the link is closed first, and only when the device has let go of the caller's buffers.
         *
         * @param oldValue the word before an atomic that succeeded
         */
        void onEnded(RdmaOutcome outcome, long oldValue);
    }
}
