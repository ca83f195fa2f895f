package io.rds4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.core.testing.TcpProxy.Direction;
import io.rds4j.core.testing.Traffic;
import java.io.InputStream;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The relays are processes. The ends are nodes of the test's own, so that it can watch sends and hold back reads. */
@Tag("cluster")
class RelayIT extends Commands {
    private static final int PORT = 4000;
    private static final int BLOCK = 256 << 10;

    @RegisterExtension
    final Rig rig = new Rig();

    private TcpProxy proxy(String node) throws Exception {
        return rig.own(new TcpProxy(NodeAddress.parse(node)));
    }

    private Run relay(String node, String more) throws Exception {
        return rds("relay --bind " + node + ":" + PORT + " " + more);
    }

    private static String to(NodeAddress node) {
        return " --to " + node.port(PORT);
    }

    private static void awaitError(Run run, String text, int times) throws Exception {
        Await.until(
                "it says " + text,
                () -> run.err().lines().filter(line -> line.contains(text)).count() == times);
    }

    private static void awaitMetric(String endpoint, String line) throws Exception {
        Await.until("it shows " + line, () -> {
            try (InputStream page =
                    URI.create("http://" + endpoint + "/metrics").toURL().openStream()) {
                return new String(page.readAllBytes(), StandardCharsets.UTF_8).contains(line + "\n");
            }
        });
    }

    /** Each hop knows the next only by its proxy, and nothing is sent back, so there is no link beside these. */
    @Test
    void twoHopsLoseNothingThroughCutsASlowTargetAndASignal() throws Exception {
        RdsNode far = rig.open(Rig.tcp());
        RdsSocket target = Rig.bind(far, PORT);
        RdsSocket origin = Rig.bind(rig.open(Rig.tcp()));
        String firstNode = vacantNode();
        String secondNode = vacantNode();
        List<TcpProxy> links = List.of(proxy(firstNode), proxy(secondNode), rig.proxy(far));
        Run first = relay(firstNode, "--linger 60" + to(links.get(1).address()));
        Run second = relay(secondNode, "--linger 60" + to(links.get(2).address()));
        RdsAddress entry = links.get(0).address().port(PORT);
        first.ready();
        second.ready();
        Traffic.pass(origin, entry, target);

        for (int round = 1; round <= 4; round++) {
            links.forEach(link -> link.cutAfter(Direction.TO_TARGET, 30_000));
            Traffic.send(origin, entry, 0, 1_000);
            Traffic.expect(target, 0, 1_000);
            assertThat(links.stream().map(TcpProxy::cuts)).containsOnly(round);
        }

        // Nothing reads the target now, so each hop fills in turn until the origin is refused for good.
        int sent = 0;
        for (long since = System.nanoTime(); System.nanoTime() - since < TimeUnit.SECONDS.toNanos(1); ) {
            SendStatus status = origin.trySend(ByteBuffer.wrap(Traffic.random(BLOCK, sent)), entry);
            sent += status == SendStatus.QUEUED ? 1 : 0;
            since = status == SendStatus.CONGESTED ? since : System.nanoTime();
            assertThat(sent * BLOCK).as("bytes on their way").isLessThan(24 << 20);
            Thread.sleep(1);
        }
        Traffic.drain(origin);
        assertThat(links.stream().map(TcpProxy::reset)).containsOnly(1);
        first.terminate();
        for (int i = 0; i < sent; i++) {
            assertThat(ByteBuffer.wrap(target.receive().bytes())).isEqualTo(ByteBuffer.wrap(Traffic.random(BLOCK, i)));
        }
        int total = 1 + 4_000 + sent;
        String summary =
                "ready\nrds relay: " + total + " received\nrds relay: %s: " + total + " forwarded, 0 dropped\n";
        assertThat(first.exits(0).err())
                .isEqualTo(summary.formatted(links.get(1).address().port(PORT)));
        second.terminate();
        assertThat(second.exits(0).err())
                .isEqualTo(summary.formatted(links.get(2).address().port(PORT)));
        Traffic.expectNothing(target);
    }

