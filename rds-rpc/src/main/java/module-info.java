import org.jspecify.annotations.NullMarked;

/** XDR, and ONC RPC whose large fields move by RDMA. */
@NullMarked
module io.rds4j.rpc {
    requires io.rds4j.api;

    exports io.rds4j.rpc.xdr;
}
