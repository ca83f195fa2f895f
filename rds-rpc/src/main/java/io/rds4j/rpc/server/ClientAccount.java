package io.rds4j.rpc.server;

/** One client's calls and memory at a server. The monitor of {@link HandlerScheduler} guards it. */
final class ClientAccount extends IntrusiveQueue.Member<ClientAccount> {
    final Object client;

    /** Calls that have their memory, and wait for a handler slot. */
    final IntrusiveQueue<ServerCall> ready = new IntrusiveQueue<>();

    int running;

    /** The number of running calls whose replies wait for memory. */
    int parked;

    /** The calls that wait for memory or for a slot, and their inline bytes. */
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
