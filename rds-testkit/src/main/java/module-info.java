import org.jspecify.annotations.NullMarked;

/** A cluster in memory for applications' tests. Start at {@link io.rds4j.testkit.TestCluster}. */
@NullMarked
module io.rds4j.testkit {
    requires transitive io.rds4j.api;
    requires io.rds4j.core;

    exports io.rds4j.testkit;
}
