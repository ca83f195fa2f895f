package io.rds4j.ib.transport;

import static io.rds4j.core.testing.Rig.bind;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import io.rds4j.Counter;
import io.rds4j.NodeAddress;
import io.rds4j.RdmaCookie;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RegionOption;
import io.rds4j.RemoteBuffer;
import io.rds4j.TransportKind;
import io.rds4j.core.rdma.Cookies;
import io.rds4j.core.security.SecretContract;
import io.rds4j.core.testing.ErrorOutput;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Traffic;
import io.rds4j.core.transport.Registration;
import io.rds4j.core.transport.TransportProvider;
import io.rds4j.ib.soft.SoftProvider;
import io.rds4j.ib.transport.handshake.PrivateData;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.Completion;
import io.rds4j.ib.verbs.CompletionQueue;
import io.rds4j.ib.verbs.CompletionStatus;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.Memory;
import io.rds4j.ib.verbs.Pump;
import io.rds4j.ib.verbs.RejectedException;
import io.rds4j.ib.verbs.SendList;
import io.rds4j.ib.verbs.Side;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The cluster secret on the soft adapter, against queue pairs that the test drives itself. */
class SoftSecretTest extends SecretContract {
    private static final InetAddress HOST = InetAddress.getLoopbackAddress();
    private static final int SLOT_BYTES = 8192;
    private static final int SLOTS = 32;
    private static final int LARGE = 300_000;
    private static final int ROUNDS = 100;
    private static final long OPERATION = -1;

    private Pump pump;

    /** Each frame that it writes or reads fits one SEND. */
    private final class RawQueuePair implements RawLink {
        private final Side side;
        private final Memory slots;

        RawQueuePair(Side side) throws IOException {
            this.side = side;
            slots = side.memory(SLOTS * SLOT_BYTES);
            for (int slot = 0; slot < SLOTS; slot++) {
                side.receive(slot, slots, slot * SLOT_BYTES, SLOT_BYTES);
            }
        }

        @Override
        public Frame read() throws IOException {
            Completion received = side.next();
            assertThat(received.status()).isEqualTo(CompletionStatus.SUCCESS);
            return frameOf(received);
        }

        @Override
        public void write(Frame frame) throws IOException {
            byte[] bytes = frame.bytes();
            Memory source = side.memory(bytes.length);
            source.bytes.put(0, bytes);
            side.post(list -> list.addSend(SLOTS, source.region, 0, bytes.length, 0));
        }

        @Override
        public List<Frame> rest() throws IOException {
            pump.until("the node disconnects", () -> side.disconnected);
            List<Frame> frames = new ArrayList<>();
            for (Completion next = side.next(); next.status() == CompletionStatus.SUCCESS; next = side.next()) {
                frames.add(frameOf(next));
            }
            return frames;
        }

        /** Runs a one-sided operation on a region's first word, and returns its status. */
        int perform(String operation, RdmaCookie cookie) throws IOException {
            return perform(operation, Cookies.key(cookie), Cookies.address(cookie));
        }

        int perform(String operation, int key, long address) throws IOException {
            Memory local = side.memory(Long.BYTES);
            side.post(list -> {
                switch (operation) {
                    case "read" -> list.addRead(OPERATION, local.region, 0, 8, address, key, SendList.SIGNALLED);
                    case "write" -> list.addWrite(OPERATION, local.region, 0, 8, address, key, SendList.SIGNALLED);
                    default -> list.addFetchAndAdd(OPERATION, local.region, 0, address, key, 1, SendList.SIGNALLED);
                }
            });
            Completion done = side.next();
            while (done.id() != OPERATION) {
                done = side.next();
            }
            if (done.status() != CompletionStatus.SUCCESS) {
                local.assertUntouched();
            }
            return done.status();
        }

