package io.rds4j.trials.sim;

import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.SendStatus;
import java.nio.ByteBuffer;

/** What the applications do. */
final class Workload {
    private final World world;
    private final Promises promises;
    private final Counters counters;

    Workload(World world, Promises promises, Counters counters) {
        this.world = world;
        this.promises = promises;
        this.counters = counters;
    }

    void act() throws RdsException {
        Host host = world.pick(world.hosts);
        Slot slot = world.pick(host.slots);
        if (!host.isActive() || slot.socket == null) {
            return;
        }
        Slot to = world.pick(world.pick(host.others()).slots);
        int choice = world.random.nextInt(20);
        if (choice == 0 && to.socket != null) {
            counters.add(slot.socket, to.socket);
        } else if (choice < (world.plan.bulky() ? 17 : 11)) {
            for (int left = 1 + world.anySize(4); left > 0; left--) {
                if (world.random.nextInt(4) == 0) {
                    sendAsync(slot.socket.flowTo(to), anySize());
                } else {
                    send(slot.socket.flowTo(to), anySize(), world.random.nextInt(3) > 0);
                }
            }
        } else if (!slot.unread) {
            host.read(slot, 1 + world.anySize(8));
        }
    }

    /** Returns the datagram if it was queued. */
    Message send(Flow flow, int size, boolean withReceipt) throws RdsException {
        Message message = promises.next(flow, size);
        message.wantsReceipt = withReceipt;
        RdsSocket socket = flow.from.real;
        if (!withReceipt) {
            SendStatus status = socket.trySend(message.payload(), flow.to.address);
            promises.onSend(message, status);
            return status == SendStatus.QUEUED ? message : null;
        }
        try {
            var receipt = socket.sendWithReceipt(message.payload(), flow.to.address);
            promises.onSend(message, SendStatus.QUEUED);
            var unused = receipt.thenAccept(outcome -> promises.onReceipt(message, outcome));
            return message;
        } catch (RdsTimeoutException refused) {
            promises.onSend(
                    message, refused.getMessage().contains("congested") ? SendStatus.CONGESTED : SendStatus.FULL);
            return null;
        }
    }

    private void sendAsync(Flow flow, int size) throws RdsException {
        Message message = promises.next(flow, size);
        message.wantsReceipt = message.async = true;
        ByteBuffer payload = message.payload();
        var receipt = flow.from.real.sendAsync(payload, flow.to.address);
        boolean refused = receipt.isCompletedExceptionally();
        world.check(payload.remaining() == (refused ? size : 0), () -> message + " left its buffer as " + payload);
        promises.onSend(message, refused ? SendStatus.FULL : SendStatus.QUEUED);
        var unused = receipt.thenAccept(outcome -> promises.onReceipt(message, outcome));
    }

    private int anySize() {
        boolean large = world.plan.bulky() && world.random.nextBoolean();
        int size = large ? world.random.nextInt(1 << (16 + world.random.nextInt(5))) : world.anySize(13);
        return Math.max(Integer.BYTES, size);
    }
}
