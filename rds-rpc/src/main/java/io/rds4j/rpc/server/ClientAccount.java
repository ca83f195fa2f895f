package io.rds4j.rpc.server;

/** What one client has of a server. The monitor of {@link HandlerScheduler} guards it. */
final class ClientAccount extends IntrusiveQueue.Member<ClientAccount> {
    final Object client;

    /** Calls that have their memory, and wait for a place. */
    final IntrusiveQueue<ServerCall> ready = new IntrusiveQueue<>();

    int running;

    /** Those of the running calls whose replies wait for memory. */
    int parked;

    /** Calls that wait for memory or for a place, and their inline bytes. */
    int waiting;

    long waitingBytes;

    /** Its part of the {@link ChunkBudget}. */
    long reservedBytes;

    ClientAccount(Object client) {
        this.client = client;
    }

    void countWaiting(ServerCall call, int change) {
        waiting += change;
        waitingBytes += (long) change * call.heldBytes;
    }

    boolean isEmpty() {
        return running == 0 && waiting == 0 && reservedBytes == 0;
    }
}
