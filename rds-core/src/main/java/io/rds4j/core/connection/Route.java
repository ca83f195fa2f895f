package io.rds4j.core.connection;

import io.rds4j.Delivery;
import io.rds4j.SendStatus;
import io.rds4j.core.buffer.Payload;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The way from one socket to one destination. Sockets cache routes. Any thread may use one. */
public interface Route {
    /**
     * Queues a datagram if there is room. After a refusal the socket's account hears when to try again.
     *
     * @param receipt told the outcome once, under locks, if the datagram is queued
     * @return null if this route is retired or the socket is closed, so that the caller must ask for a new one
     */
    <T> @Nullable SendStatus offer(Payload<T> form, T source, int length, @Nullable Consumer<Delivery> receipt);

    /** Queues datagrams of legal size until one is refused, and returns how many. */
    int offerAll(ByteBuffer[] payloads, int from, int to);

    /** Returns whether the destination is congested. If so, the socket's account hears when that may have changed. */
    boolean watchCongestion();

    boolean isRetired();
}