    /** The middle hop has no TCP and the ends have nothing else, so a fall-back cannot pass for RDMA. */
    @Test
    void datagramsCrossFromTcpToRdmaAndBack() throws Exception {
        RdsSocket target = Rig.bind(rig.open(Rig.tcp()), PORT);
        RdsSocket origin = Rig.bind(rig.open(Rig.tcp()));
        Run second =
                relay("127.0.0.1@0", "--transport ib --adapter soft --out-transport tcp --to " + target.localAddress());
        Run first =
                relay("127.0.0.1@0", "--transport tcp --out-transport ib --out-adapter soft --to " + second.address());
        RdsAddress entry = RdsAddress.parse(first.address());
        for (int size : new int[] {0, 1, 4_097, RdsSocket.MAX_DATAGRAM_BYTES}) {
            origin.send(Traffic.random(size, size), entry);
            assertThat(target.receive().bytes()).isEqualTo(Traffic.random(size, size));
        }
        Traffic.send(origin, entry, 0, 1_000);
        Traffic.expect(target, 0, 1_000);
        for (Run relay : List.of(first, second)) {
            relay.terminate();
            assertThat(relay.exits(0).err()).endsWith(": 1004 forwarded, 0 dropped\n");
        }
    }

    @Test
    void aTargetThatNeverCameUpOrWasKilledIsSkippedAndCountedUntilItIsBack() throws Exception {
        RdsSocket healthy = Rig.bind(rig.open(Rig.tcp()), PORT);
        RdsSocket origin = Rig.bind(rig.open(Rig.tcp()));
        String flaky = vacantNode() + ":" + PORT;
        String metrics = vacantNode().replace('@', ':');
        Run relay = relay(
                "127.0.0.1@0",
                "--patience 1 --metrics " + metrics + " --to " + healthy.localAddress() + " --to " + flaky);
        RdsAddress entry = RdsAddress.parse(relay.address());
        awaitError(relay, flaky + " is down: ", 1);
        // On a busy machine the first handshake too may take longer than --patience.
        awaitError(
                relay,
                healthy.localAddress() + " is back",
                relay.err().contains(healthy.localAddress() + " is down") ? 1 : 0);
        for (int outage = 1; outage <= 2; outage++) {
            Traffic.send(origin, entry, 0, 100);
            Traffic.expect(healthy, 0, 100);
            awaitError(relay, flaky + " is down: ", outage);
            awaitMetric(metrics, "rds4j_relay_dropped_total{target=\"" + flaky + "\"} " + 100.0 * outage);
            Run recv = rds("recv --bind " + flaky);
            awaitError(relay, flaky + " is back", outage);
            Traffic.pass(origin, entry, healthy);
            Await.until("it is used", () -> recv.out().equals("pass\n"));
            awaitMetric(metrics, "rds4j_relay_forwarded_total{target=\"" + flaky + "\"} " + 1.0 * outage);
            recv.process().destroyForcibly().waitFor();
        }
        relay.terminate();
        assertThat(relay.exits(0).err())
                .contains(": 202 received\n", flaky + ": 2 forwarded, 200 dropped (")
                .contains(healthy.localAddress() + ": 202 forwarded, 0 dropped\n");
    }

    @Test
    void aSignalSaysWhatATargetThatIsNotReadingCost() throws Exception {
        RdsSocket stuck = Rig.bind(rig.open(Rig.tcp()), PORT);
        RdsSocket origin = Rig.bind(rig.open(Rig.tcp()));
        stuck.setReceiveLimit(1);
        String metrics = vacantNode().replace('@', ':');
        Run relay = relay("127.0.0.1@0", "--linger 0.5 --metrics " + metrics + " --to " + stuck.localAddress());
        RdsAddress entry = RdsAddress.parse(relay.address());
        Traffic.send(origin, entry, 0, 1);
        // A changed congestion map comes before the acknowledgement.
        awaitMetric(metrics, "rds4j_relay_forwarded_total{target=\"" + stuck.localAddress() + "\"} 1.0");
        Traffic.send(origin, entry, 1, 5);
        Traffic.drain(origin);
        relay.terminate();
        assertThat(relay.exits(1).err())
                .contains(": 5 received\n", ": 1 forwarded, 4 dropped (")
                .endsWith("rds relay: gave up 4 datagrams while stopping\n");
    }

    @Test
    void aLoopAndATargetGivenTwiceAreRefused() throws Exception {
        String node = vacantNode();
        Run loop = relay(node, "--to " + node.replace("127.0.0.1", "localhost") + ":" + PORT);
        Run twice = relay("127.0.0.1@0", "--to " + node + ":5 --to " + node + ":5");
        assertThat(loop.failure(2)).contains("would be a loop");
        assertThat(twice.failure(2)).contains("repeats");
    }
}
