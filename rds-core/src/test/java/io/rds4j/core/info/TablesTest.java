package io.rds4j.core.info;

import static io.rds4j.core.info.Bean.row;
import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.dialOnly;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.FrameStream;
import io.rds4j.core.testing.Loopback;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.core.testing.Traffic;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The exact rows of each table, read through JMX. */
class TablesTest {
    private static final String MESSAGE =
            "localAddress localPort remoteAddress remotePort typeOfService path sequence bytes";

    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void socketsAreListedByPortUntilTheyClose() throws Exception {
        RdsNode node = rig.open(tcp());
        RdsSocket connected = bind(node, 5000);
        connected.connect(RdsAddress.parse("[::1]@7:9"));
        connected.setSendLimit(111);
        connected.setReceiveLimit(222);
        RdsSocket plain = bind(node, 4000);
        bind(node, 4500).close();

        assertThat(Bean.of(node)
                        .rows("Sockets", "localAddress localPort remoteAddress remotePort sendLimit receiveLimit"))
                .containsExactly(
                        row(node.address(), 4000, null, null, plain.sendLimit(), plain.receiveLimit()),
                        row(node.address(), 5000, "[::1]@7", 9, 111, 222));
    }

    @Test
    void theReceiveQueueHasWhatIsUnreadAndLookingTakesNothing() throws Exception {
        RdsNode node = rig.open(tcp());
        RdsSocket receiver = bind(node, 4000);
        RdsSocket sender = bind(rig.open(tcp()), 5000);
        int[] sizes = {7, 0, 300_000, 1, 1 << 20, 33};
        List<String> expected = new ArrayList<>();
        for (int i = 0; i < sizes.length; i++) {
            // These make an entry longer.
            receiver.setTimestamps(i % 2 == 1);
            receiver.setLatencyTracing(i % 3 == 0);
            sender.send(Traffic.random(sizes[i], i), receiver.localAddress());
            Traffic.drain(sender);
            expected.add(row(node.address(), 4000, sender.localAddress().node(), 5000, null, null, null, sizes[i]));
        }
        Bean bean = Bean.of(node);

        for (int i = 0; i < sizes.length; i++) {
            assertThat(bean.rows("ReceiveQueue", MESSAGE)).isEqualTo(expected.subList(i, sizes.length));
            assertThat(receiver.receive().bytes()).isEqualTo(Traffic.random(sizes[i], i));
        }
        assertThat(bean.rows("ReceiveQueue", MESSAGE)).isEmpty();
    }

    @Test
    void aDatagramIsInTheSendQueueUntilTransmittedAndThenInTheRetransmitQueueUntilAcknowledged() throws Exception {
        RdsNode node = rig.open(dialOnly());
        RdsNode peer = rig.open(tcp());
        TcpProxy proxy = rig.proxy(peer);
        RdsAddress to = proxy.address().port(4000);
        RdsSocket socket = bind(node, 5000);
        socket.setTypeOfService(8);
        socket.setPath(2);
        Traffic.pass(socket, to, bind(peer, 4000));
        Traffic.drain(socket);
        Bean bean = Bean.of(node);
        long next = Long.parseLong(bean.rows("Connections", "nextSendSequence").get(0));
        String remote = node.peers().get(0).address().toString();
        String lane = row(node.address(), 5000, remote, 4000, 8, 2);

        proxy.swallow(TcpProxy.Direction.TO_TARGET);
        socket.send(new byte[10], to);
        socket.send(new byte[30_000], to);
        Await.until("both are written", () -> proxy.swallowed(TcpProxy.Direction.TO_TARGET) >= 30_106);
        proxy.refuse();
        Await.until(
                "it redials",
                () -> bean.rows("Connections", "connecting connected transport").equals(List.of("true false null")));
        socket.send(new byte[0], to);
        socket.send(new byte[400_000], to);

        assertThat(bean.rows("RetransmitQueue", MESSAGE))
                .containsExactly(row(lane, next, 10), row(lane, next + 1, 30_000));
        assertThat(bean.rows("SendQueue", MESSAGE))
                .containsExactly(row(lane, next + 2, 0), row(lane, next + 3, 400_000));
        assertThat(bean.item("SendQueue", "truncated")).isEqualTo(false);
        assertThat(bean.rows("TcpConnections", "path")).isEmpty();
        assertThat(bean.rows("Connections", "lastFailure")).doesNotContain("null");

        proxy.heal();
        Traffic.drain(socket);
        assertThat(bean.rows("RetransmitQueue", MESSAGE)).isEmpty();
        assertThat(bean.rows("SendQueue", MESSAGE)).isEmpty();
        assertThat(bean.item("Counters", "conn_reset")).isEqualTo(1L);
    }

