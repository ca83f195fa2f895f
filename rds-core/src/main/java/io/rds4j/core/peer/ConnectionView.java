package io.rds4j.core.peer;

import io.rds4j.PeerStatus;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.info.NodeView;
import io.rds4j.core.info.QueueListing;
import io.rds4j.core.info.Rows;
import io.rds4j.core.send.SendLog;
import io.rds4j.core.send.SendQueue;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkDetails;
import io.rds4j.core.wire.Bundle;
import io.rds4j.core.wire.Header;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Lists a node's lanes, their links and their send logs. Thread-safe. It locks once per lane, so a table is not an
 * atomic snapshot, and traffic continues while a long one is built.
 */
public final class ConnectionView implements NodeView.ConnectionTables {
    private final ConnectionManager manager;
    private final BriefLock controlLock;

    public ConnectionView(ConnectionManager manager) {
        this.manager = manager;
        controlLock = manager.context.control().lock();
    }

    @Override
    public List<Rows.Connection> connections() {
        return table(ConnectionView::connection);
    }

    @Override
    public List<Rows.TcpConnection> tcpConnections() {
        return table(ConnectionView::tcpConnection);
    }

    @Override
    public List<Rows.IbConnection> ibConnections() {
        return table(ConnectionView::ibConnection);
    }

    @Override
    public Rows.Queue sendQueue() {
        return queue(false);
    }

    @Override
    public Rows.Queue retransmitQueue() {
        return queue(true);
    }

    private List<Lane> lanes() {
        return controlLock.get(
                () -> manager.lanes().filter(lane -> lane.connection.isListed()).toList());
    }

    private <T> List<T> table(Function<Lane, @Nullable T> rowOf) {
        List<T> rows = new ArrayList<>();
        for (Lane lane : lanes()) {
            controlLock.run(() -> {
                T row = lane.loopLock().get(() -> rowOf.apply(lane));
                if (row != null) {
                    rows.add(row);
                }
            });
        }
        return rows;
    }

    private Rows.Queue queue(boolean transmitted) {
        QueueListing listing = new QueueListing();
        for (Lane lane : lanes()) {
            String local = lane.connection.endpoint.address.toString();
            String remote = controlLock.get(lane.connection::address).toString();
            LongFunction<SendLog.Visitor> visitor = shift -> (bytes, at) -> Bundle.visit(
                    bytes,
                    at,
                    (sequence, from, length) -> listing.add(new Rows.Message(
                            local,
                            Header.sourcePort(bytes, at),
                            remote,
                            Header.destinationPort(bytes, at),
                            lane.id.typeOfService(),
                            lane.id.path(),
                            sequence + shift,
                            length)));
            listing.beginQueue();
            for (SendQueue queue : controlLock.get(lane::queues)) {
                queue.visit(transmitted, visitor);
            }
        }
        return listing.finish();
    }

    private static Rows.Connection connection(Lane lane) {
        PeerStatus peer = lane.connection.status();
        Link link = link(lane);
        return new Rows.Connection(
                peer.local().toString(),
                peer.address().toString(),
                lane.id.typeOfService(),
                lane.id.path(),
                lane.queue.lock.get(lane.queue.log::nextSequence),
                lane.receiveState().next,
                link != null && lane.queue.transmitter.isTransmitting(),
                link == null && lane.dialer.isTrying(),
                link != null,
                link == null ? null : link.kind().name().toLowerCase(Locale.ROOT),
                peer.name(),
                peer.isKernel(),
                peer.lastFailure().orElse(null));
    }

    private static Rows.@Nullable TcpConnection tcpConnection(Lane lane) {
        Link link = link(lane);
        if (link == null || !(link.details() instanceof LinkDetails.Tcp tcp)) {
            return null;
        }
        return new Rows.TcpConnection(
                link.localAddress().getHostAddress(),
                tcp.localPort(),
                link.remoteAddress().getHostAddress(),
                tcp.remotePort(),
                lane.id.typeOfService(),
                lane.id.path(),
                tcp.headerRemaining(),
                tcp.dataRemaining());
    }

    private static Rows.@Nullable IbConnection ibConnection(Lane lane) {
        Link link = link(lane);
        if (link == null || !(link.details() instanceof LinkDetails.Ib ib)) {
            return null;
        }
        return new Rows.IbConnection(
                lane.connection.endpoint.address.toString(),
                lane.connection.address().toString(),
                lane.id.typeOfService(),
                ib.device(),
                ib.sendDepth(),
                ib.receiveDepth(),
                ib.maxRegions() < 0 ? null : ib.maxRegions());
    }

    private static @Nullable Link link(Lane lane) {
        LaneLink current = lane.current();
        return current == null ? null : current.link;
    }
}
