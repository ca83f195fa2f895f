package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.dialOnly;
import static io.rds4j.core.testing.Rig.tcp;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Delivery;
import io.rds4j.NodeAddress;
import io.rds4j.PeerEvent;
import io.rds4j.PeerStatus;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RemoteBuffer;
import io.rds4j.SendStatus;
import io.rds4j.TransportKind;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.testing.Authority;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Events;
import io.rds4j.core.testing.Hosts;
import io.rds4j.core.testing.Loopback;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.core.testing.Traffic;
import io.rds4j.spi.Builders;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Who holds an address, and who gets what is sent to it, over real sockets. */
@Loopback.NeedsManyAddresses
class HoldingTest {
    private static final int PORT = 4000;
    private static final String X = "127.0.0.51";
    private static final String Y = "127.0.0.52";
    private static final String Z = "127.0.0.53";

    @RegisterExtension
    final Rig rig = new Rig();

    private final Hosts hosts = new Hosts();
    /** The first pod picks it, and the others use it too. */
    private int nodePort;

    private record Pod(CoreNode node, RdsSocket socket) {}

    @ParameterizedTest
    @CsvSource({"false, false, false", "true, false, true", "false, true, true", "true, true, false"})
    void anIpAddressPassesToItsNextOccupantWithWhatWasSentMeanwhile(boolean crash, boolean tls, boolean onlyDials)
            throws Exception {
        Authority authority = new Authority();
        RdsNode.Builder first = at(X).name("a");
        RdsNode.Builder own = (onlyDials ? dialOnly() : tcp()).name("client");
        Pod a = start(tls ? first.tls(authority.context(X, "a")) : first);
        RdsNode client = rig.open(tls ? own.tls(authority.context("127.0.0.1", "client")) : own);
        Events events = Events.of(client);
        RdsSocket socket = bind(client);
        Traffic.pass(socket, to(X), a.socket);

        stop(a, crash);
        awaitAway(client);
        Traffic.send(socket, to(X), 0, 100);
        RdsNode.Builder second = at(X).name("b");
        Pod b = start(tls ? second.tls(authority.context(X, "b")) : second);

        Traffic.expect(b.socket, 0, 100);
        assertThat(Traffic.pass(b.socket, Traffic.pass(socket, to(X), b.socket), socket))
                .isEqualTo(to(X));
        PeerEvent lost = events.await(PeerEvent.Kind.ADDRESS_LOST);
        PeerEvent gained = events.await(PeerEvent.Kind.ADDRESS_GAINED);
        assertThat(List.of(lost.peer().name(), gained.peer().name())).containsExactly("a", "b");
        assertThat(lost.address()).isEqualTo(gained.address()).contains(to(X).node());
        assertThat(holderOf(client, X)).isEqualTo("b");
    }

    @Test
    void nodesThatSwapAddressesEachGetWhatIsSentToTheirNewOne() throws Exception {
        RdsSocket socket = bind(rig.open(tcp()));
        Pod a = start(at(X).name("a"));
        Pod b = start(at(Y).name("b"));
        Traffic.pass(socket, to(X), a.socket);
        Traffic.pass(socket, to(Y), b.socket);

        a.node.close();
        b.node.close();
        a = start(at(Y).name("a"));
        b = start(at(X).name("b"));

        Traffic.pass(socket, to(X), b.socket);
        Traffic.pass(socket, to(Y), a.socket);
    }

    @Test
    void whatWasSentWhileANodeWasAwayFollowsItButNothingSentAfterItsMoveIsKnown() throws Exception {
        RdsNode client = rig.open(tcp());
        RdsSocket socket = bind(client);
        Pod a = start(at(X).name("a"));
        Traffic.pass(socket, to(X), a.socket);
        a.node.close();
        Traffic.send(socket, to(X), 0, 10);

        a = start(at(Y).name("a"));
        assertThat(Traffic.pass(a.socket, socket.localAddress(), socket)).isEqualTo(to(Y));
        Traffic.send(socket, to(X), 10, 20);

        Traffic.expect(a.socket, 0, 10);
        Traffic.pass(socket, to(Y), a.socket);
        assertThat(holderOf(client, X)).isNull();
        Traffic.expect(start(at(X).name("b")).socket, 10, 20);
        Traffic.expectNothing(a.socket);
    }

    @Test
    void aNodeThatKeepsItsHostNameLosesItsOldIpAddressWhenItMoves() throws Exception {
        RdsSocket socket = bind(rig.open(tcp(), hosts));
        Pod a = start(advertising(X, "a.test"));
        Traffic.pass(socket, to(X), a.socket);
        a.node.close();

        a = start(advertising(Y, "a.test"));
        Traffic.pass(a.socket, socket.localAddress(), socket);
        Traffic.send(socket, to(X), 0, 10);

        Traffic.expect(start(advertising(X, "b.test")).socket, 0, 10);
        Traffic.expectNothing(a.socket);
    }

