package io.rds4j.core.transport.loop;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.RdsAddress;
import io.rds4j.SendStatus;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.connection.Context;
import io.rds4j.core.connection.Ports;
import io.rds4j.core.connection.Route;
import io.rds4j.core.connection.SendAccount;
import io.rds4j.core.wire.Header;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Hands datagrams to a socket of the same node, on the sender's thread. Nothing is ever pending. */
public final class LoopRoute implements Route {
    private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

    private final Context context;
    private final SendAccount account;
    private final RdsAddress source;
    private final Ports sourcePorts;
    private final RdsAddress destination;
    private final Ports destinationPorts;

    public LoopRoute(
            Context context,
            SendAccount account,
            RdsAddress source,
            Ports sourcePorts,
            RdsAddress destination,
            Ports destinationPorts) {
        this.context = context;
        this.account = account;
        this.source = source;
        this.sourcePorts = sourcePorts;
        this.destination = destination;
        this.destinationPorts = destinationPorts;
    }

    @Override
    public <T> @Nullable SendStatus offer(
            Payload<T> form, T payload, int length, @Nullable Consumer<Delivery> receipt) {
        if (account.isClosed()) {
            return null;
        }
        if (admission() != SendStatus.QUEUED) {
            context.memory().stall(account);
            SendStatus status = admission();
            if (status != SendStatus.QUEUED) {
                return status;
            }
        }
        Delivery outcome = Delivery.DELIVERED;
        Ports.Run run = destinationPorts.begin(destination.port());
        if (run != null) {
            try {
                run.deliver(source, form, payload, length);
            } finally {
                run.end();
            }
        } else {
            form.consume(payload);
            if (destination.port() == Header.PING_PORT) {
                answerPing();
            } else {
                outcome = Delivery.NO_SUCH_PORT;
                context.counters().increment(Counter.DROPPED_NO_SUCH_PORT);
            }
        }
        context.counters().increment(Counter.DATAGRAMS_SENT);
        context.counters().add(Counter.BYTES_SENT, length);
        account.record(1, outcome, receipt);
        return SendStatus.QUEUED;
    }

    @Override
    public int offerAll(ByteBuffer[] payloads, int from, int to) {
        int next = from;
        while (next < to
                && offer(Payload.SINGLE, payloads[next], payloads[next].remaining(), null) == SendStatus.QUEUED) {
            next++;
        }
        return next - from;
    }

    @Override
    public boolean watchCongestion() {
        context.memory().stall(account);
        return isCongested();
    }

    private boolean isCongested() {
        return destinationPorts.congestion().isCongested(destination.port());
    }

    @Override
    public boolean isRetired() {
        return false;
    }

    private SendStatus admission() {
        return isCongested() ? SendStatus.CONGESTED : context.memory().isFull() ? SendStatus.FULL : SendStatus.QUEUED;
    }

    private void answerPing() {
        context.counters().increment(Counter.PINGS);
        Ports.Run run = sourcePorts.congestion().isCongested(source.port()) ? null : sourcePorts.begin(source.port());
        if (run == null) {
            context.counters().increment(Counter.DROPPED_PONGS);
            return;
        }
        try {
            run.deliver(destination, EMPTY, 0, 0);
        } finally {
            run.end();
        }
    }
}
