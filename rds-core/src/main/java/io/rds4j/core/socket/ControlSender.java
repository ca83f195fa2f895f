package io.rds4j.core.socket;

import io.rds4j.ControlMessage;
import io.rds4j.Delivery;
import io.rds4j.Errno;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdmaFlag;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.Region;
import io.rds4j.SendStatus;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.send.Envelope;
import io.rds4j.core.send.Operation;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Sends one message that has control messages. If it is not queued, nothing is left of the attempt. */
final class ControlSender {
    private final CoreSocket socket;
    private final Notifications notifications;
    private final OutgoingMessage message;
    private ControlMessage.@Nullable ReceiptRequest receipt;

    /** A map or a destination. */
    private ControlMessage.@Nullable Outgoing offer;

    /** The transfer first, since that is the order in which they run. */
    private final List<ControlMessage.Operation> operations = new ArrayList<>(2);

    ControlSender(CoreSocket socket, OutgoingMessage message) throws RdsException {
        this.socket = socket;
        this.message = message;
        notifications = socket.receiver.notifications;
        for (ControlMessage.Outgoing control : message.controls()) {
            take(control);
        }
        forbid(offer != null && !operations.isEmpty(), "a message cannot both offer a region and operate on one");
    }

    private void take(ControlMessage.Outgoing control) throws RdsException {
        if (control instanceof ControlMessage.ReceiptRequest request) {
            forbid(receipt != null, "a message may ask for only one receipt");
            receipt = request;
        } else if (control instanceof ControlMessage.Operation operation) {
            boolean transfer = isTransfer(operation);
            forbid(
                    operations.stream().anyMatch(other -> isTransfer(other) == transfer),
                    "a message may have only one RdmaArgs and one atomic");
            operations.add(transfer ? 0 : operations.size(), operation);
        } else {
            forbid(offer != null, "a message may have only one RdmaMap or RdmaDest");
            offer = control;
        }
    }

    private static boolean isTransfer(ControlMessage.Operation operation) {
        return operation instanceof ControlMessage.RdmaArgs;
    }

    private static void forbid(boolean broken, String rule) throws RdsException {
        if (broken) {
            throw new RdsException(Errno.EINVAL, rule);
        }
    }

    SendStatus send(RdsAddress to, long timeout, boolean mustWait) throws RdsException {
        boolean silent = Payload.GATHERED.length(message.buffers()) == 0
                && operations.stream().anyMatch(operation -> operation.flags().contains(RdmaFlag.SILENT));
        socket.checkOpen();
        forbid(silent && receipt != null, "a silent operation sends no datagram, so there can be no receipt");
        List<Operation> queued = new ArrayList<>(operations.size());
        for (ControlMessage.Operation operation : operations) {
            queued.add(new Operation(
                    Requests.of(operation), operation.flags().contains(RdmaFlag.FENCE), statusFor(operation)));
        }
        if (offer != null) {
            socket.sender.prepareForRdma(to);
        }
        Region mapped =
                offer instanceof ControlMessage.RdmaMap map ? socket.regions.add(map.buffer(), map.options()) : null;
        Region offered = offer instanceof ControlMessage.RdmaDest dest ? socket.regions.get(dest.cookie()) : mapped;
        Envelope envelope =
                new Envelope(receiptTaker(), offered == null ? null : offered.cookie(), queued, silent, false);
        SendStatus status = null;
        try {
            status = socket.sender.sendOwing(Payload.GATHERED, message.buffers(), to, envelope, timeout, mustWait);
            return status;
        } finally {
            if (status == SendStatus.QUEUED) {
                message.setRegion(mapped);
                for (int i = 0; i < operations.size(); i++) { // No lambda: this must work on a full heap.
                    Requests.consume(operations.get(i));
                }
            } else if (mapped != null) {
                mapped.close();
            }
        }
    }

    private @Nullable Consumer<Delivery> receiptTaker() {
        ControlMessage.ReceiptRequest request = receipt;
        return request == null ? null : notifications.newReceipt(request.token());
    }

    private Operation.Completion statusFor(ControlMessage.Operation operation) {
        return notifications.newStatus(operation.token(), operation.flags().contains(RdmaFlag.NOTIFY));
    }
}
