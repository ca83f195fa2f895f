import org.jspecify.annotations.NullMarked;

/** XDR, and ONC RPC whose large fields move by RDMA. */
@NullMarked
@SuppressWarnings("module") // The qualified export names a module that is built later.
module io.rds4j.rpc {
    requires transitive io.rds4j.api;
    requires io.rds4j.core;
    requires static io.rds4j.ib;
    requires org.slf4j;

    exports io.rds4j.rpc;
    exports io.rds4j.rpc.xdr;
    exports io.rds4j.rpc.chunk to
            io.rds4j.decode;
}
