package io.rds4j.core.info;

import io.rds4j.RdsNode;
import java.util.List;

/** A read-only view of a node, for any thread. */
public record NodeView(RdsNode node, SocketTables sockets, ConnectionTables connections) {
    /** The tables that sockets fill. */
    public interface SocketTables {
        List<Rows.Socket> sockets();

        Rows.Queue receiveQueue();
    }

    /** The tables that connections fill. */
    public interface ConnectionTables {
        List<Rows.Connection> connections();

        List<Rows.TcpConnection> tcpConnections();

        List<Rows.IbConnection> ibConnections();

        Rows.Queue sendQueue();

        Rows.Queue retransmitQueue();
    }
}
