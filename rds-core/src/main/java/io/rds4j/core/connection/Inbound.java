package io.rds4j.core.connection;

import io.rds4j.NodeAddress;
import io.rds4j.RdmaCookie;
import io.rds4j.RdsAddress;
import io.rds4j.RdsSocket;
import io.rds4j.core.wire.Extensions;
import io.rds4j.core.wire.Header;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** What has come from one life of a peer, across links, and its delivery to sockets. Under the protocol lock. */
final class Inbound {
    private static final int FREE_SOURCES = 4;
    private static final int SOURCE_BYTES = 64;

    /** One more than the sequence of the last datagram taken. */
    long next;

    final Refusals refusals;

    private final Connection connection;
    private final Allowance allowance;
    private final Ports ports;
    private final IntMap<RdsAddress> sources = new IntMap<>();
    private @Nullable RdsAddress lastSource;
    private Ports.@Nullable Run run;
    private int runPort;
    private long runBytes;

    Inbound(Connection connection) {
        this.connection = connection;
        ports = connection.endpoint.ports;
        allowance = connection.endpoint.manager.allowance;
        refusals = new Refusals(allowance);
    }

    /** Returns the sequence of the last datagram taken, or 0 if there was none. */
    long lastTaken() {
        return Math.max(0, next - 1);
    }

    /**
     * Queues the datagrams of a frame on their socket, and returns false if there is none. Call {@link #endRun} before blocking.
     *
     * @param mayOvertakeRead whether the sender's datagrams can arrive while their reads are still running
     */
    boolean deliver(NodeAddress from, ByteBuffer buffer, int at, int count, boolean mayOvertakeRead) {
        int port = Header.destinationPort(buffer, at);
        if (run == null || port != runPort) {
            endRun();
            run = ports.begin(port);
            runPort = port;
        }
        if (run == null) {
            return false;
        }
        RdmaCookie cookie = null;
        if (!Extensions.isEmpty(buffer, at)) {
            int used = Extensions.find(buffer, at, Extensions.RDMA);
            if (used >= 0) {
                ports.onRegionUsed(port, buffer.getInt(used), mayOvertakeRead);
            }
            int offered = Extensions.find(buffer, at, Extensions.RDMA_DEST);
            cookie = offered < 0 ? null : Extensions.cookie(buffer, offered);
        }
        run.deliver(source(from, Header.sourcePort(buffer, at)), cookie, buffer, at, count);
        runBytes += Header.length(buffer, at) + (long) count * RdsSocket.DATAGRAM_OVERHEAD_BYTES;
        return true;
    }

    void endRun() {
        Ports.Run ending = run;
        if (ending != null) {
            run = null;
            ending.end();
            connection.endpoint.manager.throttle.onQueued(connection, runPort, runBytes);
            runBytes = 0;
        }
    }

    void forgetSources() {
        allowance.giveBack((long) Math.max(0, sources.size() - FREE_SOURCES) * SOURCE_BYTES);
        sources.clear();
    }

    @SuppressWarnings("ReferenceEquality") // A connection hands in the same object until its address changes.
    private RdsAddress source(NodeAddress from, int port) {
        RdsAddress source = lastSource;
        if (source != null && source.port() == port && source.node() == from) {
            return source;
        }
        if (source != null && source.node() != from) {
            forgetSources();
        }
        source = sources.get(port);
        if (source == null) {
            source = from.port(port);
            if (sources.size() < FREE_SOURCES || allowance.tryTake(SOURCE_BYTES)) {
                sources.put(port, source);
            }
        }
        lastSource = source;
        return source;
    }
}
