package io.rds4j.cli.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsNode;
import io.rds4j.core.testing.Rig;
import io.rds4j.rpc.RpcException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Keeps the alerts, their tests, the manual and the meters in step. */
class MonitoringFilesTest {
    private static final Path ROOT = Path.of("../..");

    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    @Tag("prometheus")
    void promtoolAcceptsTheConfigurationAndTheAlertsPassTheirTests() throws Exception {
        assertThat(Tools.run(new ProcessBuilder("promtool", "check", "config", "../prometheus/prometheus.yml")))
                .contains("SUCCESS")
                .doesNotContain("WARNING");
        assertThat(Tools.run(new ProcessBuilder("promtool", "test", "rules", "../prometheus/alerts.test.yml")))
                .contains("SUCCESS");
    }

    @Test
    void eachAlertHasATestAndALineInTheManual() throws IOException {
        Set<String> alerts = findIn("ops/prometheus/alerts.yml", "alert: (\\w+)");

        assertThat(alerts).isNotEmpty();
        assertThat(findIn("ops/prometheus/alerts.test.yml", "- alertname: (\\w+)"))
                .isEqualTo(alerts);
        assertThat(findIn("docs/operations.md", "(?m)^\\| `(Rds4j\\w+)`")).isEqualTo(alerts);
    }

    /** The manual is also the list of names that a later version must keep. */
    @Test
    void theManualListsExactlyTheMetricsAndTheAlertsUseNoOthers() throws Exception {
        RdsNode node = rig.open(Rig.tcp());
        Rig.bind(node).send(new byte[0], rig.build(Rig.tcp()).address().port(4000));
        String page;
        try (MetricsEndpoint endpoint =
                MetricsEndpoint.open(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 1, () -> false)) {
            endpoint.watch(node);
            new MeteredCalls(endpoint.registry()).close();
            page = Http.get("http://127.0.0.1:" + endpoint.address().getPort() + "/metrics")
                    .body();
        }
        Set<String> served = find(page, "# TYPE (rds4j_\\w+)");

        assertThat(findIn("docs/metrics.md", "`(rds4j_\\w+)`")).isEqualTo(served);
        assertThat(findIn("docs/metrics.md", "`(\\w+)`"))
                .containsAll(find(page, "(?:reason|state|transport|outcome|call|direction|side|use)=\"(\\w+)\""));
        long series = page.lines()
                .filter(line -> line.matches("rds4j_(?!peer_|peers_untagged|rpc_).*"))
                .count();
        assertThat(findIn("docs/metrics.md", "A node has (\\d+) series")).containsExactly(String.valueOf(series));
        served.addAll(find(page, "(?m)^(rds4j_\\w+)"));
        assertThat(served).containsAll(findIn("ops/grafana/rds4j.json", "(rds4j_\\w+)"));
        served.addAll(findIn("docs/samples.md", "`(rds4j_relay_\\w+)`"));
        assertThat(served).containsAll(findIn("ops/prometheus/alerts.yml", "(rds4j_\\w+)"));
    }

    @Test
    void theManualListsEveryOutcomeOfACall() throws IOException {
        assertThat(findIn("docs/metrics.md", "`(\\w+)`"))
                .containsAll(Stream.of(RpcException.Reason.values())
                        .map(reason -> reason.name().toLowerCase(Locale.ROOT))
                        .toList());
    }

    private static Set<String> findIn(String file, String pattern) throws IOException {
        return find(Files.readString(ROOT.resolve(file)), pattern);
    }

    private static Set<String> find(String text, String pattern) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
