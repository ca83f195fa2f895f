import org.jspecify.annotations.NullMarked;

/** The {@code rds} command. */
@NullMarked
@SuppressWarnings("requires-automatic") // Micrometer has no descriptors.
module io.rds4j.cli {
    requires io.rds4j.api;
    requires io.rds4j.decode;
    requires io.rds4j.ib;
    requires io.rds4j.rpc;
    requires io.rds4j.samples;
    requires info.picocli;
    requires jdk.management;
    requires jdk.security.auth;
    requires org.apache.commons.io;
    requires org.apache.commons.text;
    requires org.bouncycastle.provider;
    requires org.slf4j;
    requires com.fasterxml.jackson.core;
    requires java.management;
    requires java.rmi;
    requires jdk.attach;
    requires jdk.httpserver;
    requires micrometer.core;
    requires micrometer.registry.prometheus;

    opens io.rds4j.cli to
            info.picocli;
    opens io.rds4j.cli.command to
            info.picocli;
    opens io.rds4j.cli.console to
            info.picocli;
    opens io.rds4j.cli.demo to
            info.picocli;
    opens io.rds4j.cli.info to
            info.picocli;
    opens io.rds4j.cli.node to
            info.picocli;
    opens io.rds4j.cli.ping to
            info.picocli;
}
