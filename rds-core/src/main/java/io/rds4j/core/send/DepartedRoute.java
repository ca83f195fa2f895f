package io.rds4j.core.send;

import io.rds4j.Delivery;
import io.rds4j.RdmaOutcome;
import io.rds4j.SendStatus;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.flow.Counters;
import io.rds4j.core.loop.IoLoop;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The route to a peer that cannot return. It accepts everything, and ends it at once. */
public final class DepartedRoute implements Route {
    private final Counters counters;
    private final Destination destination;
    private final SendAccount account;

    public DepartedRoute(Counters counters, Destination destination) {
        this.counters = counters;
        this.destination = destination;
        account = destination.account;
    }

    @Override
    public <T> @Nullable SendStatus offer(Payload<T> form, T payload, int length, Envelope envelope) {
        if (account.isClosed()) {
            return null;
        }
        for (int i = 0; i < envelope.operations().size(); i++) {
            account.recordOperation(envelope.operations().get(i), RdmaOutcome.CANCELLED, 0);
        }
        if (!envelope.silent()) {
            form.consume(payload);
            counters.countSent(length);
            destination.onOutcome(Delivery.EXPIRED);
            account.record(1, Delivery.EXPIRED, envelope.receipt());
        }
        return SendStatus.QUEUED;
    }

    @Override
    public int offerAll(ByteBuffer[] payloads, int from, int to) {
        int next = from;
        while (next < to && offer(Payload.SINGLE, payloads[next], payloads[next].remaining(), Envelope.PLAIN) != null) {
            next++;
        }
        return next - from;
    }

    @Override
    public boolean lacksRdma() {
        return false;
    }

    @Override
    public boolean watchCongestion() {
        return false;
    }

    @Override
    public boolean isPeerDown() {
        return true;
    }

    @Override
    public boolean isRetired() {
        return false;
    }

    /** It holds nothing and nobody waits on it, so a cache may drop it at any time. */
    @Override
    public boolean retireIfUnused() {
        return true;
    }

    @Override
    public @Nullable IoLoop loop() {
        return null;
    }
}
