module example.metered {
    requires io.rds4j.api;
    requires micrometer.core;
}
