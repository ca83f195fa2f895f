package io.rds4j.rpc.rds;

import io.rds4j.RdsAddress;
import io.rds4j.rpc.client.ClientCall;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a link knows of one attempt at a call. */
final class SentCall {
    /** The token of its session, or 0. */
    final long token;

    final long sequence;

    // Its probing, in ticks of the link.
    int ticks;
    int nextProbe = 1;

    /** While a peer is down its probes stay queued, so there is only one at a time. */
    boolean probing;

    /** The earlier holder that probes go to, once the new one has said that it does not know the call. */
    @Nullable
    RdsAddress former;

    ReplyFetcher.@Nullable Fetch fetch;

    SentCall(long token, long sequence) {
        this.token = token;
        this.sequence = sequence;
    }

    static SentCall of(ClientCall<?> call) {
        return (SentCall) Objects.requireNonNull(call.transit);
    }

    void probeSoon() {
        nextProbe = ticks;
    }
}
