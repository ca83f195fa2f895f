import org.jspecify.annotations.NullMarked;

/** Reliable Datagram Sockets: the API. Start at {@link io.rds4j.RdsNode}. */
@NullMarked
// The qualified export names modules that are built later, and Micrometer is an automatic module.
@SuppressWarnings({"module", "requires-automatic"})
module io.rds4j.api {
    requires transitive org.jspecify;
    requires org.slf4j;
    requires static micrometer.core;

    exports io.rds4j;
    exports io.rds4j.metrics;
    exports io.rds4j.spi to
            io.rds4j.cli,
            io.rds4j.core,
            io.rds4j.testkit;

    uses io.rds4j.spi.NodeProvider;
}
