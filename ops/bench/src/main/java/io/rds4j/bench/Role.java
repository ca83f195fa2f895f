package io.rds4j.bench;

/** Which of a pair of processes this is. */
enum Role {
    /** Sends, and keeps the time. */
    DRIVER,
    /** Checks what arrives, and answers. */
    RESPONDER
}
