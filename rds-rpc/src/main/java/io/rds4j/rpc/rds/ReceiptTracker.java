package io.rds4j.rpc.rds;

import io.rds4j.ControlMessage;
import io.rds4j.Delivery;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Sends datagrams with receipts, which arrive through the socket's reader. The client's lock guards it. */
final class ReceiptTracker {
    private final RdsSocket socket;
    private final Map<Long, Consumer<Delivery>> awaited = new HashMap<>();
    private long token;

    ReceiptTracker(RdsSocket socket) {
        this.socket = socket;
    }

    /** Returns whether the datagram was queued. Only then is {@code onOutcome} called. */
    boolean trySend(ByteBuffer message, RdsAddress to, Consumer<Delivery> onOutcome) throws RdsException {
        OutgoingMessage outgoing = new OutgoingMessage(message)
                .to(to)
                .timeout(Duration.ZERO)
                .with(new ControlMessage.ReceiptRequest(++token));
        Long key = token;
        boolean queued = false;
        try {
            awaited.put(key, onOutcome); // Before the send, since this can fail on a full heap.
            queued = socket.sendmsg(outgoing) == SendStatus.QUEUED;
            return queued;
        } finally {
            if (!queued) {
                awaited.remove(key);
            }
        }
    }

    void onNotifications(List<ControlMessage.Incoming> notifications) {
        for (ControlMessage.Incoming notification : notifications) {
            if (notification instanceof ControlMessage.Receipt receipt) {
                Consumer<Delivery> taker = awaited.remove(receipt.token());
                if (taker != null) {
                    taker.accept(receipt.outcome());
                }
            }
        }
    }
}
