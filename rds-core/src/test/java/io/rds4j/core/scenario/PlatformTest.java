package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.dialOnly;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import io.rds4j.core.identity.Resolver;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.node.SystemPlatform;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Loopback;
import io.rds4j.core.testing.ManualPlatform;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real sockets, with a resolver or a clock that the test controls. */
class PlatformTest {
    private static final int PORT = 4001;

    @RegisterExtension
    final Rig rig = new Rig();

    private volatile List<InetAddress> answer = List.of();
    private volatile long calendarErrorMillis;

    private final SystemPlatform platform = new SystemPlatform() {
        @Override
        public Resolver newResolver(String nodeName) {
            return (address, callback) -> callback.accept(answer);
        }

        @Override
        public long wallMillis() {
            return super.wallMillis() + calendarErrorMillis;
        }
    };

    @Test
    @Loopback.NeedsManyAddresses
    void anAdvertisedNameThatMovesIsFollowedAndTheNewcomerAtItsOldAddressGetsNothing() throws Exception {
        RdsNode old = rig.open(db("127.0.0.31@0"));
        int nodePort = old.address().nodePort();
        RdsAddress to = new NodeAddress("db.test", nodePort).port(PORT);
        RdsNode client = rig.open(dialOnly(), platform);
        RdsSocket socket = bind(client);
        resolveTo("127.0.0.31");
        Traffic.pass(socket, to, bind(old, PORT));

        old.close();
        RdsSocket newcomer = bind(rig.open(tcp("127.0.0.31@" + nodePort).name("cache")), PORT);
        Traffic.send(socket, to, 0, 100);
        awaitFailure(client, "the node there is now cache, not db");
        resolveTo();
        awaitFailure(client, "the host name db.test does not resolve");
        RdsSocket moved = bind(rig.open(db("127.0.0.32@" + nodePort)), PORT);
        resolveTo("127.0.0.32");

        Traffic.expect(moved, 0, 100);
        Traffic.drain(socket);
        Traffic.pass(moved, Traffic.pass(socket, to, moved), socket);
        Traffic.expectNothing(newcomer);
    }

    @Test
    void aDeadFirstResultIsPassedOverAndTheDialComesFromTheBoundAddress() throws Exception {
        RdsNode server = rig.open(tcp("127.0.0.32@0").allow("127.0.0.34"));
        RdsSocket receiver = bind(server, PORT);
        RdsNode client = rig.open(tcp("127.0.0.33@0").address("127.0.0.34@0"), platform);
        RdsSocket socket = Rig.patient(client.bind(client.addresses().get(1).port(0)));
        resolveTo("127.0.0.31", "127.0.0.32");

        Traffic.pass(socket, new NodeAddress("db.test", server.address().nodePort()).port(PORT), receiver);

        assertThat(client.statistics().get(Counter.FAILED_ATTEMPTS)).isOne();
        assertThat(server.statistics().get(Counter.FORBIDDEN_LINKS)).isZero();
    }

    /** The calendar seeds sequences, so a node that restarts an hour earlier must not look like a duplicate. */
    @ParameterizedTest
    @ValueSource(ints = {1, -1})
    void aStepOfTheCalendarBreaksNoLinkAndMakesNoDuplicate(int hours) throws Exception {
        RdsNode server = rig.open(tcp());
        RdsSocket receiver = bind(server);
        resolveTo("127.0.0.1");
        RdsNode client = rig.open(dialOnly().name("client"), platform);
        RdsSocket socket = bind(client);
        Traffic.pass(socket, receiver.localAddress(), receiver);

        calendarErrorMillis = Duration.ofHours(hours).toMillis();

        Traffic.pass(receiver, Traffic.pass(socket, receiver.localAddress(), receiver), socket);
        assertThat(server.statistics().get(Counter.DISCONNECTS)).isZero();
        client.close();
        Traffic.pass(bind(rig.open(dialOnly().name("client"), platform)), receiver.localAddress(), receiver);
    }

    @Test
    void aProbeShowsTheWorkQueuesLagWhileItWaitsAndAfterwards() throws Exception {
        ManualPlatform clock = new ManualPlatform();
        CoreNode node = rig.open(tcp(), clock);

        node.probe();
        clock.pass(Duration.ofSeconds(7));
        node.probe();
        assertThat(node.statistics().workQueueLag()).hasSeconds(7);
        node.step();
        clock.pass(Duration.ofSeconds(5));
        assertThat(node.statistics().workQueueLag()).hasSeconds(7);

        node.probe();
        node.step();
        node.probe(); // Too soon, so it leaves nothing waiting.
        clock.pass(Duration.ofSeconds(5));
        assertThat(node.statistics().workQueueLag()).isZero();

        node.probe();
        node.close();
        clock.pass(Duration.ofSeconds(5));
        assertThat(node.statistics().workQueueLag()).isZero();
    }

    private void resolveTo(String... literals) throws IOException {
        List<InetAddress> all = new ArrayList<>();
        for (String literal : literals) {
            all.add(InetAddress.getAllByName(literal)[0]);
        }
        answer = all;
    }

    private static void awaitFailure(RdsNode node, String words) throws Exception {
        Await.until(
                words,
                () -> node.peers().stream()
                        .anyMatch(peer -> peer.lastFailure().orElse("").contains(words)));
    }

    private static RdsNode.Builder db(String address) {
        return RdsNode.builder()
                .transport(TransportKind.TCP)
                .address(NodeAddress.parse(address), NodeAddress.parse("db.test@0"))
                .name("db");
    }
}
