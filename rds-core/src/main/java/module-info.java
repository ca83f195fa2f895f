import org.jspecify.annotations.NullMarked;

/** Sockets, connections, and the TCP and loopback transports. Applications reach it through {@code io.rds4j.api}. */
@NullMarked
@SuppressWarnings("module") // The qualified exports name modules that are built later.
module io.rds4j.core {
    requires transitive io.rds4j.api;
    requires static java.management;
    requires org.slf4j;

    exports io.rds4j.core.buffer to
            io.rds4j.ib,
            io.rds4j.rpc;
    exports io.rds4j.core.concurrent to
            io.rds4j.ib,
            io.rds4j.rpc,
            io.rds4j.testkit;
    exports io.rds4j.core.rdma to
            io.rds4j.rpc;
    exports io.rds4j.core.identity to
            io.rds4j.testkit;
    exports io.rds4j.core.loop to
            io.rds4j.ib,
            io.rds4j.testkit;
    exports io.rds4j.core.transport.tcp to
            io.rds4j.testkit;
    exports io.rds4j.core.node to
            io.rds4j.testkit;
    exports io.rds4j.core.transport.stream to
            io.rds4j.testkit;
    exports io.rds4j.core.transport to
            io.rds4j.decode,
            io.rds4j.ib,
            io.rds4j.rpc,
            io.rds4j.testkit;
    exports io.rds4j.core.wire to
            io.rds4j.decode,
            io.rds4j.ib;

    uses io.rds4j.core.transport.TransportProvider;

    provides io.rds4j.spi.NodeProvider with
            io.rds4j.core.node.CoreProvider;
}