    @Test
    void whatWasAcceptedWhileTheHolderWasUpNeverGoesToItsSuccessorAndCanBeCancelled() throws Exception {
        Pod a = start(at(X).name("a"));
        TcpProxy proxy = rig.proxy(a.node);
        RdsAddress service = proxy.address().port(PORT);
        RdsNode client = rig.open(dialOnly());
        RdsSocket socket = bind(client);
        Traffic.pass(socket, service, a.socket);
        Traffic.drain(socket);
        bind(client).send(text("by its own address"), to(X).node().port(0));
        proxy.swallow(TcpProxy.Direction.TO_TARGET);
        int stranded = Traffic.fill(socket, service, 64 << 10);

        a.node.kill();
        Pod b = start(at(Y).name("b"));
        proxy.retarget(b.node.address());
        proxy.refuse();
        proxy.heal();
        socket.send(new byte[64 << 10], service); // It waits for room, until the address has passed.

        assertThat(b.socket.receive().bytes()).hasSize(64 << 10);
        Await.until("that is confirmed", () -> socket.sendSummary().pending() == stranded);
        assertThat(socket.cancelSentTo(service)).isEqualTo(stranded);
        Traffic.expectNothing(b.socket);
    }

    @Test
    void aDestinationsLimitCoversWhatWaitsForItsHolderAndWhatCameLater() throws Exception {
        Proxied pair = new Proxied(rig);
        pair.exchange();
        pair.proxy.swallow(TcpProxy.Direction.TO_TARGET);
        Traffic.fill(pair.client, pair.to, 1000);

        pair.partition();

        assertThat(pair.client.trySend(ByteBuffer.allocate(1000), pair.to)).isEqualTo(SendStatus.FULL);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aNewcomerThatDialsInFromAVacantAddressIsSeenThere(boolean hostName) throws Exception {
        RdsSocket socket = bind(rig.open(tcp(), hosts));
        String host = hostName ? "db.test" : X;
        Pod a = start(advertising(X, host).name("a"));
        Traffic.pass(a.socket, socket.localAddress(), socket);
        a.node.close();

        Pod b = start(advertising(hostName ? Y : X, host).name("b"));
        RdsAddress source = Traffic.pass(b.socket, socket.localAddress(), socket);

        Traffic.pass(socket, source, b.socket);
        Traffic.pass(socket, to(host), b.socket);
        assertThat(Traffic.pass(b.socket, socket.localAddress(), socket)).isEqualTo(to(host));
    }

    @Test
    void anAdvertiserTakesAnAliasOnlyOnceItAnswersThere() throws Exception {
        RdsNode client = rig.open(tcp(), hosts);
        RdsSocket socket = bind(client);
        Pod stale = start(advertising(X, "one.test"));
        hosts.set("zero.test", X);
        Traffic.pass(socket, to("zero.test"), stale.socket);

        Pod zero = start(advertising(Y, "zero.test"));
        Traffic.pass(socket, Traffic.pass(zero.socket, socket.localAddress(), socket), zero.socket);
        Traffic.pass(socket, to("zero.test"), stale.socket);

        hosts.set("zero.test", X, Y);
        Await.until("it has passed", () -> zero.node.name().equals(holderOf(client, "zero.test")));
        Traffic.pass(socket, to("zero.test"), zero.socket);
        Traffic.expectNothing(stale.socket);
    }

    @Test
    void aHostNameThatAKnownNodeAdvertisesPassesToNoOutsider() throws Exception {
        RdsNode client = rig.open(tcp(), hosts);
        RdsSocket socket = bind(client);
        Pod first = start(at(X).name("first"));
        hosts.set("db.test", X);
        Traffic.pass(socket, to("db.test"), first.socket);
        Pod db = start(advertising(Y, "db.test"));
        Traffic.pass(db.socket, socket.localAddress(), socket);

        first.node.close();
        Pod second = start(at(X).name("second"));
        Traffic.send(socket, to("db.test"), 0, 10);
        Await.until(
                "the outsider has answered",
                () -> client.peers().stream()
                        .anyMatch(peer -> peer.lastFailure().orElse("").contains("now second")));
        hosts.set("db.test", Y);

        Traffic.expect(db.socket, 0, 10);
        Traffic.expectNothing(second.socket);
    }

    @Test
    void everyAliasOfAHolderThatIsDownIsDialledHoweverManyItHas() throws Exception {
        RdsSocket socket = bind(rig.open(tcp(), hosts));
        Pod a = start(at(X).name("a"));
        List<String> names =
                IntStream.range(0, 40).mapToObj(i -> "service" + i + ".test").toList();
        for (String name : names) {
            hosts.set(name, X);
            Traffic.pass(socket, to(name), a.socket);
        }
        a.node.close();
        for (String name : names) {
            socket.send(text(name), to(name));
        }

        Pod b = start(at(X).name("b"));

        for (int i = 0; i < names.size(); i++) {
            assertThat(b.socket.receive().text()).isIn(names);
        }
    }

    @Test
    void operationsThatWaitedForACrashedOwnerEndWhenItsAddressPasses() throws Exception {
        Pod a = start(at(X).name("a"));
        TcpProxy proxy = rig.proxy(a.node);
        RdsAddress service = proxy.address().port(PORT);
        RdsSocket socket = bind(rig.open(dialOnly()));
        Traffic.pass(socket, service, a.socket);
        RemoteBuffer word =
                socket.remote(service, Rdma.open(a.socket, Rdma.direct(8, 1)).cookie());
        proxy.swallow(TcpProxy.Direction.TO_TARGET);
        List<CompletableFuture<Long>> adds = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            adds.add(word.fetchAndAddAsync(0, 1));
        }

        a.node.kill();
        proxy.retarget(start(at(Y).name("b")).node.address());
        proxy.refuse();
        proxy.heal();

        for (CompletableFuture<Long> add : adds) {
            assertThat(Rdma.outcome(add)).isIn(RdmaOutcome.DROPPED, RdmaOutcome.CANCELLED);
        }
    }

