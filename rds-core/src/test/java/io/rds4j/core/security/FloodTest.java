package io.rds4j.core.security;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.FrameStream;
import io.rds4j.core.testing.Loopback;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.ScriptedDialer;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import io.rds4j.core.wire.LaneId;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Streams that hold on, pile up or ignore the rules cost a bounded amount, and a bystander carries on. */
@Loopback.NeedsManyAddresses
class FloodTest {
    private static final int LARGEST = RdsSocket.MAX_DATAGRAM_BYTES;
    private static final int MOST_HANDSHAKES = 4096;

    @RegisterExtension
    final Rig rig = new Rig();

    private RdsNode node;
    private RdsSocket server;
    private RdsNode bystanderNode;
    private RdsSocket bystander;

    private void open(RdsNode.Builder settings) throws Exception {
        node = rig.open(settings.memoryLimit(16 << 20));
        server = bind(node, 4000);
        bystanderNode = rig.open(tcp("127.0.0.3@0"));
        bystander = bind(bystanderNode);
        Traffic.pass(bystander, server.localAddress(), server);
    }

    @AfterEach
    void theBystanderIsUndisturbed() throws Exception {
        byte[] largest = Traffic.random(LARGEST, 1);
        bystander.send(largest, server.localAddress());
        assertThat(server.receive().bytes()).isEqualTo(largest);
        Traffic.pass(server, bystander.localAddress(), bystander);
        assertThat(bystanderNode.statistics().get(Counter.DISCONNECTS)).isZero();
    }

    @Test
    void halfSentFramesFromOutsidersHoldLittleMemory() throws Exception {
        open(tcp());
        long before = directMemory();
        for (int i = 0; i < 300; i++) {
            ScriptedDialer.dial(rig, "127.0.0.9", node).write(startOfLargestFrame());
        }
        Traffic.pass(bind(rig.open(tcp())), server.localAddress(), server);
        // With a megabyte for each they would take 300.
        assertThat(directMemory() - before).isLessThan(12 << 20);
    }

    @Test
    void aPeerThatStallsInAFrameLosesItsLinkOnceOthersNeedTheMemory() throws Exception {
        open(tcp().silenceLimit(Duration.ofSeconds(4)));
        for (int i = 0; i < 3; i++) {
            ScriptedDialer.join(rig, node, "staller " + i).write(startOfLargestFrame());
        }

        Await.until(
                "one is dropped",
                () -> node.peers().stream()
                        .anyMatch(peer -> peer.lastFailure().orElse("").contains("stalled")));
        assertThat(node.statistics().get(Counter.DISCONNECTS)).isPositive();
        assertThat(node.statistics().get(Counter.PROTOCOL_ERRORS)).isZero();
    }

    /** No heartbeat comes during the test, so the bystander has to get by while they all hold on. */
    @Test
    void peersThatStallInFramesHoldUpOnlyTheirOwnAddress() throws Exception {
        open(tcp().silenceLimit(Duration.ofHours(1)));
        for (int i = 0; i < 50; i++) {
            ScriptedDialer.join(rig, node, "staller " + i).write(startOfLargestFrame());
        }

        theBystanderIsUndisturbed();
        assertThat(node.statistics().get(Counter.DISCONNECTS)).isZero();
    }

    @Test
    void departedPeersKeepLittleForTheRefusalsThatTheyNeverConfirmed() throws Exception {
        open(tcp());
        Frame[] alternating = new Frame[60_000];

        Arrays.setAll(alternating, i -> Frame.of(i + 1, i % 2 == 0 ? 2 : 0, i % 2 == 0 ? 999 : 0, 0, new byte[0]));

        // Each takes half of the megabyte that this node allows.
        for (int i = 1; i <= 2; i++) {
            ScriptedDialer.join(rig, node, "refused " + i).write(alternating);
            long all = i * 30_000L;
            Await.until("all are read", () -> node.statistics().get(Counter.DROPPED_NO_SUCH_PORT) == all);
        }
        FrameStream third = ScriptedDialer.join(rig, node, "refused 3");
        third.write(Arrays.copyOf(alternating, 1000));

        third.awaitEnd();
        assertThat(node.statistics().get(Counter.PROTOCOL_ERRORS)).isOne();
    }

    @Test
    void manyPeersThatSendLargeDatagramsAtOnceTakeTurns() throws Exception {
        open(tcp());
        List<Task> senders = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            RdsSocket socket = bind(rig.open(tcp()));
            senders.add(rig.start(() -> {
                for (int seed = 0; seed < 4; seed++) {
                    socket.send(Traffic.random(LARGEST - seed, seed), server.localAddress());
                }
                Traffic.drain(socket);
            }));
        }
        for (int i = 0; i < 12 * 4; i++) {
            byte[] bytes = server.receive().bytes();
            assertThat(Arrays.equals(bytes, Traffic.random(bytes.length, LARGEST - bytes.length)))
                    .isTrue();
        }
        for (Task sender : senders) {
            sender.join();
        }
        assertThat(node.statistics().get(Counter.DISCONNECTS)).isZero();
    }

    @Test
    void aFloodOfHellosDisplacesOnlyItselfAndMakesNoPeer() throws Exception {
        open(tcp());
        FrameStream slow = ScriptedDialer.dial(rig, "127.0.0.8", node);
        for (int i = 0; i < MOST_HANDSHAKES + 200; i++) {
            ScriptedDialer.hello(rig, "127.0.0.9", node, "flood " + i, UUID.randomUUID(), LaneId.FIRST);
        }
        assertThat(node.statistics().get(Counter.FAILED_ATTEMPTS)).isGreaterThanOrEqualTo(200);
        assertThat(node.peers()).noneMatch(peer -> peer.name().startsWith("flood"));

        slow.write(ScriptedDialer.hello("slow", UUID.randomUUID(), LaneId.FIRST, null));
        assertThat(slow.read().text()).contains(node.name());
    }

    @Test
    void aPeerThatIgnoresCongestionIsStoppedAndCounted() throws Exception {
        open(tcp());
        bind(node, 4001).setReceiveLimit(1);
        FrameStream deaf = ScriptedDialer.join(rig, node, "deaf");
        for (int sequence = 1; sequence < 1000; sequence++) {
            deaf.write(Frame.of(sequence, 2, 4001, 0, new byte[60_000]));
        }
        Await.until("it is stopped", () -> node.statistics().get(Counter.PEERS_THROTTLED) == 1);
        assertThat(node.statistics().receiveMemory()).isLessThan(9 << 20);
        // Many times the bystander's share, while the node stays at its limit.
        for (int i = 0; i < 10; i++) {
            theBystanderIsUndisturbed();
        }
    }

    @Test
    void peersThatPingAndNeverAcknowledgeLeaveRoomForDatagrams() throws Exception {
        open(tcp());
        Frame[] pings = new Frame[70_000];
        Arrays.setAll(pings, i -> Frame.of(i + 1, 2, 0, 0, new byte[0]));
        for (int i = 0; i < 4; i++) {
            ScriptedDialer.join(rig, node, "pinger " + i).write(pings);
        }
        Await.until("all are read", () -> node.statistics().get(Counter.PINGS) == 4L * pings.length);
        assertThat(node.statistics().sendMemory()).isLessThan(5 << 20);
    }

    private static byte[] startOfLargestFrame() {
        return Frame.of(1, 2, 4000, 0, new byte[20_000]).withLength(LARGEST).bytes();
    }

    private static long directMemory() {
        return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
    }
}
