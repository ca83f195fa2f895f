package io.rds4j.rpc.server;

import java.util.ArrayDeque;

/** What one client has of a server. The monitor of {@link Workers} guards it. */
final class Account {
    final Object client;

    /** Calls that have their memory, and wait for a place. */
    final ArrayDeque<Exchange> ready = new ArrayDeque<>(0);

    int running;
    boolean inLine;

    /** Calls that wait for memory or for a place, and their inline bytes. */
    int waiting;

    long waitingBytes;

    /** Its part of the {@link Budget}. */
    long reservedBytes;

    Account(Object client) {
        this.client = client;
    }

    void countWaiting(Exchange exchange, int change) {
        waiting += change;
        waitingBytes += (long) change * exchange.heldBytes;
    }

    boolean isEmpty() {
        return running == 0 && waiting == 0 && reservedBytes == 0;
    }
}