    @Test
    void aHostNameStaysWithALiveHolderUntilItNoLongerLeadsThere() throws Exception {
        RdsNode client = rig.open(tcp(), hosts);
        Events events = Events.of(client);
        RdsSocket socket = bind(client);
        Pod a = start(at(X).name("a"));
        Pod b = start(at(Y).name("b"));
        hosts.set("service.test", X);
        Traffic.pass(socket, to("service.test"), a.socket);

        hosts.set("service.test", Z, Y, X);
        client.resetConnections();
        Traffic.pass(socket, to("service.test"), a.socket);
        hosts.set("service.test", Y);

        assertThat(events.await(PeerEvent.Kind.ADDRESS_LOST).peer().state()).isEqualTo(PeerStatus.State.UP);
        Traffic.pass(socket, to("service.test"), b.socket);
        Traffic.pass(socket, to(X), a.socket);
    }

    @ParameterizedTest
    @CsvSource({"a, false", "a, true", "b, false"})
    void theFirstReadFromTheNextOwnerWorks(String name, boolean crash) throws Exception {
        RdsNode client = rig.open(tcp());
        Events events = Events.of(client);
        RdsSocket socket = bind(client);
        Pod owner = start(at(X).name("a"));
        Traffic.pass(owner.socket, socket.localAddress(), socket);
        stop(owner, crash);
        events.await(PeerEvent.Kind.DOWN);

        owner = start(at(X).name(name));
        ByteBuffer memory = Rdma.direct(64, 1);
        ByteBuffer copy = ByteBuffer.allocate(64);
        socket.remote(to(X), Rdma.open(owner.socket, memory).cookie()).read(0, copy);

        assertThat(copy.flip()).isEqualTo(Rdma.direct(64, 1));
    }

    @Test
    void aPeerThatNeverAnswersIsReportedDownAndLaterUp() throws Exception {
        start(at(X)).node.close();
        RdsNode client = rig.open(tcp().silenceLimit(Duration.ofMillis(300)));
        Events events = Events.of(client);

        var receipt = bind(client).sendWithReceipt(text("late"), to(X));

        PeerStatus peer = events.await(PeerEvent.Kind.DOWN).peer();
        assertThat(peer.address()).isEqualTo(to(X).node());
        assertThat(peer.state()).isEqualTo(PeerStatus.State.CONNECTING);
        start(at(X));
        assertThat(Await.result(receipt)).isEqualTo(Delivery.DELIVERED);
        events.await(PeerEvent.Kind.UP);
        assertThat(events.kinds()).startsWith(PeerEvent.Kind.DOWN, PeerEvent.Kind.UP);
    }

    private RdsNode.Builder at(String ip) {
        return advertising(ip, ip);
    }

    private RdsNode.Builder advertising(String ip, String host) {
        return RdsNode.builder()
                .transport(TransportKind.TCP)
                .address(new NodeAddress(ip, nodePort), new NodeAddress(host, 0));
    }

    private Pod start(RdsNode.Builder settings) throws RdsException {
        CoreNode node = rig.own(CoreNode.create(Builders.read(settings), hosts));
        Pod pod = new Pod(node, bind(node, PORT));
        node.start();
        nodePort = node.address().nodePort();
        return pod;
    }

    private static void stop(Pod pod, boolean crash) {
        if (crash) {
            pod.node.kill();
        } else {
            pod.node.close();
        }
    }

    private RdsAddress to(String host) {
        return new NodeAddress(host, nodePort).port(PORT);
    }

    private static void awaitAway(RdsNode client) throws Exception {
        Await.until("the peer is away", () -> client.peers().get(0).state() != PeerStatus.State.UP);
    }

    private String holderOf(RdsNode client, String host) {
        return client.peers().stream()
                .filter(peer -> peer.addresses().contains(to(host).node()))
                .map(PeerStatus::name)
                .findFirst()
                .orElse(null);
    }
}
