package io.rds4j.trials.sim.calls;

import io.rds4j.RdsAddress;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;

/** One call: what it is to be, and what has become of it. */
final class Call {
    static final int MOST_BYTES = 320 << 10;

    private static final int OFFSETS = 4093;
    private static final byte[] NOISE = new byte[MOST_BYTES + 2 * OFFSETS];

    static {
        new SplittableRandom(1).nextBytes(NOISE);
    }

    enum Kind {
        PLAIN,
        IDEMPOTENT,
        ONE_WAY
    }

    /** What its handler does. */
    enum Conduct {
        ANSWERS,
        REFUSES,
        THROWS,
        FORWARDS,
        NEVER_ENDS
    }

    enum Memory {
        HEAP,
        DIRECT
    }

    final int id;
    final Machine from;
    final RpcClient client;
    final RdsAddress to;

    Kind kind = Kind.PLAIN;
    Conduct conduct = Conduct.ANSWERS;
    boolean async;

    /** How long an asynchronous handler takes. */
    long handlerNanos;

    long timeoutNanos;
    boolean failsFast;
    int argumentBytes;
    int resultBytes;
    Memory argumentMemory = Memory.HEAP;

    /** Null if the caller gives no buffer for the result. */
    Memory resultMemory;

    /** If not null, why nothing may keep it from its handler's answer. */
    String promise;

    /** On its client's clock. */
    long deadline;

    CompletableFuture<?> future;

    /** How often its handler has started, and how often that was not to refuse. */
    int starts;

    int runs;

    boolean clientClosed;
    boolean reported;
    RpcException failure;

    /** The steps that its node has taken since its deadline. */
    int lateSteps;

    Call(int id, Machine from, RdsAddress to) {
        this.id = id;
        this.from = from;
        this.to = to;
        client = from.client;
    }

    long nanosLeft() {
        return deadline - from.clock();
    }

    ByteBuffer argument() {
        return ByteBuffer.wrap(NOISE, id % OFFSETS, argumentBytes).slice();
    }

    ByteBuffer result() {
        return ByteBuffer.wrap(NOISE, OFFSETS + id % OFFSETS, resultBytes).slice();
    }

    @Override
    public String toString() {
        return "call %d from %s to %s (%s, %s%s%s, %d bytes %s, %d back %s, %d us)"
                .formatted(
                        id,
                        from.host,
                        to,
                        kind,
                        conduct,
                        async ? " after " + handlerNanos / 1000 + " us" : "",
                        failsFast ? ", fails fast" : "",
                        argumentBytes,
                        argumentMemory,
                        resultBytes,
                        resultMemory == null ? "NEW" : resultMemory,
                        timeoutNanos / 1000);
    }
}
