import org.jspecify.annotations.NullMarked;

/** Programs to copy. They use the public API only. */
@NullMarked
@SuppressWarnings("module") // The qualified export names a module that is built later.
module io.rds4j.samples {
    requires transitive io.rds4j.api;
    requires transitive io.rds4j.rpc;

    exports io.rds4j.samples.blocks to
            io.rds4j.cli;
    exports io.rds4j.samples.chat to
            io.rds4j.cli;
    exports io.rds4j.samples.nfs to
            io.rds4j.cli;
    exports io.rds4j.samples.relay to
            io.rds4j.cli;

    // Its records are not public, and their codecs must reach them.
    opens io.rds4j.samples.nfs to
            io.rds4j.rpc;
}
