package io.rds4j.core.socket;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.SendStatus;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.flow.Resources;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.rdma.RegionTable;
import io.rds4j.core.receive.Ports;
import io.rds4j.core.send.Envelope;
import io.rds4j.core.send.Operation;
import io.rds4j.core.send.Route;
import io.rds4j.core.send.SendAccount;
import io.rds4j.core.transport.RdmaRequest;
import io.rds4j.core.wire.Header;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Hands datagrams to a socket of the same node, on the sender's thread. Nothing is ever pending. */
final class LocalRoute implements Route {
    private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

    private final Resources resources;
    private final SendAccount account;
    private final RdsAddress source;
    private final Ports sourcePorts;
    private final RdsAddress destination;
    private final Ports destinationPorts;

    LocalRoute(
            Resources resources,
            SendAccount account,
            RdsAddress source,
            Ports sourcePorts,
            RdsAddress destination,
            Ports destinationPorts) {
        this.resources = resources;
        this.account = account;
        this.source = source;
        this.sourcePorts = sourcePorts;
        this.destination = destination;
        this.destinationPorts = destinationPorts;
    }

    @Override
    public <T> @Nullable SendStatus offer(Payload<T> form, T payload, int length, Envelope envelope) {
        if (account.isClosed()) {
            return null;
        }
        if (!envelope.silent() && admission() != SendStatus.QUEUED) {
            resources.memory().stall(account.wakeSenders);
            SendStatus status = admission();
            if (status != SendStatus.QUEUED) {
                return status;
            }
        }
        boolean operated = envelope.operations().isEmpty() || operate(envelope.operations());
        if (!envelope.silent()) {
            send(form, payload, length, envelope, operated);
        }
        return SendStatus.QUEUED;
    }

    /** Carries out each operation until one is refused, and returns whether none was. */
    private boolean operate(List<Operation> operations) {
        RegionTable regions = destinationPorts.regions();
        boolean going = true;
        for (int i = 0; i < operations.size(); i++) {
            Operation operation = operations.get(i);
            if (!going) {
                account.recordOperation(operation, RdmaOutcome.CANCELLED, 0);
                continue;
            }
            going = operation.request instanceof RdmaRequest.Update update
                    ? update(operation, update)
                    : record(operation, regions.transfer((RdmaRequest.Transfer) operation.request), 0);
        }
        return going;
    }

    private boolean update(Operation operation, RdmaRequest.Update update) {
        try {
            OptionalLong old = destinationPorts.regions().update(update);
            return record(operation, old.isPresent(), old.orElse(0));
        } catch (UncheckedIOException deviceFailed) {
            account.recordOperation(operation, RdmaOutcome.DROPPED, 0);
            return false;
        }
    }

    private boolean record(Operation operation, boolean done, long oldValue) {
        account.recordOperation(operation, done ? RdmaOutcome.SUCCESS : RdmaOutcome.REMOTE_ERROR, oldValue);
        return done;
    }

    private <T> void send(Payload<T> form, T payload, int length, Envelope envelope, boolean operated) {
        Delivery outcome = Delivery.DELIVERED;
        Ports.Run run = operated ? destinationPorts.begin(destination.port(), null) : null;
        if (run != null) {
            try {
                RdmaRequest.Transfer transfer = envelope.transfer();
                if (transfer != null) {
                    destinationPorts.onRegionUsed(destination.port(), transfer.key(), false);
                }
                run.deliver(source, envelope.cookie(), form, payload, length);
            } catch (OutOfMemoryError full) {
                if (envelope.operations().isEmpty()) {
                    throw full;
                }
                form.consume(payload);
                outcome = Delivery.CANCELLED; // The sender must not try again, since that would repeat the operation.
            } finally {
                run.end();
            }
        } else {
            form.consume(payload);
            if (!operated) {
                outcome = Delivery.OPERATION_FAILED;
            } else if (destination.port() == Header.PING_PORT) {
                answerPing();
            } else {
                outcome = Delivery.NO_SUCH_PORT;
                resources.counters().increment(Counter.DROPPED_NO_SUCH_PORT);
            }
        }
        resources.counters().increment(Counter.DATAGRAMS_SENT);
        resources.counters().add(Counter.BYTES_SENT, length);
        account.record(1, outcome, envelope.receipt());
    }

    @Override
    public boolean lacksRdma() {
        return false;
    }

    @Override
    public int offerAll(ByteBuffer[] payloads, int from, int to) {
        int next = from;
        try {
            while (next < to
                    && offer(Payload.SINGLE, payloads[next], payloads[next].remaining(), Envelope.PLAIN)
                            == SendStatus.QUEUED) {
                next++;
            }
        } catch (OutOfMemoryError full) {
            // The caller must learn how many were queued. It sends the next one by itself.
        }
        return next - from;
    }

    @Override
    public boolean watchCongestion() {
        resources.memory().stall(account.wakeSenders);
        return isCongested();
    }

    private boolean isCongested() {
        return destinationPorts.congestion().isCongested(destination.port());
    }

    @Override
    public boolean isRetired() {
        return false;
    }

    @Override
    public @Nullable IoLoop loop() {
        return null;
    }

    private SendStatus admission() {
        return isCongested() ? SendStatus.CONGESTED : resources.memory().isFull() ? SendStatus.FULL : SendStatus.QUEUED;
    }

    private void answerPing() {
        resources.counters().increment(Counter.PINGS);
        Ports.Run run =
                sourcePorts.congestion().isCongested(source.port()) ? null : sourcePorts.begin(source.port(), null);
        if (run == null) {
            resources.counters().increment(Counter.DROPPED_PONGS);
            return;
        }
        try {
            run.deliver(destination, null, Payload.SINGLE, EMPTY.duplicate(), 0);
        } catch (OutOfMemoryError full) {
            resources.counters().increment(Counter.DROPPED_PONGS);
        } finally {
            run.end();
        }
    }
}
