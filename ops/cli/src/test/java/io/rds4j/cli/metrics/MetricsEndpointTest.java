package io.rds4j.cli.metrics;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.cli.metrics.PageServer.Page;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.ManualPlatform;
import io.rds4j.core.testing.Rig;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class MetricsEndpointTest {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    @RegisterExtension
    final Rig rig = new Rig();

    private final AtomicBoolean stopping = new AtomicBoolean();

    @Test
    void itServesNodesOfOneNameApartWhileOtherClientsStall() throws Exception {
        MetricsEndpoint endpoint = rig.own(MetricsEndpoint.open(ANY_PORT, 0, stopping::get));
        endpoint.watch(rig.open(Rig.tcp().name("zürich \"1\"")));
        endpoint.watch(rig.open(Rig.tcp().name("zürich \"1\"")));
        for (int i = 0; i < 20; i++) {
            rig.own(new Socket(ANY_PORT.getAddress(), endpoint.address().getPort()))
                    .getOutputStream()
                    .write("GET /met".getBytes(US_ASCII));
        }

        HttpResponse<String> page = Http.get(url(endpoint.address(), "/metrics?any"));

        assertThat(page.headers().firstValue("Content-Type")).hasValue("text/plain; version=0.0.4; charset=utf-8");
        assertThat(page.body().lines())
                .contains(
                        "rds4j_datagrams_sent_total{node=\"zürich \\\"1\\\"\"} 0.0",
                        "rds4j_datagrams_sent_total{node=\"zürich \\\"1\\\"#2\"} 0.0");
        assertThat(page.body()).contains("jvm_memory_used_bytes").doesNotContain("rds4j_peer_");
        assertThat(answer("HEAD", endpoint.address(), "/health")).isEqualTo("200 ");
        assertThat(answer("POST", endpoint.address(), "/health")).isEqualTo("405 use GET\n");
        assertThat(answer("GET", endpoint.address(), "/metrics/x"))
                .isEqualTo("404 the pages are /health and /metrics\n");
    }

    @Test
    void healthFailsWhenTheWorkQueueStallsOrTheCommandStops() throws Exception {
        ManualPlatform clock = new ManualPlatform();
        MetricsEndpoint endpoint = rig.own(MetricsEndpoint.open(ANY_PORT, 0, stopping::get));
        endpoint.watch(rig.open(Rig.tcp(), clock));

        assertThat(answer("GET", endpoint.address(), "/health")).isEqualTo("200 ok\n");
        clock.pass(Duration.ofSeconds(6));
        assertThat(answer("GET", endpoint.address(), "/health")).isEqualTo("503 stalled\n");
        stopping.set(true);
        assertThat(answer("GET", endpoint.address(), "/health")).isEqualTo("503 stopping\n");
    }

    @Test
    void pagesThatHangAreAnsweredAsStalled() throws Exception {
        CompletableFuture<Page> page = new CompletableFuture<>();
        PageServer server = rig.own(new PageServer(ANY_PORT, Await.BRIEFLY, Map.of("/", page::get)));

        for (int i = 0; i < 5; i++) {
            assertThat(answer("GET", server.address(), "/")).isEqualTo("503 stalled\n");
        }
        page.complete(Page.plain(200, "back"));

        Await.until("it recovers", () -> answer("GET", server.address(), "/").equals("200 back\n"));
    }

    private static String answer(String method, InetSocketAddress address, String path) throws Exception {
        HttpResponse<String> response = Http.ask(method, url(address, path));
        return response.statusCode() + " " + response.body();
    }

    private static String url(InetSocketAddress address, String path) {
        return "http://127.0.0.1:" + address.getPort() + path;
    }
}