        private Frame frameOf(Completion received) {
            byte[] bytes = new byte[received.bytes()];
            slots.bytes.get((int) received.id() * SLOT_BYTES, bytes);
            return new Frame(bytes);
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Request(CmEndpoint endpoint, byte[] data) {}

    private final class Listener implements RawListener {
        private final Side side = openSide();
        private final Queue<Request> requests = new ArrayDeque<>();

        /** Makes the reject for each ask. Without it, asks are left to the test. */
        UnaryOperator<byte[]> answer;

        Listener() throws IOException {
            side.context.connectionManager().bind(side.device.udpPort()).listen((endpoint, data) -> {
                if (answer != null && SecretWire.isAsk(data)) {
                    endpoint.reject(answer.apply(data));
                    endpoint.close();
                } else {
                    requests.add(new Request(endpoint, data));
                }
            });
        }

        @Override
        public NodeAddress address() {
            return new NodeAddress(HOST.getHostAddress(), side.device.udpPort());
        }

        Request next() throws IOException {
            pump.until("a request arrives", () -> !requests.isEmpty());
            return requests.remove();
        }

        @Override
        public RawQueuePair accept() throws IOException {
            side.endpoint = next().endpoint;
            side.awaitRequest();
            RawQueuePair link = new RawQueuePair(side);
            side.endpoint.accept(PrivateData.request(HOST, HOST, 0), side);
            side.awaitEstablished();
            return link;
        }
    }

    @BeforeEach
    void openPump() {
        pump = rig.own(new Pump());
    }

    @Override
    protected RdsNode.Builder newNode() {
        return RdsNode.builder()
                .address("127.0.0.1@0")
                .transport(TransportKind.IB)
                .adapter("soft");
    }

    /** Dials as a member does, so that the contract reaches the link's handshake. */
    @Override
    protected RawQueuePair dial(RdsNode node) throws IOException {
        SecretWire wire = wireTo(node, SECRET);
        return connect(node, wire.proof(rejectionOf(node, wire.ask()), 0));
    }

    /** Accepts as a member does. */
    @Override
    protected RawListener listen() throws IOException {
        Listener listener = new Listener();
        listener.answer = wireTo(listener.address(), SECRET)::challenge;
        return listener;
    }

    @ParameterizedTest
    @CsvSource({"read, true", "write, true", "add, true", "read, false", "write, false", "add, false"})
    void aQueuePairThatHasProvedTheSecretCanUseACookie(String operation, boolean dials) throws Exception {
        RawListener listener = listen();
        RdsNode node = dials ? member() : clientOf(listener);
        RdmaCookie cookie = Rdma.open(bind(node), Rdma.direct(64, 1)).cookie();
        RawQueuePair member = dials ? dial(node) : (RawQueuePair) listener.accept();

        assertThat(member.perform(operation, cookie)).isEqualTo(CompletionStatus.SUCCESS);
    }

    @Test
    void aQueuePairThatWithholdsItsHelloEndsWithItsSecret() throws Exception {
        RawListener listener = listen();
        RdsNode node = clientOf(listener);
        RawLink silent = listener.accept();
        silent.read(); // The node's hello.

        node.rotateClusterSecret(OTHER);

        awaitFailure(node, "the cluster secret changed during the handshake");
        assertThat(silent.rest()).isEmpty();
    }

    @Test
    void anOutsiderThatDialsGetsNoQueuePair() throws Exception {
        RdsNode node = member();
        SecretWire member = wireTo(node, SECRET);
        SecretWire outsider = wireTo(node, OTHER);
        byte[] challenge = rejectionOf(node, member.ask()); // A replayed ask gets this far.
        byte[] askAsProof = member.ask();
        askAsProof[9] = askAsProof[33] = 2;
        byte[] reflected = outsider.proof(challenge, 0);
        System.arraycopy(challenge, 32, reflected, 40, 16);
        byte[] forAnotherNode = wireTo(member(), SECRET).proof(challenge, 0);

        assertThat(verdictOn(node, PrivateData.request(HOST, HOST, 0))).isEqualTo(SecretWire.SECRET_REQUIRED);
        for (byte[] request :
                List.of(outsider.ask(), outsider.proof(challenge, 0), askAsProof, reflected, forAnotherNode)) {
            assertThat(verdictOn(node, request)).isEqualTo(SecretWire.WRONG_SECRET);
        }
        assertThat(failures(node)).isEqualTo(6);

        connect(node, member.proof(challenge, 0));
        assertThat(verdictOn(node, member.proof(challenge, 0))).isEqualTo(SecretWire.STALE);
        assertThat(failures(node)).isEqualTo(7);
    }

    /** A node would close the queue pair at once. This one's device works on while it hears no events, as a real one does. */
    @ParameterizedTest
    @ValueSource(strings = {"read", "write", "add"})
    void anOutsiderThatAcceptsGetsAQueuePairThatReachesNothing(String operation) throws Exception {
        IbTransport transport = IbTransportProvider.openTransport(new TransportProvider.Request(HOST, 0, true, "soft"));
        SteppedLoops loops = new SteppedLoops();
        loops.start(transport);
        ByteBuffer memory = Rdma.direct(64, 1);
        try (Registration region =
                        transport.register(memory, Set.of(RegionOption.READ, RegionOption.WRITE, RegionOption.ATOMIC));
                CompletionQueue driver = transport.device().createCompletionQueue(1, () -> {})) {
            pump = rig.own(new Pump(() -> assertThatNoException().isThrownBy(driver::poll)));
            Listener listener = new Listener();
            Recorder core = new Recorder();
            core.secret = new FakeSecret(SECRET);
            transport.connect(HOST, listener.address().nodePort(), 0, core);
            pump.until("it asks", () -> !loops.step() && !listener.requests.isEmpty());

            int status = listener.accept().perform(operation, region.key(), Integer.toUnsignedLong(region.address()));

            assertThat(status).isEqualTo(CompletionStatus.REMOTE_ACCESS_ERROR);
            Rdma.assertBytes(memory, Rdma.direct(64, 1));
            pump.until("the dial fails", () -> !loops.step() && core.cause != null);
            assertThat(core.cause).hasMessageContaining("it has no cluster secret");
        } finally {
            transport.close();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"guessed", "replayed", "reflected", "relayed to the dialler", "relayed to a member"})
    void anOutsiderThatRejectsIsNeverAskedForTheRealQueuePair(String how) throws Exception {
        Listener listener = new Listener();
        RdsNode node = clientOf(listener);
        SecretWire member = wireTo(listener.address(), SECRET);
        Request first = listener.next();
        first.endpoint.reject(
                switch (how) {
                    case "guessed" -> wireTo(listener.address(), OTHER).challenge(first.data);
                    case "replayed" -> member.challenge(member.ask());
                    case "reflected" ->
                        ByteBuffer.wrap(SecretWire.reject(SecretWire.CHALLENGE))
                                .put(16, first.data, 16, 16)
                                .put(32, first.data, 40, 16)
                                .array();
                    case "relayed to the dialler" -> rejectionOf(node, first.data);
                    default -> rejectionOf(member(), first.data);
                });

        byte[] next = listener.next().data;
        assertThat(SecretWire.isAsk(next)).isTrue();
        assertThat(next).isNotEqualTo(first.data);
        awaitFailure(node, how.startsWith("relayed") ? "it does not accept" : "is not one that this node accepts");
    }

    @ParameterizedTest
    @CsvSource({"read, true", "write, true", "add, true", "read, false", "write, false", "add, false"})
    void aTrustedKernelIsHeardAndCanUseARegion(String operation, boolean dials) throws Exception {
        RdsNode node = rig.open(
                newNode().clusterSecret(SECRET).trustKernel("127.0.0.1").linger(Duration.ZERO));
        RdsSocket socket = bind(node, 4000);
        RdmaCookie cookie = Rdma.open(socket, Rdma.direct(64, 1)).cookie();
        Listener listener = new Listener();
        if (!dials) {
            socket.send(Traffic.text("for the kernel"), listener.address().port(4001));
        }
        RawQueuePair kernel = dials ? connect(node, PrivateData.request(HOST, HOST, 0)) : listener.accept();

        kernel.write(Frame.of(1, 4001, 4000, 0, new byte[] {'k'}));
        assertThat(kernel.perform(operation, cookie)).isEqualTo(CompletionStatus.SUCCESS);
        assertThat(socket.receive().text()).isEqualTo("k");
    }

    @ParameterizedTest
    @CsvSource({"true, false", "false, true", "true, true"})
    void membersAtTrustedAddressesLinkWithNoFailure(boolean diallerTrusts, boolean acceptorTrusts) throws Exception {
        RdsNode dialler = rig.open(newNode().clusterSecret(SECRET).trustKernel(diallerTrusts ? "127.0.0.1" : "::1"));
        RdsNode acceptor = rig.open(newNode().clusterSecret(SECRET).trustKernel(acceptorTrusts ? "127.0.0.1" : "::1"));
        RdsSocket receiver = bind(acceptor);
        Traffic.pass(bind(dialler), receiver.localAddress(), receiver);

        assertThat(failures(dialler) + failures(acceptor)).isZero();
        assertThat(dialler.statistics().get(Counter.FAILED_ATTEMPTS)).isZero();
    }

    @Test
    void theOwnerPostsNothingForAMembersOperations() throws Exception {
        RdsNode node = member();
        RdsSocket owner = bind(node);
        RemoteBuffer remote = bind(member())
                .remote(
                        owner.localAddress(),
                        Rdma.open(owner, Rdma.direct(64, 1)).cookie());
        for (int i = 0; i < ROUNDS; i++) {
            remote.read(0, ByteBuffer.allocate(8));
            remote.write(0, ByteBuffer.allocate(8));
            assertThat(remote.fetchAndAdd(0, 1)).isZero();
        }
        // Served as frames, each operation would need a SEND. The handshake and the heartbeats need a few.
        assertThat(node.statistics().get(Counter.VERBS_POSTS)).isBetween(1L, ROUNDS - 1L);
    }

    @Test
    void membersUseEachOthersRegionsAsSoonAsTheyLink() throws Exception {
        RdsSocket dialler = bind(rig.open(newNode().clusterSecret(SECRET)));
        RdsSocket acceptor = bind(rig.open(newNode().clusterSecret(SECRET)));
        for (RdsSocket owner : List.of(acceptor, dialler)) {
            ByteBuffer memory = Rdma.direct(LARGE, 1);
            RemoteBuffer remote = (owner.equals(acceptor) ? dialler : acceptor)
                    .remote(owner.localAddress(), Rdma.open(owner, memory).cookie());
            ByteBuffer copy = ByteBuffer.allocateDirect(LARGE);
            remote.read(0, copy);
            Rdma.assertBytes(copy.clear(), memory);
            remote.write(0, Rdma.direct(LARGE, 2));
            Rdma.assertBytes(memory, Rdma.direct(LARGE, 2));
            assertThat(remote.fetchAndAdd(0, 1) + 1).isEqualTo(remote.fetchAndAdd(0, 0));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            other | ours | it does not accept | is not one that
            none  | ours | it demands a cluster secret | it has no cluster secret
            ours  | none | it has no cluster secret | it demands a cluster secret
            """)
    void fallingBackToTcpGetsNoFurtherAndAddsNoLine(
            String dialler, String acceptor, String diallerSays, String acceptorSays) throws Exception {
        try (ErrorOutput log = new ErrorOutput()) {
            RdsNode server = rig.open(automatic(acceptor));
            RdsNode client = rig.open(automatic(dialler));
            bind(client).send(Traffic.text("let me in"), bind(server).localAddress());
            awaitFailure(client, "IB to " + server.address() + ": " + diallerSays);
            awaitFailure(client, "TCP to " + server.address() + ": " + diallerSays);
            assertGaveNothing(server);
            assertThat(log.text()).containsOnlyOnce(diallerSays).containsOnlyOnce(acceptorSays);
        }
    }

    private static RdsNode.Builder automatic(String secret) {
        RdsNode.Builder builder = RdsNode.builder().address("127.0.0.1@0").adapter("soft");
        return secret.equals("none") ? builder : builder.clusterSecret(secret.equals("ours") ? SECRET : OTHER);
    }

    private RdsNode member() throws IOException {
        return rig.open(newNode().clusterSecret(SECRET).linger(Duration.ZERO));
    }

    private static SecretWire wireTo(RdsNode node, byte[] secret) {
        return wireTo(node.address(), secret);
    }

    private static SecretWire wireTo(NodeAddress acceptor, byte[] secret) {
        return new SecretWire(secret, HOST, HOST, acceptor.nodePort());
    }

    private RawQueuePair connect(RdsNode node, byte[] request) throws IOException {
        Side side = resolve(node);
        RawQueuePair link = new RawQueuePair(side);
        side.endpoint.connect(request);
        side.awaitEstablished();
        return link;
    }

    private byte[] rejectionOf(RdsNode node, byte[] request) throws IOException {
        Side side = resolve(node);
        side.endpoint.connect(request);
        return ((RejectedException) side.awaitFailure()).privateData();
    }

    private int verdictOn(RdsNode node, byte[] request) throws IOException {
        return SecretWire.verdict(rejectionOf(node, request));
    }

    private Side resolve(RdsNode node) throws IOException {
        Side side = openSide();
        side.resolve(HOST, node.address().nodePort(), node.address().nodePort());
        return side;
    }

    private Side openSide() throws IOException {
        return pump.open(events -> new SoftProvider().open(new DeviceQuery(null, 0, HOST, 0), events));
    }
}
