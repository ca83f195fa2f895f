package io.rds4j.core.receive;

import io.rds4j.NodeAddress;
import io.rds4j.RdmaCookie;
import io.rds4j.RdsAddress;
import io.rds4j.core.concurrent.IntMap;
import io.rds4j.core.flow.MetadataBudget;
import io.rds4j.core.flow.Throttle;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.wire.Credit;
import io.rds4j.core.wire.Extensions;
import io.rds4j.core.wire.Header;
import java.nio.ByteBuffer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What has come from one incarnation of a peer on one lane, across links, and its delivery to sockets. Under the lock of the lane's loop. */
public final class ReceiveState {
    private static final int FREE_SOURCES = 4;
    private static final int SOURCE_BYTES = 64;

    /** One more than the sequence of the last datagram taken. */
    public long next;

    public final Refusals refusals;

    /** The credit of the current link, if its peer takes any. */
    public @Nullable Grants grants;

    private final Supplier<NodeAddress> peerAddress;
    private final Throttle.Valve valve;
    private final MetadataBudget metadata;
    private final Ports ports;
    private final IntMap<RdsAddress> sources = new IntMap<>();
    private @Nullable RdsAddress lastSource;
    private Ports.@Nullable Run run;
    private int runPort;
    private long runBytes;

    /** Makes an empty one. {@code peerAddress} gives the address that datagrams come from, as the same object until it changes. */
    public ReceiveState(Ports ports, Supplier<NodeAddress> peerAddress, Throttle.Valve valve, MetadataBudget metadata) {
        this.ports = ports;
        this.peerAddress = peerAddress;
        this.valve = valve;
        this.metadata = metadata;
        refusals = new Refusals(metadata);
    }

    /** Returns the sequence of the last datagram taken, or 0 if there was none. */
    public long lastTaken() {
        return Math.max(0, next - 1);
    }

    /**
     * Queues the datagrams of a frame on their socket, and returns false if there is none. Call {@link #endDeliveries} before blocking.
     *
     * @param mayOvertakeRead whether the sender's datagrams can arrive while their reads are still running
     */
    public boolean deliver(IoLoop loop, ByteBuffer buffer, int at, int count, boolean mayOvertakeRead) {
        int port = Header.destinationPort(buffer, at);
        if (run == null || port != runPort) {
            endDeliveries();
            run = ports.begin(port, loop);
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
        run.deliver(source(peerAddress.get(), Header.sourcePort(buffer, at)), cookie, buffer, at, count);
        runBytes += Credit.charge(buffer, at, count);
        return true;
    }

    public void endDeliveries() {
        Ports.Run ending = run;
        if (ending != null) {
            run = null;
            ending.end();
            long bytes = runBytes;
            runBytes = 0;
            long uninvited = grants == null ? bytes : grants.onDelivered(runPort, bytes);
            if (uninvited > 0) {
                valve.onQueued(ports.congestion(), runPort, uninvited);
            }
        }
    }

    public void forgetSources() {
        metadata.giveBack((long) Math.max(0, sources.size() - FREE_SOURCES) * SOURCE_BYTES);
        sources.clear();
    }

    @SuppressWarnings("ReferenceEquality") // See the constructor.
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
            if (sources.size() < FREE_SOURCES || metadata.tryTake(SOURCE_BYTES)) {
                sources.put(port, source);
            }
        }
        lastSource = source;
        return source;
    }
}
