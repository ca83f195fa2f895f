package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.dialOnly;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.PeerEvent;
import io.rds4j.RdsSocket;
import io.rds4j.SendSummary;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Events;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A reader that lags or stops, and what that costs its sender. */
class SlowReaderTest {
    private static final int COUNT = 10_000;

    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void allThatWasDrainedArrivesThoughTheSenderExitsFirst() throws Exception {
        int readEarly = COUNT - 100;
        Proxied pair = new Proxied(rig);
        pair.client.setSendLimit(64 << 10);
        pair.server.setReceiveLimit(128 << 10);
        Task sender = rig.start(() -> {
            Traffic.send(pair.client, pair.to, 0, COUNT);
            Traffic.drain(pair.client);
            assertThat(pair.clientNode.close(Duration.ZERO)).isZero();
        });

        Await.until("the port congests", () -> pair.serverNode.statistics().receiveMemory() > 128 << 10);
        for (int first = 0; first < readEarly; first += 100) {
            Traffic.expect(pair.server, first, first + 100);
            LockSupport.parkNanos(1_000_000);
        }
        sender.join();

        Traffic.expect(pair.server, readEarly, COUNT);
        Traffic.expectNothing(pair.server);
    }

    @Test
    void drainCountsWhatAStoppedNodeHasNotConfirmed() throws Exception {
        Proxied pair = new Proxied(rig);
        pair.client.setSendLimit(64 << 20);
        Events events = Events.of(pair.clientNode);
        pair.exchange();
        pair.proxy.freeze();

        Traffic.send(pair.client, pair.to, 0, COUNT);
        SendSummary summary = pair.client.drain(Await.BRIEFLY);

        assertThat(summary.pending()).isEqualTo(COUNT);
        assertThat(summary.allDelivered()).isFalse();
        assertThat(events.kinds()).as("its own timeout ended the drain").doesNotContain(PeerEvent.Kind.DOWN);
        assertThat(pair.client.close(Duration.ZERO)).isEqualTo(COUNT);
        pair.proxy.heal();
    }

    @Test
    void oneSocketKeepsStreamingToALivePeerWhileAFrozenOneGoesDown() throws Exception {
        Proxied frozen = new Proxied(rig, dialOnly().silenceLimit(Duration.ofSeconds(2)), tcp());
        RdsSocket live = bind(rig.open(tcp()));
        Events events = Events.of(frozen.clientNode);
        frozen.exchange();
        frozen.proxy.freeze();
        int held = Traffic.fill(frozen.client, frozen.to, 1_000);

        // A default limit would take at least seven seconds, and so over 140 of these rounds.
        int rounds = 0;
        for (; !events.kinds().contains(PeerEvent.Kind.DOWN); rounds++) {
            Traffic.send(frozen.client, live.localAddress(), 64 * rounds, 64 * rounds + 64);
            Traffic.expect(live, 64 * rounds, 64 * rounds + 64);
            Thread.sleep(50);
        }

        assertThat(rounds).isBetween(1, 100);
        assertThat(events.await(PeerEvent.Kind.DOWN).peer().name()).isEqualTo(frozen.serverNode.name());
        Traffic.pass(frozen.client, live.localAddress(), live);
        frozen.proxy.heal();
        for (int i = 0; i < held; i++) {
            assertThat(frozen.server.receive().bytes()).hasSize(1_000);
        }
        frozen.exchange();
        frozen.assertClean();
    }
}
