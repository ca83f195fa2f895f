package io.rds4j.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.rds4j.cli.metrics.Http;
import io.rds4j.cli.metrics.MeteredCalls;
import io.rds4j.cli.metrics.MetricsEndpoint;
import io.rds4j.cli.metrics.Tools;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A real Prometheus, with the configuration that we ship, watches two real nodes and a service that makes calls. */
@Tag("prometheus")
@Tag("cluster")
class PrometheusIT extends Commands {
    private static final Path OPS = LAUNCHER.getParent();
    private static final String METRICS = " --transport tcp --metrics 127.0.0.1:0 --metrics-peers 10";
    private static final Pattern VALUE = Pattern.compile("\"value\":\\[[^,]*,\"([^\"]*)\"]");

    @RegisterExtension
    final Rig service = new Rig();

    private Process prometheus;
    private String api;

    @AfterEach
    void endPrometheus() {
        if (prometheus != null) {
            prometheus.destroyForcibly().onExit().join();
        }
    }

    @Test
    void itCountsTheDatagramsFeedsTheDashboardAndAlertsWhenAPeerDies() throws Exception {
        Tools.require("prometheus");
        Run receiver = rds(RECV + " --name receiver" + METRICS);
        // A name that would forge a series if it were not escaped.
        Run sender = rds(SEND + " --name s\"}\\nup{a=\" --to " + receiver.address() + METRICS);
        String receiving = receiver.metricsAddress();
        String sending = sender.metricsAddress();
        MetricsEndpoint endpoint = service.own(
                MetricsEndpoint.open(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0, () -> false));
        MeteredCalls calls = service.own(new MeteredCalls(endpoint.registry()));
        String calling = "127.0.0.1:" + endpoint.address().getPort();
        startPrometheus(receiving, sending, calling);

        sender.type("0123456789\n".repeat(1_000));

        await("rds4j_datagrams_sent_total{instance='" + sending + "'}", 1_000);
        await("rds4j_sent_bytes_total{instance='" + sending + "'}", 10_000);
        await("rds4j_datagrams_received_total{node='receiver'}", 1_000);
        await("rds4j_received_bytes_total{node='receiver'}", 10_000);
        await("sum(rds4j_connections{state='up', transport='tcp'})", 2);
        await("count(rds4j_peer_round_trip_seconds > 0)", 2);
        for (String target : List.of(receiving, sending, calling)) {
            Path page = Files.writeString(
                    folder.resolve("page"),
                    Http.get("http://" + target + "/metrics").body());
            assertThat(Tools.run(new ProcessBuilder("promtool", "check", "metrics").redirectInput(page.toFile())))
                    .isEmpty();
        }
        List<String> queries = dashboardQueries();
        assertThat(queries).hasSizeGreaterThan(20);
        for (String query : queries) {
            Await.until(query + " has data", () -> {
                calls.call(); // A percentile needs calls between two scrapes.
                return query(query).stream().anyMatch(Double::isFinite);
            });
        }
        assertThat(query("ALERTS{alertstate='firing'}")).isEmpty();

        receiver.process().destroyForcibly();

        await("ALERTS{alertname='Rds4jPeerDown', alertstate='firing', instance='" + sending + "'}", 1);
        assertThat(query("rds4j_peer_up{peer='receiver'}")).containsExactly(0.0);
        assertThat(Http.get("http://" + sending + "/health").statusCode()).isEqualTo(200);
    }

    /** Only the list of targets is the test's own. */
    private void startPrometheus(String... targets) throws Exception {
        for (String file : List.of("prometheus.yml", "alerts.yml")) {
            Files.copy(OPS.resolve("prometheus").resolve(file), folder.resolve(file));
        }
        Files.writeString(folder.resolve("targets.yml"), "- targets: ['" + String.join("', '", targets) + "']\n");
        Path log = folder.resolve("prometheus.log");
        prometheus = new ProcessBuilder(
                        "prometheus",
                        "--config.file=" + folder.resolve("prometheus.yml"),
                        "--storage.tsdb.path=" + folder.resolve("data"),
                        "--web.listen-address=127.0.0.1:0")
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Await.until(
                "Prometheus is ready",
                () -> Files.readString(log).contains("Server is ready") || !prometheus.isAlive());
        assertThat(prometheus.isAlive()).as(Files.readString(log)).isTrue();
        Await.until("Prometheus listens", () -> Files.readString(log).contains("\"Listening on\""));
        api = "http://" + find("\"Listening on\".* address=(\\S+)", Files.readString(log)) + "/api/v1/query?query=";
    }

    /** Returns each panel's queries with Grafana's variables filled in, and the series that lists the instances. */
    private static List<String> dashboardQueries() throws IOException {
        List<String> queries = new ArrayList<>();
        try (JsonParser json =
                new JsonFactory().createParser(OPS.resolve("grafana/rds4j.json").toFile())) {
            for (JsonToken token; (token = json.nextToken()) != null; ) {
                String text = json.getText();
                if (token == JsonToken.VALUE_STRING && "expr".equals(json.currentName())) {
                    queries.add(text.replace("$instance", ".+")
                            .replace("$__rate_interval", "1m")
                            .replace("$__range", "1h"));
                } else if (text.startsWith("label_values(")) {
                    queries.add(find("\\((\\w+),", text));
                }
            }
        }
        return queries;
    }

    private void await(String query, double expected) throws Exception {
        Await.until(query + " is " + expected, () -> {
            TimeUnit.MILLISECONDS.sleep(50); // Spares two cores a flood of queries.
            return query(query).equals(List.of(expected));
        });
    }

    private List<Double> query(String query) throws Exception {
        String answer = Http.get(api + URLEncoder.encode(query, UTF_8)).body();
        assertThat(answer).as(query).contains("\"status\":\"success\"");
        return VALUE.matcher(answer)
                .results()
                .map(value -> Double.valueOf(value.group(1)))
                .toList();
    }
}
