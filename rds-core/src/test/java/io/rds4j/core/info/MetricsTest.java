package io.rds4j.core.info;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.dialOnly;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Region;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.core.testing.Traffic;
import io.rds4j.metrics.RdsMetrics;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The Micrometer binder, on real nodes. */
class MetricsTest {
    @RegisterExtension
    final Rig rig = new Rig();

    private final MeterRegistry registry = new SimpleMeterRegistry();

    @Test
    void trafficQueuesAndDropsAreShownEvenAfterTheBinderIsCollected() throws Exception {
        RdsNode near = rig.open(tcp().name("near"));
        RdsNode far = rig.open(tcp().name("far").memoryLimit(32 << 20));
        RdsMetrics binder = new RdsMetrics(near);
        binder.bindTo(registry);
        WeakReference<RdsMetrics> dropped = new WeakReference<>(binder);
        binder = new RdsMetrics(far);
        binder.bindTo(registry);
        Await.until("the binder is collected", () -> {
            System.gc();
            return dropped.refersTo(null);
        });
        RdsSocket sender = bind(near);
        RdsSocket receiver = bind(far, 4000);

        for (int i = 0; i < 100; i++) {
            sender.send(new byte[10], receiver.localAddress());
        }
        sender.send(new byte[7], far.address().port(4999));
        Await.until("all have outcomes", () -> near.statistics().pendingDatagrams() == 0);
        receiver.receive();
        receiver.setReceiveLimit(4_096);

        await(101, "near", "datagrams.sent");
        await(1_007, "near", "sent");
        await(100, "far", "datagrams.received");
        await(1_000, "far", "received");
        await(99, "far", "datagrams.unread");
        await(1, "near", "datagrams.failed", "reason", "no_such_port");
        await(1, "far", "datagrams.dropped", "reason", "no_such_port");
        await(1, "far", "ports.congested", "side", "local");
        await(1, "near", "ports.congested", "side", "remote");
        await(16 << 20, "far", "memory.limit", "direction", "receive");
        assertThat(value("far", "memory.used", "direction", "receive")).isPositive();

        try (Region region = Rdma.open(receiver, ByteBuffer.allocateDirect(8_192))) {
            sender.remote(receiver.localAddress(), region.cookie()).read(0, ByteBuffer.allocate(512));
            await(8_192, "far", "rdma.registered", "use", "regions");
            await(1, "near", "rdma.operations", "outcome", "success");
            await(512, "near", "rdma.transferred");
            sender.remote(receiver.localAddress(), region.cookie()).write(0, ByteBuffer.allocate(100));
            await(512, "far", "rdma.served", "operation", "read");
            await(100, "far", "rdma.served", "operation", "write");
        }
        receiver.close();

        await(0, "far", "rdma.registered", "use", "regions");
        await(99, "far", "datagrams.dropped", "reason", "unread");
        await(0, "far", "datagrams.unread");
        await(0, "near", "ports.congested", "side", "remote");
    }

    @Test
    void aConnectionIsShownInEachStateOfItsLife() throws Exception {
        RdsNode near = rig.open(dialOnly().name("near"));
        RdsNode far = rig.open(tcp());
        TcpProxy proxy = rig.proxy(far);
        RdsAddress to = proxy.address().port(4000);
        RdsSocket sender = bind(near);
        bind(far, 4000);
        new RdsMetrics(near).bindTo(registry);

        proxy.refuse();
        sender.send(new byte[1], to);
        await(1, "near", "connections", "state", "connecting", "transport", "none");
        await(1, "near", "datagrams.pending");
        Await.until("it ages", () -> value("near", "oldest.pending.age") > 0);
        assertThat(value("near", "round.trip.longest")).isNaN();

        proxy.heal();
        await(1, "near", "connections", "state", "up", "transport", "tcp");
        await(0, "near", "oldest.pending.age");
        Await.until("a round trip is timed", () -> value("near", "round.trip.longest") > 0);
        assertThat(value("near", "round.trip.mean")).isPositive();
        assertThat(value("near", "reconnects")).isZero();

        proxy.refuse();
        await(1, "near", "connections", "state", "down", "transport", "none");
        assertThat(value("near", "round.trip.mean")).isNaN();
        proxy.heal();
        await(1, "near", "reconnects");

        Traffic.outcome(sender, "the link works", to);
        far.close();
        await(1, "near", "connections", "state", "left", "transport", "none");
        assertThat(value("near", "connections", "state", "up", "transport", "tcp"))
                .isZero();
    }

