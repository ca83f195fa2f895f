package io.rds4j.ib.transport;

import static io.rds4j.ib.transport.TransportFixture.LOCAL;
import static io.rds4j.ib.transport.TransportFixture.REMOTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Counter;
import io.rds4j.NoDeviceException;
import io.rds4j.RdsNode;
import io.rds4j.TransportKind;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.transport.TransportProvider.Request;
import io.rds4j.ib.adapter.AdapterRegistry;
import io.rds4j.ib.adapter.FakeProvider;
import io.rds4j.ib.packet.DropReason;
import io.rds4j.ib.verbs.AsyncEvent;
import java.io.IOException;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReopeningTest {
    private final FakeProvider provider = new FakeProvider("fake", "fake0");
    private AdapterRegistry.Registration registration;
    private volatile FakeVerbs latest;
    private FakeVerbs removed;
    private SteppedLoops loops = new SteppedLoops();
    private ReopeningTransport transport;

    @BeforeEach
    void open() throws IOException {
        provider.software = true;
        provider.contexts = () -> latest = new FakeVerbs();
        registration = AdapterRegistry.standard().register("fake", provider);
        transport = new ReopeningTransport(new Request(LOCAL, 0, true, "fake"), TimeUnit.MILLISECONDS.toNanos(1));
        transport.start(loops.loops);
        transport.listen(link -> new Recorder());
    }

    @AfterEach
    void close() {
        registration.close();
        transport.close();
        assertThat(provider.open).isEmpty();
    }

    @Test
    void aRemovedDeviceIsClosedAndUsedAgainOnceItIsBack() throws IOException {
        provider.failAt(FakeProvider.Step.OPEN, new NoDeviceException("not there", null));
        remove();
        assertThat(provider.open).isEmpty();
        assertThat(latest.abandoned).isEmpty();
        assertThat(loops.step()).isFalse();
        assertThatThrownBy(() -> transport.connect(REMOTE, 7000, 0, new Recorder()))
                .hasMessage("the fake says DEVICE_REMOVED");

        provider.failing = null;
        awaitReopened();
        assertThat(latest.listeners).containsOnlyKeys(FakeProvider.PICKED_UDP_PORT);
        assertThat(provider.open.get(0).udpPort()).isEqualTo(transport.nodePort());
        transport.connect(REMOTE, 7000, 0, new Recorder());
        assertThat(latest.dialled).hasSize(1);
    }

    @Test
    void aDeviceIsUsedAgainEvenIfCallersNeverStopPolling() throws IOException {
        remove();
        awaitReopened();
        transport.connect(REMOTE, 7000, 0, new Recorder());
        assertThat(latest.dialled).hasSize(1);
    }

    @Test
    void aDeviceThatComesBackAsTheNodeClosesIsClosedToo() {
        CompletableFuture<Thread> opener = new CompletableFuture<>();
        CompletableFuture<Void> mayOpen = holdNextOpen(opener);
        remove();
        opener.join();
        assertThat(provider.open).hasSize(1);
        mayOpen.complete(null);
    }

    @Test
    void aPollNeitherOpensTheDeviceNorWaitsWhileItIsOpened() {
        CompletableFuture<Thread> opener = new CompletableFuture<>();
        CompletableFuture<Void> mayOpen = holdNextOpen(opener);
        remove();

        pollUntil(() -> !loops.step() && opener.isDone());

        assertThat(opener.join()).isNotSameAs(Thread.currentThread());
        assertThat(loops.step()).isFalse();
        mayOpen.complete(null);
        awaitReopened();
    }

    @Test
    void aWakeupEndsTheWaitForTheDevice() throws IOException {
        transport.close();
        transport = new ReopeningTransport(new Request(LOCAL, 0, true, "fake"), Long.MAX_VALUE);
        loops = new SteppedLoops();
        transport.start(loops.loops);
        remove();
        loops.poller().wakeup();
        loops.poller().await(Deadlines.FOREVER);
        assertThat(loops.step()).isFalse();
        assertThat(provider.open).isEmpty();
    }

    @Test
    void dropsAreCountedAcrossDevices() {
        provider.open.get(0).drops.put("truncated", 2L);
        remove();
        awaitReopened();
        provider.open.get(0).drops.put("truncated", 3L);
        assertThat(transport.counts()).containsEntry(Counter.DROPPED_PACKETS_TRUNCATED, 5L);
    }

    @Test
    void aNodeCountsWhatItsDeviceDropsFromWhenItOpens() throws IOException {
        Map<String, Long> drops = provider.open.get(0).drops;
        drops.put("bad_icrc", 100L);
        RdsNode node = RdsNode.builder()
                .address("10.0.0.1@" + FakeProvider.PICKED_UDP_PORT)
                .transport(TransportKind.IB)
                .adapter("fake")
                .build();
        for (DropReason reason : DropReason.values()) {
            drops.merge(reason.name().toLowerCase(Locale.ROOT), 1L, Long::sum);
        }
        assertThat(node.statistics().get(Counter.DROPPED_PACKETS_TRUNCATED)).isEqualTo(1);
        node.close();
        assertThat(node.statistics().get(Counter.DROPPED_PACKETS_CORRUPT)).isEqualTo(3);
        assertThat(node.statistics().get(Counter.DROPPED_PACKETS_UNSUPPORTED)).isEqualTo(3);
        assertThat(node.statistics().get(Counter.DROPPED_PACKETS_OTHER)).isEqualTo(DropReason.values().length - 7);
    }

    /** Makes the next open report its thread, and then block until the returned future completes. */
    private CompletableFuture<Void> holdNextOpen(CompletableFuture<Thread> opener) {
        CompletableFuture<Void> mayOpen = new CompletableFuture<Void>().orTimeout(30, TimeUnit.SECONDS);
        provider.contexts = () -> {
            opener.complete(Thread.currentThread());
            mayOpen.join();
            latest = new FakeVerbs();
            return latest;
        };
        return mayOpen;
    }

    private static void pollUntil(BooleanSupplier done) {
        long deadline = Deadlines.after(TimeUnit.SECONDS.toNanos(30));
        while (!done.getAsBoolean()) {
            assertThat(deadline - System.nanoTime()).isPositive();
        }
    }

    private void awaitReopened() {
        pollUntil(() -> !loops.step() && latest != removed && !latest.listeners.isEmpty());
    }

    private void remove() {
        removed = latest;
        provider.open.get(0).raise(AsyncEvent.Type.DEVICE_REMOVED);
        loops.step();
    }
}
