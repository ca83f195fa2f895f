package io.rds4j.core.security;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.dialOnly;
import static io.rds4j.core.testing.Rig.tcp;
import static io.rds4j.core.testing.Traffic.text;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.NodeAddress;
import io.rds4j.PeerEvent;
import io.rds4j.PeerStatus;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.testing.Authority;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Events;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.FrameStream;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.ScriptedDialer;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.core.testing.Traffic;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.UUID;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class TlsTest {
    private static final String HOST = "127.0.0.1";
    private static final Authority CA = new Authority();
    private static final Authority OTHER = new Authority();

    @RegisterExtension
    final Rig rig = new Rig();

    @ParameterizedTest
    @CsvSource({
        "orders-1, orders-1",
        "a.fleet.example, *.fleet.example",
        "spiffe://example/orders, spiffe://example/orders",
        "'[::1]@7', 0:0:0:0:0:0:0:1"
    })
    void aNameThatTheCertificateHasIsAccepted(String name, String certified) throws Exception {
        RdsNode server = rig.open(tcp().tls(CA.context(HOST)));
        RdsSocket socket = bind(server);
        RdsSocket client = bind(rig.open(dialOnly().name(name).tls(CA.context(certified))));
        Traffic.pass(socket, Traffic.pass(client, socket.localAddress(), socket), client);
        assertThat(server.peers()).extracting(PeerStatus::name).containsExactly(name);
    }

    @ParameterizedTest
    @CsvSource({
        "orders-1, orders-2",
        "subject, other",
        "a.b.fleet.example, *.fleet.example",
        "fleet.example, *.fleet.example",
        "spiffe://example/orders, spiffe://example/order",
        "10.0.0.1, *.0.0.1",
        "3f2504e0-4f89-41d3-9a0c-0305e82c3301, other"
    })
    void aNameThatTheCertificateLacksIsRefused(String name, String certified) throws Exception {
        RdsNode server = rig.open(tcp().tls(CA.context(HOST)));
        assertRefused(dialOnly().name(name).tls(CA.context(certified)), server, "the certificate lacks the name");
        assertThat(server.statistics().get(Counter.TLS_FAILURES)).isPositive();
        assertThat(server.peers()).isEmpty();
    }

    @Test
    void theAdvertisedAndTheDialledHostMustBeCertified() throws Exception {
        RdsNode server = rig.open(tcp().tls(CA.context(HOST)));
        assertRefused(tcp("127.0.0.2@0").name("b").tls(CA.context("b")), server, "the advertised host");

        RdsNode elsewhere = rig.open(tcp("127.0.0.2@0").tls(CA.context("127.0.0.2")));
        RdsNode client = rig.open(dialOnly().tls(CA.context()));
        bind(client).send(text("secret"), rig.proxy(elsewhere).address().port(4000));
        awaitFailure(client, "lacks the host that was dialled, 127.0.0.1; its alternative names are [127.0.0.2]");
        assertThat(elsewhere.statistics().get(Counter.CONNECTS)).isZero();
    }

    @Test
    void eachSideMustShowAValidCertificateFromATrustedAuthority() throws Exception {
        RdsNode server = rig.open(tcp().tls(CA.context(HOST)));
        SSLContext noKey = SSLContext.getInstance("TLS");
        noKey.init(null, Authority.trust(CA).getTrustManagers(), null);
        assertRefused(dialOnly().tls(noKey), server, "TLS: ");
        assertRefused(dialOnly().tls(OTHER.issue(HOST).trusting(CA)), server, "TLS: ");
        assertRefused(dialOnly().tls(CA.issue("EC", Duration.ofDays(-1), HOST).trusting(CA)), server, "TLS: ");
        assertRefused(
                dialOnly().tls(CA.issue(HOST).trusting(OTHER)), server, "unable to find valid certification path");
        assertThat(server.statistics().get(Counter.TLS_FAILURES)).isGreaterThanOrEqualTo(3);
    }

    @Test
    void neitherSideFallsBackToPlainText() throws Exception {
        RdsNode secure = rig.open(tcp().tls(CA.context(HOST)));
        assertRefused(dialOnly(), secure, "the peer speaks TLS, and this node does not");
        assertRefused(dialOnly().tls(CA.context()), rig.open(tcp()), "it may not use TLS");

        FrameStream kernel = ScriptedDialer.dial(rig, HOST, secure);
        kernel.write(Frame.map(), Frame.of(1, 2, 4000, 0, new byte[1]));
        kernel.awaitEnd();
        assertThat(secure.peers()).isEmpty();
    }

    @Test
    void noPayloadOrNameIsOnTheWireInTheClear() throws Exception {
        RdsNode server = rig.open(tcp().tls(CA.context(HOST)));
        RdsSocket socket = bind(server, 4000);
        ServerSocket tap = rig.own(FrameStream.listen(HOST, 0));
        bind(rig.open(dialOnly().name("secret").tls(CA.context("secret"))))
                .send(text("secret"), new NodeAddress(HOST, tap.getLocalPort()).port(4000));
        Socket near = rig.own(tap.accept());
        Socket far = rig.own(
                new Socket(InetAddress.getLoopbackAddress(), server.address().nodePort()));
        rig.start(() -> far.getInputStream().transferTo(near.getOutputStream()));
        ByteArrayOutputStream seen = new ByteArrayOutputStream();
        rig.start(() -> {
            byte[] bytes = new byte[4096];
            for (int count; (count = near.getInputStream().read(bytes)) > 0; ) {
                seen.write(bytes, 0, count);
                far.getOutputStream().write(bytes, 0, count);
            }
        });
        assertThat(socket.receive().text()).isEqualTo("secret");
        assertThat(seen.toString(ISO_8859_1)).startsWith("\u0016\u0003").doesNotContain("secret", "rds4j");
    }

    @Test
    void anOlderProtocolIsRefusedAndSoIsAKernelsFirstFrame() throws Exception {
        RdsNode server = rig.open(tcp().tls(CA.context(HOST)));
        SSLSocket old = connect(CA.context(HOST), server);
        old.setEnabledProtocols(new String[] {"TLSv1.2"});
        assertThatThrownBy(old::startHandshake).isInstanceOf(IOException.class);

        connect(CA.context(HOST), server).getOutputStream().write(Frame.map().bytes());
        Await.until("it is dropped", () -> server.statistics().get(Counter.PROTOCOL_ERRORS) == 1);
        assertThat(server.peers()).isEmpty();
    }

    @Test
    void aRandomNameStaysWithItsCertificateWhileItsNodeIsDown() throws Exception {
        RdsNode server = rig.open(tcp().tls(CA.context(HOST)));
        RdsSocket socket = bind(server);
        RdsNode client = rig.open(dialOnly().tls(CA.context("client")));
        RdsAddress back = Traffic.pass(bind(client), socket.localAddress(), socket);
        Events events = Events.of(server);
        ((CoreNode) client).kill();
        events.await(PeerEvent.Kind.DOWN);
        var queued = socket.sendWithReceipt(text("for the client"), back);

        SSLSocket thief = connect(CA.context("thief"), server);
        thief.getOutputStream().write(ScriptedDialer.hello(client.name(), incarnationOf(client), LaneId.FIRST, null));
        Hello offer = readHello(thief);
        thief.getOutputStream().write(ScriptedDialer.confirmation(offer, offer.echo()));

        Await.until("it is refused", () -> server.statistics().get(Counter.NAME_CONFLICTS) == 1);
        assertThat(queued).isNotDone();
    }

    @Test
    void aNameThatLooksRandomStillNeedsItsCertificate() throws Exception {
        RdsNode server = rig.open(tcp().tls(CA.context(HOST)));
        UUID id = UUID.randomUUID();

        assertThat(sayHello(connect(CA.context("other"), server), id.toString(), id)
                        .verdict())
                .isEqualTo(Hello.NOT_CERTIFIED);
    }

    @Test
    void aNodeThatIsDialledCannotClaimARandomName() throws Exception {
        RdsNode node = rig.open(tcp().tls(CA.context(HOST)));
        ServerSocket listener = rig.own(
                CA.context(HOST).getServerSocketFactory().createServerSocket(0, 1, InetAddress.getLoopbackAddress()));
        bind(node).send(text("secret"), new NodeAddress(HOST, listener.getLocalPort()).port(4000));
        Socket dialled = rig.own(listener.accept());
        UUID id = UUID.randomUUID();

        readHello(dialled);
        dialled.getOutputStream().write(ScriptedDialer.hello("anonymous-" + id, id, LaneId.FIRST, null));

        awaitFailure(node, "lacks its name, anonymous-");
        assertThat(node.statistics().get(Counter.CONNECTS)).isZero();
    }

    @Test
    void aSessionCannotBeResumedPastTheCheckOfItsCertificate() throws Exception {
        RdsNode server = rig.open(tcp().tls(CA.context(HOST)));
        SSLContext keepsTickets = CA.context("peer");
        sayHello(connect(keepsTickets, server), "peer", UUID.randomUUID());

        assertThatThrownBy(() -> sayHello(connect(keepsTickets, server), "peer", UUID.randomUUID()))
                .isInstanceOf(IOException.class);
        assertThat(server.statistics().get(Counter.TLS_FAILURES)).isOne();
    }

    @Test
    void rotatingToAnotherAuthorityUnderLoadLosesNothingAndShutsOutTheOld() throws Exception {
        RdsNode a = rig.open(tcp().tls(CA.context(HOST)));
        RdsNode b = rig.open(tcp().tls(CA.context(HOST)));
        RdsSocket sender = bind(a);
        RdsSocket receiver = bind(b);
        RdsSocket other = bind(b);
        RdsNode stale = rig.open(dialOnly().tls(CA.issue().trusting(CA, OTHER)));
        Events events = Events.of(stale);
        RdsSocket old = bind(stale);
        Traffic.pass(old, other.localAddress(), other);

        Task sending = rig.start(() -> Traffic.send(sender, receiver.localAddress(), 0, 60_000));
        int next = 0;
        for (int stage = 0; stage < 3; stage++) {
            for (RdsNode node : new RdsNode[] {a, b}) {
                Authority.Identity own = (stage == 0 ? CA : OTHER).issue(HOST);
                node.rotateTls(stage == 2 ? own.trusting(OTHER) : own.trusting(CA, OTHER));
                Traffic.expect(receiver, next, next + 10_000);
                next += 10_000;
            }
        }
        sending.join();
        Traffic.drain(sender);

        var refused = old.sendWithReceipt(text("late"), other.localAddress());
        awaitFailure(stale, "TLS: ");
        events.await(PeerEvent.Kind.DOWN);
        assertThat(refused).isNotDone();
    }

    @ParameterizedTest
    @EnumSource(TcpProxy.Direction.class)
    void aCutAnywhereInTheHandshakeOrARecordLosesNothing(TcpProxy.Direction direction) throws Exception {
        RdsNode server = rig.open(tcp().tls(CA.context(HOST)));
        RdsSocket socket = bind(server, 4000);
        TcpProxy proxy = rig.proxy(server);
        RdsSocket client = bind(rig.open(dialOnly().tls(CA.context())));
        for (int bytes = 0, sent = 0; bytes < 9000; bytes += 3 + bytes, sent++) {
            proxy.cutNextAfter(direction, bytes);
            proxy.reset();
            var receipts = Traffic.sendWithReceipts(client, proxy.address().port(4000), sent, sent + 1);
            Traffic.expect(socket, sent, sent + 1);
            assertThat(Traffic.outcomes(receipts)).containsExactly(Delivery.DELIVERED);
        }
        assertThat(proxy.cuts()).isGreaterThan(8);
    }

    @Test
    void badSettingsAreNamed() throws Exception {
        SSLContext good = CA.context(HOST);
        assertThatThrownBy(tcp().tls(good).transport(TransportKind.IB)::build).hasMessageContaining("not encrypted");
        assertThatThrownBy(RdsNode.builder().dialOnly().tls(good).adapter("soft")::build)
                .hasMessageContaining("not encrypted");
        assertThatThrownBy(tcp().tls(SSLContext.getInstance("TLS"))::build).hasMessageContaining("not initialized");
        assertThatThrownBy(() -> rig.open(tcp()).rotateTls(good)).hasMessageContaining("built without TLS");
    }

    private static UUID incarnationOf(RdsNode anonymous) {
        return UUID.fromString(anonymous.name().replace("anonymous-", ""));
    }

    private static Hello readHello(Socket from) throws IOException {
        DataInputStream in = new DataInputStream(from.getInputStream());
        byte[] frame = new byte[Hello.MAX_WRITTEN_BYTES];
        in.readFully(frame, 0, Frame.HEADER_BYTES);
        in.readFully(frame, Frame.HEADER_BYTES, new Frame(frame).length());
        return Hello.read(ByteBuffer.wrap(frame), 0);
    }

    private static Hello sayHello(SSLSocket socket, String name, UUID incarnation) throws IOException {
        socket.getOutputStream().write(ScriptedDialer.hello(name, incarnation, LaneId.FIRST, null));
        return readHello(socket);
    }

    private SSLSocket connect(SSLContext context, RdsNode node) throws IOException {
        Socket socket =
                context.getSocketFactory().createSocket(HOST, node.address().nodePort());
        socket.setSoTimeout((int) Await.TIMEOUT.toMillis());
        return (SSLSocket) rig.own(socket);
    }

    private void assertRefused(RdsNode.Builder settings, RdsNode server, String reason) throws Exception {
        RdsNode client = rig.open(settings);
        bind(client).send(text("secret"), server.address().port(4000));
        awaitFailure(client, reason);
        client.close(Duration.ZERO);
        assertThat(server.statistics().get(Counter.CONNECTS)).isZero();
    }

    private static void awaitFailure(RdsNode node, String reason) throws Exception {
        Await.until(
                "a dial fails with '" + reason + "'",
                () -> node.peers().get(0).lastFailure().orElse("").contains(reason));
    }
}
