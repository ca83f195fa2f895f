module example.calls {
    requires io.rds4j.rpc;
    requires io.rds4j.testkit;
}
