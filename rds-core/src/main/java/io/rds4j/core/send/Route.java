package io.rds4j.core.send;

import io.rds4j.SendStatus;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.loop.IoLoop;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The way from one socket to one destination. Sockets cache routes. Any thread may use one. */
public interface Route {
    /**
     * Queues a datagram and what goes with it, if there is room. After a refusal its {@link Destination} hears when to try again.
     *
     * @return null if this route is retired, the socket is closed, or there is an operation and the route {@linkplain #lacksRdma lacks RDMA}, so that the caller must look again
     */
    <T> @Nullable SendStatus offer(Payload<T> form, T source, int length, Envelope envelope);

    /** Returns whether the destination is known to have no RDMA. */
    boolean lacksRdma();

    /** Queues datagrams of legal size until one is refused, and returns how many. */
    int offerAll(ByteBuffer[] payloads, int from, int to);

    /** Returns whether the destination is congested. If so, its {@link Destination} hears when that may have changed. */
    boolean watchCongestion();

    /** Returns whether the destination's node is known to be down. Its senders wake when that becomes so. */
    boolean isPeerDown();

    boolean isRetired();

    /** Retires it if it has no flow, holds nothing and is not awaited. Returns whether it is retired. */
    default boolean retireIfUnused() {
        return isRetired();
    }

    /** Returns the loop that reads the destination's acks, or null if none is needed. */
    @Nullable
    IoLoop loop();
}
