package io.rds4j.core.send;

import io.rds4j.NodeAddress;
import io.rds4j.SendStatus;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.loop.IoLoop;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one socket has pending for one port of one peer. Its mutable fields are written under the queue's lock. */
public final class Flow implements Route {
    public final SendQueue queue;
    final SendAccount account;
    final int port;

    /** Payloads and overheads that are in the log. */
    long heldBytes;

    /** RDMA operations that have not ended. */
    int operations;

    /** The addresses at which sockets have used it: one, unless its peer has several. Under the control lock. */
    public final Set<NodeAddress> sentTo = new HashSet<>(2);

    volatile boolean retired;

    Flow(SendQueue queue, SendAccount account, int port) {
        this.queue = queue;
        this.account = account;
        this.port = port;
    }

    /** Takes over what another flow holds, whose frames have come to this one's log. */
    void takeOver(Flow old) {
        heldBytes += old.heldBytes;
        sentTo.addAll(old.sentTo);
    }

    /** Returns both ports as {@link Header#ports} gives them. */
    public static int key(int sourcePort, int destinationPort) {
        return sourcePort << Character.SIZE | destinationPort;
    }

    public int key() {
        return key(account.port(), port);
    }

    @Override
    public <T> @Nullable SendStatus offer(Payload<T> form, T source, int length, Envelope envelope) {
        return queue.offer(this, form, source, length, envelope);
    }

    @Override
    public boolean lacksRdma() {
        return queue.lacksRdma();
    }

    @Override
    public int offerAll(ByteBuffer[] payloads, int from, int to) {
        return queue.offerAll(this, payloads, from, to);
    }

    @Override
    public boolean watchCongestion() {
        return !retired && queue.isCongested(port);
    }

    @Override
    public boolean isRetired() {
        return retired;
    }

    @Override
    public IoLoop loop() {
        return queue.loop();
    }
}