    @Test
    void eachLaneIsAConnectionWithAStreamOfItsOwn() throws Exception {
        RdsNode node = rig.open(tcp());
        RdsNode peer = rig.open(tcp().name("the peer"));
        RdsSocket receiver = bind(peer, 4000);
        for (int path : new int[] {0, 3}) {
            RdsSocket socket = bind(node);
            socket.setPath(path);
            socket.setTypeOfService(path * 8);
            Traffic.pass(socket, receiver.localAddress(), receiver);
            Traffic.drain(socket);
        }
        Bean near = Bean.of(node);
        Bean far = Bean.of(peer);

        assertThat(near.rows(
                        "Connections",
                        "localAddress remoteAddress typeOfService path connecting connected transport peerName kernel"))
                .containsExactly(
                        row(node.address(), peer.address(), "0 0 false true tcp the peer false"),
                        row(node.address(), peer.address(), "24 3 false true tcp the peer false"));
        Await.until(
                "nothing is being written",
                () -> near.rows("Connections", "sending").equals(List.of("false", "false")));
        assertThat(far.rows("Connections", "path nextReceiveSequence"))
                .isEqualTo(near.rows("Connections", "path nextSendSequence"));
        int port = peer.address().nodePort();
        assertThat(near.rows("TcpConnections", "localAddress remoteAddress remotePort typeOfService path"))
                .containsExactly(row("127.0.0.1 127.0.0.1", port, 0, 0), row("127.0.0.1 127.0.0.1", port, 24, 3));
        assertThat(far.rows("TcpConnections", "remotePort localPort"))
                .isEqualTo(near.rows("TcpConnections", "localPort remotePort"));
        assertThat(near.rows("IbConnections", "device")).isEmpty();
    }

    @Test
    void aKernelsStreamShowsWhatItsFrameStillLacks() throws Exception {
        String subnet = Loopback.subnet();
        RdsNode node = rig.open(tcp(subnet + 2));
        RdsSocket socket = bind(node, 4000);
        Bean bean = Bean.of(node);
        try (FrameStream kernel = FrameStream.dial(subnet + 1, subnet + 2, 16_385)) {
            kernel.write(Frame.map(), Frame.of(41, 5000, 4000, 0, new byte[1]));
            socket.receive();
            assertThat(bean.rows("Connections", "remoteAddress nextReceiveSequence kernel"))
                    .containsExactly(subnet + "1 42 true");
            assertThat(bean.rows(
                            "TcpConnections", "localAddress localPort remoteAddress headerRemaining dataRemaining"))
                    .containsExactly(row(subnet + 2, 16_385, subnet + 1, 48, 0));

            byte[] frame = Frame.of(42, 5000, 4000, 0, new byte[100]).bytes();
            kernel.write(Arrays.copyOfRange(frame, 0, 10));
            Await.until(
                    "part of the header is read",
                    () -> bean.rows("TcpConnections", "headerRemaining dataRemaining")
                            .equals(List.of("38 0")));
            kernel.write(Arrays.copyOfRange(frame, 10, 78));
            Await.until(
                    "part of the payload is read",
                    () -> bean.rows("TcpConnections", "headerRemaining dataRemaining")
                            .equals(List.of("0 70")));
        }
    }

    @Test
    void aLongQueueIsCutToItsOldestAndSoIsALongTable() throws Exception {
        RdsNode node = rig.build(tcp());
        RdsSocket sender = bind(node, 5000);
        Bean bean = Bean.of(node);
        RdsAddress first = bind(node, 4000).localAddress();
        send(sender, first, 1000);
        assertThat(bean.item("ReceiveQueue", "truncated")).isEqualTo(false);
        send(sender, first, 1);
        assertThat(bean.item("ReceiveQueue", "truncated")).isEqualTo(true);
        for (int port = 4001; port <= 4010; port++) {
            send(sender, bind(node, port).localAddress(), 1000);
        }
        assertThat(bean.rows("ReceiveQueue", "localPort bytes"))
                .isEqualTo(IntStream.range(0, 10_000)
                        .mapToObj(i -> row(4000 + i / 1000, i % 1000))
                        .toList());

        // A node that is not started dials nobody.
        send(sender, NodeAddress.parse("127.0.0.1@9").port(9), 1001);
        assertThat(bean.rows("SendQueue", "bytes"))
                .isEqualTo(IntStream.range(0, 1000).mapToObj(Bean::row).toList());
        assertThat(bean.item("SendQueue", "truncated")).isEqualTo(true);
    }

    @Test
    void lookingDuringTrafficShowsWholeRowsAndDisturbsNothing() throws Exception {
        RdsNode node = rig.open(tcp());
        RdsNode peer = rig.open(tcp());
        RdsSocket sender = bind(node, 5000);
        RdsSocket receiver = bind(peer, 4000);
        Bean near = Bean.of(node);
        Bean far = Bean.of(peer);
        Task sending = rig.start(() -> Traffic.send(sender, receiver.localAddress(), 0, 20_000));

        for (int first = 0; first < 20_000; first += 1000) {
            Traffic.expect(receiver, first, first + 1000);
            assertThat(far.rows("ReceiveQueue", "remotePort")).allMatch("5000"::equals);
            for (String queue : List.of("SendQueue", "RetransmitQueue")) {
                List<String> sequences = near.rows(queue, "sequence");
                for (int i = 1; i < sequences.size(); i++) {
                    assertThat(Long.parseLong(sequences.get(i))).isEqualTo(Long.parseLong(sequences.get(0)) + i);
                }
            }
        }
        sending.join();
    }

    private static void send(RdsSocket from, RdsAddress to, int count) throws Exception {
        for (int size = 0; size < count; size++) {
            from.send(new byte[size], to);
        }
    }
}
