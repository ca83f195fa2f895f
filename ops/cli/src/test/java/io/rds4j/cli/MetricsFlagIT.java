package io.rds4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.cli.metrics.Http;
import io.rds4j.core.testing.Await;
import java.net.URI;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MetricsFlagIT extends Commands {
    @Test
    void eachLongRunningCommandServesBothPaths() throws Exception {
        String away = vacantNode();
        Map<String, Run> runs = new LinkedHashMap<>();
        for (String command : List.of(
                RECV,
                SEND + " --to " + away + ":4000",
                "ping " + away,
                "stress -r 127.0.0.1@" + NodeAddress.parse(vacantNode()).nodePort() + " -p 0",
                "chat --bind 127.0.0.1@0:4000",
                "relay --bind 127.0.0.1@0:4000 --out-transport tcp --to " + away + ":4000",
                "blocks serve --bind 127.0.0.1@0:4000 .",
                "blocks get --bind 127.0.0.1@0 --store " + away + ":4000 name file")) {
            runs.put(command, rds(command + " --metrics 127.0.0.1:0"));
        }
        for (Map.Entry<String, Run> run : runs.entrySet()) {
            // Until its peer comes, stress has no node.
            assertServes(run.getValue(), run.getKey().startsWith("stress") ? "process_uptime" : "node=\"");
            run.getValue().process().destroyForcibly();
        }
        assertServes(rds("demo --metrics 127.0.0.1:0"), "node=\"");
    }

    @Test
    void aServiceTakesAllFromItsFileAndIsUnhealthyWhileItDrains() throws Exception {
        Files.writeString(folder.resolve("rds4j.properties"), "bind=127.0.0.1@0\nmetrics=127.0.0.1:0\nlinger=1m\n");
        Run serve = rds(
                "serve --config rds4j.properties --echo 7",
                builder -> builder.environment().putAll(Map.of("RDS4J_NAME", "north", "RDS4J_METRICS_PEERS", "1")));
        NodeAddress address = NodeAddress.parse(serve.address());
        assertThat(serve.err()).containsSubsequence("metrics on ", "ready");
        String site = assertServes(serve, "node=\"north\"");
        Run second =
                rds("serve --bind 127.0.0.1@0 --metrics " + URI.create(site).getAuthority());
        assertThat(second.failure(1))
                .startsWith("rds serve: cannot serve metrics on 127.0.0.1:")
                .contains("in use");

        try (RdsNode node =
                RdsNode.builder().address("127.0.0.1@0").name("south").open()) {
            RdsSocket socket = node.bind(0);
            socket.setReceiveLimit(1);
            for (int i = 0; i < 4; i++) {
                socket.send(new byte[RdsSocket.MAX_DATAGRAM_BYTES], address.port(7));
            }
            assertThat(socket.drain(Await.TIMEOUT).allDelivered()).isTrue();
            Await.until("the peer has series", () -> get(site + "/metrics").contains("peer=\"south\""));
            serve.terminate();
            Await.until("it is unhealthy", () -> get(site + "/health").startsWith("503 stopping"));
            for (int i = 0; i < 4; i++) {
                assertThat(socket.receive().bytes()).hasSize(RdsSocket.MAX_DATAGRAM_BYTES);
            }
            serve.exits(0);
        }
    }

    @Test
    void withoutTheFlagMicrometerIsNotLoaded() throws Exception {
        Run serve = rds(
                "serve --bind 127.0.0.1@0",
                builder -> builder.environment().merge("JAVA_OPTS", " -Xlog:class+load:file=classes", String::concat));
        serve.ready().terminate();
        serve.exits(0);
        assertThat(Files.readAllLines(folder.resolve("classes")).stream()
                        .filter(line ->
                                line.matches(".* (io.rds4j.cli.command.ServeCommand |io.micrometer|io.prometheus).*")))
                .singleElement()
                .asString()
                .contains("ServeCommand");
    }

    /** Returns the start of its URLs. */
    private static String assertServes(Run run, String expected) throws Exception {
        String site = "http://" + run.metricsAddress();
        assertThat(get(site + "/health")).startsWith("200 ok");
        Await.until(
                "its metrics have " + expected, () -> get(site + "/metrics").matches("(?s)200 .*" + expected + ".*"));
        return site;
    }

    private static String get(String url) throws Exception {
        HttpResponse<String> response = Http.get(url);
        return response.statusCode() + " " + response.body();
    }
}
