import org.jspecify.annotations.NullMarked;

/** Decodes packet captures for {@code rds decode}. */
@NullMarked
@SuppressWarnings("module") // The qualified export names a module that is built later.
module io.rds4j.decode {
    requires io.rds4j.core;
    requires io.rds4j.ib;
    requires io.rds4j.rpc;

    exports io.rds4j.decode to
            io.rds4j.cli;
    exports io.rds4j.decode.model to
            io.rds4j.cli;
    exports io.rds4j.decode.rpc to
            io.rds4j.cli;
}
