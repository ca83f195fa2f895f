package io.rds4j.rpc.server;

import io.rds4j.core.concurrent.Ring;
import io.rds4j.rpc.support.HandlerThread;

/** One client's calls and memory at a server. The monitor of {@link HandlerScheduler} guards it, unless a field says otherwise. */
public final class ClientAccount {
    /** While this much of its replies waits to be sent, no more of its calls run. */
    private static final int MAX_UNSENT_BYTES = 256 << 10;

    /** How deep in handlers the client makes these calls. */
    final int depth;

    // Its places among the clients that have calls, and among those whose turn is to come.
    final Ring.Link<ClientAccount> member = new Ring.Link<>(this);
    final Ring.Link<ClientAccount> turn = new Ring.Link<>(this);
    final Ring<ServerCall> calls = new Ring<>();

    /** Calls that have their memory, and wait for a handler slot. */
    final Ring<ServerCall> ready = new Ring<>();

    /** The calls that hold slots. */
    int running;

    /** The number of running calls whose replies wait for memory. */
    int parked;

    /** The calls that have not had a slot yet, and their inline bytes. */
    int waiting;

    long waitingBytes;

    /** The inline bytes of the calls whose results are to come from a stage. */
    long pendingBytes;

    /** Its part of the {@link ChunkBudget}. */
    long reservedBytes;

    // Its part of the ReplyBudget, whose monitor guards it, and how much of that waits for the client.
    long replyBytes;
    long sentBytes;

    volatile long unsentBytes;

    /** The depth may be any number that a client has sent. */
    public ClientAccount(int depth) {
        this.depth = Math.max(0, Math.min(depth, HandlerThread.MAX_DEPTH));
    }

    boolean isBackedUp() {
        return unsentBytes >= MAX_UNSENT_BYTES;
    }
}
