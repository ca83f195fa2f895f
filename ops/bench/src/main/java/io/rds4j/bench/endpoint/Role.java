package io.rds4j.bench.endpoint;

/** Which of a pair of processes this is. */
public enum Role {
    /** Sends, and keeps the time. */
    DRIVER,
    /** Checks what arrives, and answers. */
    RESPONDER
}
