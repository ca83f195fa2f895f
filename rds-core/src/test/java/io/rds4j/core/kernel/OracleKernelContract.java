package io.rds4j.core.kernel;

import static io.rds4j.core.kernel.OracleKernel.ACK_REQUIRED;
import static io.rds4j.core.kernel.OracleKernel.HEARTBEAT_PING;
import static io.rds4j.core.kernel.OracleKernel.HEARTBEAT_PONG;
import static io.rds4j.core.kernel.OracleKernel.MORE_EXTENSIONS;
import static io.rds4j.core.kernel.OracleKernel.join;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Counter;
import io.rds4j.Datagram;
import io.rds4j.DatagramTooLargeException;
import io.rds4j.IncomingMessage;
import io.rds4j.NodeAddress;
import io.rds4j.RdmaCookie;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Region;
import io.rds4j.RegionOption;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.ErrorOutput;
import io.rds4j.core.testing.Loopback;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What holds towards Oracle's kernel on every transport. */
@Loopback.NeedsManyAddresses
public abstract class OracleKernelContract {
    protected static final int PORT = 4000;
    protected static final int MIB = 1 << 20;
    protected static final byte[] NONE = {};
    private static final int LONGEST = MIB + (64 << 10);

    @RegisterExtension
    protected final Rig rig = new Rig();

    protected RdsNode node;
    protected RdsSocket socket;
    protected OracleKernel kernel;
    protected RdsAddress to;

    protected abstract RdsNode.Builder node(String host);

    protected abstract OracleKernel.Transport transport(String kernelHost, NodeAddress node) throws IOException;

    @BeforeEach
    protected void connect() throws IOException {
        String subnet = Loopback.subnet();
        node = rig.open(node(subnet + "2").memoryLimit(8 * MIB));
        socket = Rig.bind(node, PORT);
        to = NodeAddress.parse(subnet + "1").port(OracleKernel.PORT);
        kernel = rig.own(new OracleKernel(transport(subnet + "1", node.address())));
        kernel.connect();
        kernel.sync();
    }

    /** Before the node closes, which would otherwise linger for a kernel that no thread drives. */
    @AfterEach
    protected void dropTheLink() throws IOException {
        kernel.drop();
    }

    @Test
    void heartbeatsAreAnsweredAmongDatagramsAndTheLinkStays() throws Exception {
        for (int i = 1; i <= 5; i++) {
            int count = i;
            kernel.heartbeat();
            kernel.send(PORT, new byte[] {(byte) i});
            socket.send(text("datagram " + i), to);
            kernel.readUntil(() -> kernel.delivered.size() == count);
            kernel.sync();
            assertThat(socket.receive().bytes()).containsExactly(i);
        }

        assertThat(kernel.heartbeatTimeouts()).isZero();
        assertThat(kernel.heartbeatPongs).hasSize(5);
        assertThat(count(Counter.DISCONNECTS)).isZero();
    }

    @Test
    void aNegotiatingHeartbeatIsAnsweredAndItsOfferDeclined() throws Exception {
        kernel.heartbeat(0, OracleKernel.capabilities());

        assertThat(kernel.heartbeatPongs).hasSize(1);
        assertThat(kernel.heartbeatPongs.get(0).extensions()).containsOnly(0);
    }

    @Test
    void aHeartbeatIsAnyFlaggedPingToPortZeroAndNothingElse() throws Exception {
        kernel.heartbeat(OracleKernel.PORT, NONE);
        kernel.send(OracleKernel.PORT, 0, HEARTBEAT_PONG | ACK_REQUIRED, NONE, NONE);
        kernel.send(0, 0, HEARTBEAT_PING | HEARTBEAT_PONG, NONE, NONE);
        kernel.send(OracleKernel.PORT, PORT, HEARTBEAT_PING, new byte[3], NONE);
        kernel.sync();

        assertThat(socket.receive().bytes()).hasSize(3);
        assertThat(kernel.heartbeatPongs).hasSize(1);
        assertThat(kernel.delivered).as("plain pongs").isEmpty();
    }

