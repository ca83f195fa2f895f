package io.rds4j.core.connection;

import io.rds4j.RdsAddress;
import io.rds4j.core.buffer.Payload;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The sockets of one local address, as those who deliver to them see them. */
public interface Ports {
    /**
     * Begins a run of deliveries to one port, which keeps other deliverers out until it ends.
     *
     * @return null if no socket receives there
     */
    @Nullable
    Run begin(int port);

    boolean isBound(int port);

    LocalCongestion congestion();

    /** Deliveries to one socket, by one thread. The socket sees them when the run ends. */
    interface Run {
        void deliver(RdsAddress source, ByteBuffer from, int at, int length);

        <T> void deliver(RdsAddress source, Payload<T> form, T payload, int length);

        void end();
    }
}
