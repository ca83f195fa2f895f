import org.jspecify.annotations.NullMarked;

/** Reserved for RPC. It exports nothing. */
@NullMarked
module io.rds4j.rpc {
    requires io.rds4j.api;
}
