package io.rds4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.cli.metrics.Http;
import io.rds4j.cli.metrics.Tools;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class SystemdIT extends Commands {
    @Test
    void theSystemdUnitIsValidAndItsCommandServesAndStopsCleanly() throws Exception {
        Tools.require("systemd-analyze");
        String unit = Files.readString(LAUNCHER.resolveSibling("systemd/rds4j.service"));
        Path installed = Files.createSymbolicLink(folder.resolve("rds"), LAUNCHER);
        Path copy = Files.writeString(
                folder.resolve("rds4j.service"), unit.replace("/opt/rds4j/bin/rds", installed.toString()));
        assertThat(Tools.run(new ProcessBuilder("systemd-analyze", "verify", copy.toString())))
                .doesNotContain("rds4j.service");

        Files.copy(LAUNCHER.resolveSibling("systemd/rds4j.properties"), folder.resolve("rds4j.properties"));
        String arguments = find("ExecStart=\\S+ (.*)", unit).replace("/etc/rds4j/", "");
        Run service = rds(arguments, builder -> {
            builder.environment().put("RDS4J_BIND", "127.0.0.1@0");
            builder.environment().put("RDS4J_METRICS", "127.0.0.1:0");
        });

        assertThat(Http.get("http://" + service.ready().metricsAddress() + "/health")
                        .body())
                .isEqualTo("ok\n");
        service.terminate();
        service.exits(0);
    }
}
