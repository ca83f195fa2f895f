import org.jspecify.annotations.NullMarked;

/** Programs to copy. They use the public API only. */
@NullMarked
module io.rds4j.samples {
    requires io.rds4j.api;
}
