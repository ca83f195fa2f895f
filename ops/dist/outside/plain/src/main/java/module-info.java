module example.plain {
    requires io.rds4j.api;
}
