import org.jspecify.annotations.NullMarked;

/** The benchmark behind {@code rds bench}. */
@NullMarked
@SuppressWarnings("requires-automatic") // HdrHistogram has no module descriptor.
module io.rds4j.bench {
    requires io.rds4j.api;
    requires io.rds4j.rpc;
    requires info.picocli;
    requires jdk.management;
    requires HdrHistogram;

    opens io.rds4j.bench to
            info.picocli;
}
