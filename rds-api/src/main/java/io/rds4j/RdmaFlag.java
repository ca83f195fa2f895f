package io.rds4j;

/** Options for an {@linkplain ControlMessage.Operation operation} and its datagram. */
public enum RdmaFlag {
    /**
     * The operation starts only after all earlier operations to that node have ended, and its datagram is sent only
     * after the operation has ended. A read's datagram always waits for the read.
     */
    FENCE,
    /** With an empty payload, no datagram is sent. */
    SILENT,
    /** An {@link ControlMessage.RdmaStatus} comes even if the operation succeeds. */
    NOTIFY
}
