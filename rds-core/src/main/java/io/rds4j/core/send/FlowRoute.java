package io.rds4j.core.send;

import io.rds4j.SendStatus;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.loop.IoLoop;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A destination's way to another node. It is retired whenever the address may lead elsewhere, though its flow may go on. */
final class FlowRoute implements Route {
    final Destination destination;
    private final Flow flow;
    private final SendQueue queue;

    /** Written under the queue's lock. */
    private volatile boolean retired;

    FlowRoute(Flow flow, Destination destination) {
        this.flow = flow;
        queue = flow.queue;
        this.destination = destination;
    }

    void retire() {
        if (!retired) {
            retired = true;
            destination.wake();
        }
    }

    @Override
    public <T> @Nullable SendStatus offer(Payload<T> form, T source, int length, Envelope envelope) {
        return queue.offer(flow, this, form, source, length, envelope);
    }

    @Override
    public int offerAll(ByteBuffer[] payloads, int from, int to) {
        return queue.offerAll(flow, this, payloads, from, to);
    }

    @Override
    public boolean lacksRdma() {
        return queue.lacksRdma();
    }

    @Override
    public boolean isPeerDown() {
        return queue.isPeerDown();
    }

    @Override
    public boolean watchCongestion() {
        return !retired && flow.port.isCongested();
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