    @Test
    void aHeartbeatIsAnsweredWhileEveryPortIsCongestedAndSendMemoryIsFull() throws Exception {
        kernel.acknowledging = false;
        socket.setSendLimit(64 * MIB);
        Traffic.fill(socket, to, 16 << 10);
        kernel.congest(IntStream.range(0, 1 << 16).toArray());

        kernel.send(0, 0, HEARTBEAT_PING | ACK_REQUIRED, NONE, NONE);

        kernel.readUntil(() -> kernel.heartbeatPongs.size() == 1);
        assertThat(socket.sendSummary().pending()).isGreaterThan(50);
    }

    @Test
    void aPongAmongRetransmissionsNeitherRepeatsNorLosesADatagram() throws Exception {
        kernel.acknowledging = false;
        for (int i = 0; i < 20; i++) {
            socket.send(Traffic.random(30_000, i), to);
        }
        kernel.readUntil(() -> kernel.delivered.size() == 2);
        kernel.drop();
        Await.until("the node has lost the link", () -> count(Counter.DISCONNECTS) == 1);

        kernel.acknowledging = true;
        kernel.connect();
        kernel.heartbeat();
        kernel.sync();

        assertThat(kernel.heartbeatTimeouts()).isZero();
        assertThat(kernel.delivered).hasSize(20);
        for (int i = 0; i < 20; i++) {
            assertSameBytes(kernel.delivered.get(i).payload(), Traffic.random(30_000, i));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {MIB + 1, MIB + 4096, LONGEST})
    void aDatagramOfAPageMoreArrivesWholeAndSoDoesTheNext(int length) throws Exception {
        socket.setTimestamps(true);
        socket.setLatencyTracing(true);
        byte[] payload = Traffic.random(length, length);

        sendAndAnother(payload);

        assertSameBytes(socket.receive().bytes(), payload);
        assertThat(socket.receive().bytes()).hasSize(1);
        assertThat(count(Counter.DISCONNECTS)).isZero();
        assertThatThrownBy(() -> socket.send(payload, to)).isInstanceOf(DatagramTooLargeException.class);
        assertThatThrownBy(() -> socket.sendBatch(new ByteBuffer[] {ByteBuffer.wrap(payload)}, 0, 1, to))
                .isInstanceOf(DatagramTooLargeException.class);
    }

    @Test
    void readersWhoseBuffersOfOneMibAreTooShortCanAskAgainWithMore() throws Exception {
        byte[] payload = Traffic.random(LONGEST, 1);
        sendAndAnother(payload);

        assertRefused(MIB, "RdsSocket.MAX_RECEIVE_BYTES");
        rig.start(() -> assertRefused(MIB, "another try")).join();
        assertRefused(MIB + 4096, "another try");
        assertRefused(100, "has room for 100");
        ByteBuffer enough = ByteBuffer.allocate(LONGEST);
        socket.receive(enough);

        assertSameBytes(enough.array(), payload);
        assertThat(count(Counter.DROPPED_TRUNCATED)).isZero();
    }

    @Test
    void aLoopWithABufferOfOneMibGetsPastItAndHearsOfTheLoss() throws Exception {
        for (int round = 1; round <= 2; round++) {
            sendAndAnother(new byte[MIB + 64]);
            try (ErrorOutput log = new ErrorOutput()) {
                assertRefused(MIB, "another try");
                assertRefused(MIB, "is now discarded");

                assertThat(log.text().contains("A datagram of 1048640 bytes from " + to))
                        .isEqualTo(round == 1);
            }
            assertThat(socket.receive().bytes()).hasSize(1);
            assertThat(count(Counter.DROPPED_TRUNCATED)).isEqualTo(round);
        }
    }

    @Test
    void recvmsgIntoOneMibSaysThatItCutTheDatagramShort() throws Exception {
        sendAndAnother(new byte[MIB + 64]);
        IncomingMessage message = new IncomingMessage(ByteBuffer.allocate(MIB));

        try (ErrorOutput log = new ErrorOutput()) {
            socket.recvmsg(message);

            assertThat(log.text()).contains("1048640 bytes", "RdsSocket.MAX_RECEIVE_BYTES");
        }
        assertThat(message.isTruncated()).isTrue();
        assertThat(count(Counter.DROPPED_TRUNCATED)).isEqualTo(1);
        assertThat(socket.receive().bytes()).hasSize(1);
    }

    @Test
    void aDatagramBeyondTheKernelsOwnLimitEndsTheLinkWithALineAndACount() throws Exception {
        try (ErrorOutput log = new ErrorOutput()) {
            assertThatThrownBy(() -> sendAndAnother(new byte[LONGEST + 1])).isInstanceOf(IOException.class);

            assertThat(log.text()).contains(to.node().host(), "1114113, is above the limit of 1114112 bytes");
        }
        assertThat(count(Counter.PROTOCOL_ERRORS)).isEqualTo(1);
    }

    @Test
    void noPayloadChecksumOrByteCountGivesACookie() throws Exception {
        Random random = new Random(19);
        int datagrams = 2000;
        for (int i = 0; i < datagrams; i++) {
            int word = random.nextInt(1 << random.nextInt(31));
            byte[] extension = i % 2 == 0
                    ? OracleKernel.checksum(random.nextInt(), random.nextInt())
                    : OracleKernel.bytesWritten(Integer.reverseBytes(word), random.nextInt());
            kernel.send(OracleKernel.PORT, PORT, i % 2 * MORE_EXTENSIONS, new byte[] {(byte) i}, extension);
        }
        kernel.sync();

        for (int i = 0; i < datagrams; i++) {
            Datagram datagram = socket.receive();
            assertThat(datagram.bytes()).containsExactly((byte) i);
            assertThat(datagram.cookie()).as("the cookie of datagram %d", i).isEmpty();
        }
    }

    @Test
    void onlyAnExtensionThatIsReallyThereUsesUpARegion() throws Exception {
        Region region = socket.getRegion(ByteBuffer.allocateDirect(8), RegionOption.WRITE, RegionOption.USE_ONCE);
        byte[] used = OracleKernel.usedKey((int) region.cookie().value());
        for (int type : new int[] {4, 9, 10, 15, 16, 255}) {
            byte[] inTheBody = join(new byte[] {(byte) type}, used);
            kernel.send(OracleKernel.PORT, PORT, 0, NONE, inTheBody);
        }
        kernel.sync();
        assertThat(region.isOpen()).isTrue();

        kernel.send(OracleKernel.PORT, PORT, 0, new byte[1], join(OracleKernel.checksum(0x00FF_1234, -1), used));
        kernel.sync();

        assertThat(region.isOpen()).isFalse();
    }

    @Test
    void unknownFlagsDoNotHideADatagramOrItsCookie() throws Exception {
        byte[] cookie = ByteBuffer.allocate(9).put((byte) 3).putInt(7).putInt(9).array();

        kernel.send(OracleKernel.PORT, PORT, 0xC0 | MORE_EXTENSIONS, NONE, join(OracleKernel.capabilities(), cookie));
        kernel.sync();

        assertThat(socket.receive().cookie()).contains(new RdmaCookie((9L << 32) | 7));
    }

    protected long count(Counter counter) {
        return node.statistics().get(counter);
    }

    private void sendAndAnother(byte[] payload) throws IOException {
        kernel.send(PORT, payload);
        kernel.send(PORT, new byte[1]);
        kernel.sync();
    }

    private void assertRefused(int room, String words) {
        assertThatThrownBy(() -> socket.receive(ByteBuffer.allocate(room)))
                .isInstanceOf(DatagramTooLargeException.class)
                .hasMessageContaining(words);
    }

    protected static void assertSameBytes(byte[] actual, byte[] expected) {
        assertThat(Arrays.mismatch(actual, expected)).as("the first wrong byte").isEqualTo(-1);
    }
}
