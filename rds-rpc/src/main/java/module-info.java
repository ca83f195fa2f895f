import org.jspecify.annotations.NullMarked;

/** XDR, and ONC RPC whose large fields move by RDMA. */
@NullMarked
// The qualified export names a module that is built later, and Micrometer's modules are automatic.
@SuppressWarnings({"module", "requires-automatic"})
module io.rds4j.rpc {
    requires transitive io.rds4j.api;
    requires io.rds4j.core;
    requires static io.rds4j.ib;
    requires org.slf4j;
    requires static micrometer.commons;
    requires static micrometer.core;
    requires static micrometer.observation;

    exports io.rds4j.rpc;
    exports io.rds4j.rpc.metrics;
    exports io.rds4j.rpc.xdr;
    exports io.rds4j.rpc.chunk to
            io.rds4j.decode;

    uses io.rds4j.rpc.spi.ClientProvider;
    uses io.rds4j.rpc.spi.ServerProvider;
    uses io.rds4j.rpc.spi.XdrProvider;

    provides io.rds4j.rpc.spi.ClientProvider with
            io.rds4j.rpc.bootstrap.ClientFactory;
    provides io.rds4j.rpc.spi.ServerProvider with
            io.rds4j.rpc.bootstrap.ServerFactory;
    provides io.rds4j.rpc.spi.XdrProvider with
            io.rds4j.rpc.marshal.ChunkXdrProvider;
}
