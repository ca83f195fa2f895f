package io.rds4j.core.receive;

import io.rds4j.RdmaCookie;
import io.rds4j.RdsAddress;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.flow.LocalCongestion;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.rdma.RegionTable;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The sockets of one local address, as those who deliver to them see them. */
public interface Ports {
    /**
     * Begins a run of deliveries to one port, which keeps other deliverers out until it ends.
     *
     * @param loop the loop whose lock the caller holds, or null for a sender on this node
     * @return null if no socket receives there
     */
    @Nullable
    Run begin(int port, @Nullable IoLoop loop);

    boolean isBound(int port);

    /** Returns whether no port is bound. */
    boolean isEmpty();

    @Nullable
    Inbox inbox(int port);

    /** Returns the congested ports, for links that take no credit. */
    LocalCongestion congestion();

    /** Returns the ports whose input is shut down. Credit cannot hold those back, since a link starts with some. */
    LocalCongestion shutDown();

    CreditPool credit();

    RegionTable regions();

    /** Tells a port's socket that a datagram for it follows a read or write of a region, which may be running still. */
    void onRegionUsed(int port, int key, boolean mayBeRunning);

    /** Deliveries to one socket, by one thread. The socket sees them when the run ends. */
    interface Run {
        /** Delivers all the datagrams of a frame that a transport has just read, under its loop's lock. */
        void deliver(RdsAddress source, @Nullable RdmaCookie cookie, ByteBuffer from, int at, int count);

        <T> void deliver(RdsAddress source, @Nullable RdmaCookie cookie, Payload<T> form, T payload, int length);

        void end();
    }
}
