package io.rds4j.ib.verbs;

import org.jspecify.annotations.Nullable;

/**
 * An event of a device or of one of its objects that belongs to no work request.
 *
 * @param owner the context that it concerns, or null if it concerns all
 * @param subject the {@link WorkQueues} or {@link CompletionQueue} that failed, if one did
 * @param message one line for a user
 */
public record AsyncEvent(
        Type type, @Nullable DeviceContext owner, @Nullable Object subject, String message) {
    /** What happened. A provider only reports it; ending the connections is up to the user. */
    public enum Type {
        PORT_ACTIVE,
        PORT_DOWN,
        /** The port gained or lost an address, which need not be the context's. */
        GIDS_CHANGED,
        /** The context's own address has moved, as when a bond fails over, or is gone. */
        ADDRESS_CHANGED,
        /** The device failed or was removed. All that is left to do with it is to close it. */
        DEVICE_REMOVED,
        /** A queue pair went into error for a reason that no work request of its own shows. */
        QUEUE_PAIR_ERROR,
        /** A completion queue overran. It and its queue pairs are lost. */
        COMPLETION_QUEUE_ERROR
    }
}
