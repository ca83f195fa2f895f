module example.rpc {
    requires io.rds4j.rpc;
}