    @Test
    void peersAddNoMetersUnlessAskedAndThenNoMoreThanTheLimit() throws Exception {
        RdsNode hub = rig.open(tcp().name("plain"));
        RdsSocket receiver = bind(hub);
        RdsMetrics plain = new RdsMetrics(hub);
        plain.bindTo(registry);
        plain.bindTo(registry);
        int fixed = registry.getMeters().size();
        RdsNode first = rig.open(dialOnly().name("first"));
        for (RdsNode peer : List.of(
                first, rig.open(dialOnly().name("second")), rig.open(dialOnly().name("third")))) {
            Traffic.pass(bind(peer), receiver.localAddress(), receiver);
        }
        await(3, "plain", "connections", "state", "up", "transport", "tcp");
        assertThat(registry.getMeters()).hasSize(fixed);
        plain.close();
        assertThat(registry.getMeters()).isEmpty();
        assertThatThrownBy(() -> plain.bindTo(registry)).hasMessageContaining("closed");

        try (RdsMetrics tagged = new RdsMetrics(hub, Tags.of("node", "hub", "zone", "west"), 2)) {
            tagged.bindTo(registry);
            assertThat(taggedPeers()).containsOnly("first", "second");
            assertThat(registry.getMeters()).hasSize(fixed + 1 + 2 * 5);
            await(1, "hub", "peers.untagged", "zone", "west");
            await(1, "hub", "peer.up", "peer", "first");

            first.close();

            Await.until("the place passes on", () -> taggedPeers().equals(Set.of("second", "third")));
            await(0, "hub", "peers.untagged");
        }
        assertThat(registry.getMeters()).isEmpty();
        assertThatThrownBy(() -> new RdsMetrics(hub, Tags.empty(), -1))
                .hasMessageContaining("from 0 to 16,384, not -1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void ofTwoNamesakesTheLatestOpenOneIsShown(boolean oldClosesFirst) throws Exception {
        RdsMetrics old = new RdsMetrics(ordersThatSent(1, "left"), Tags.empty(), 5);
        RdsMetrics next = new RdsMetrics(ordersThatSent(2, "right"), Tags.empty(), 5);
        MeterRegistry other = new SimpleMeterRegistry();
        old.bindTo(registry);
        old.bindTo(other);
        int count = registry.getMeters().size();

        next.bindTo(registry);
        assertThat(value("orders", "datagrams.sent")).isEqualTo(2);
        assertThat(other.get("rds4j.datagrams.sent").functionCounter().count()).isEqualTo(1);

        (oldClosesFirst ? old : next).close();
        assertThat(registry.getMeters()).hasSize(count);
        assertThat(value("orders", "datagrams.sent")).isEqualTo(oldClosesFirst ? 2 : 1);
        assertThat(taggedPeers()).containsOnly(oldClosesFirst ? "right" : "left");

        (oldClosesFirst ? next : old).close();
        assertThat(registry.getMeters()).isEmpty();
    }

    @Test
    void aNamesakeTakesOverFromABinderThatWasNeverClosed() throws Exception {
        new RdsMetrics(ordersThatSent(1, "left")).bindTo(registry);
        MeterRegistry other = new SimpleMeterRegistry();
        new RdsMetrics(rig.open(tcp())).bindTo(other);
        WeakReference<MeterRegistry> dropped = new WeakReference<>(other);
        other = null;
        Await.until("a registry that nobody holds is collected", () -> {
            System.gc();
            return dropped.refersTo(null);
        });

        try (RdsMetrics next = new RdsMetrics(ordersThatSent(2, "right"))) {
            next.bindTo(registry);
            assertThat(value("orders", "datagrams.sent")).isEqualTo(2);
        }
        assertThat(value("orders", "datagrams.sent")).isEqualTo(1);
    }

    private RdsNode ordersThatSent(int datagrams, String peer) throws Exception {
        RdsNode node = rig.open(tcp().name("orders"));
        RdsSocket sender = bind(node);
        RdsSocket receiver = bind(rig.open(tcp().name(peer)));
        for (int i = 0; i < datagrams; i++) {
            Traffic.outcome(sender, "order", receiver.localAddress());
        }
        return node;
    }

    private Set<String> taggedPeers() {
        return registry.getMeters().stream()
                .map(meter -> meter.getId().getTag("peer"))
                .filter(peer -> peer != null)
                .collect(Collectors.toSet());
    }

    private void await(double expected, String node, String name, String... tags) throws Exception {
        Await.until(
                name + List.of(tags) + " of " + node + " is " + expected, () -> value(node, name, tags) == expected);
    }

    private double value(String node, String name, String... tags) {
        Meter meter = registry.get("rds4j." + name).tag("node", node).tags(tags).meter();
        return meter.measure().iterator().next().getValue();
    }
}
