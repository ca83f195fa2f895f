package io.rds4j.rpc.tcp;

import static io.rds4j.rpc.contract.Messages.bytesOf;
import static io.rds4j.rpc.contract.Messages.call;
import static io.rds4j.rpc.contract.Messages.success;
import static io.rds4j.rpc.contract.Messages.words;
import static io.rds4j.rpc.contract.Messages.wordsOf;
import static io.rds4j.rpc.contract.Store.HOLD;
import static io.rds4j.rpc.contract.Store.INCREMENT;
import static io.rds4j.rpc.contract.Store.PROGRAM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.ErrorOutput;
import io.rds4j.core.testing.Task;
import io.rds4j.rpc.Handler;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.contract.TcpEnds;
import io.rds4j.rpc.xdr.Xdr;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls that want no reply, against plain sockets. */
class BatchingTest extends TcpEnds {
    private static final Procedure<Integer, Void> PLAIN = PROGRAM.procedure(9, Xdr.INT, Xdr.VOID);
    private static final Procedure<Integer, Void> ONE_WAY = PROGRAM.oneWay(10, Xdr.INT);
    private static final Procedure<Integer, Integer> COUNT = PROGRAM.procedure(11, Xdr.INT, Xdr.INT);

    private final List<Integer> log = new CopyOnWriteArrayList<>();

    private RdsAddress serveLog() throws IOException {
        Handler<Integer, Void> append = (number, caller) -> {
            log.add(gate.handle(number, caller));
            return null;
        };
        return serve(
                gated().handle(PLAIN, append).handle(ONE_WAY, append).handle(COUNT, (unused, caller) -> log.size()));
    }

    private Socket connect(RdsAddress server) throws IOException {
        return patient(new Socket(server.node().host(), server.port()));
    }

    private Socket patient(Socket socket) throws IOException {
        rig.own(socket).setSoTimeout((int) Await.TIMEOUT.toMillis());
        return socket;
    }

    private static void send(Socket socket, int xid, Procedure<?, ?> procedure, int argument) throws IOException {
        socket.getOutputStream().write(record(xid, procedure, argument));
    }

    private static byte[] record(int xid, Procedure<?, ?> procedure, int argument) {
        return bytesOf(words(RecordReader.LAST_FRAGMENT | 44), call(xid, procedure, argument))
                .array();
    }

    private static int[] receive(Socket socket) throws IOException {
        DataInputStream in = new DataInputStream(socket.getInputStream());
        return wordsOf(ByteBuffer.wrap(in.readNBytes(in.readInt() & ~RecordReader.LAST_FRAGMENT)));
    }

    /** The sequence passes through zero, where every byte changes. */
    private static int libtirpcXid(int call) {
        return Integer.reverseBytes(500 - call);
    }

    private static List<Integer> upTo(int count) {
        return IntStream.range(0, count).boxed().toList();
    }

    @Test
    void libtirpcsCallsRunInOrderWhateverTheirProcedure() throws Exception {
        RdsAddress server = serveLog();
        Socket socket = connect(server);
        for (int i = 0; i < 1000; i++) {
            send(socket, libtirpcXid(i), PLAIN, i);
        }
        send(socket, libtirpcXid(1000), COUNT, 0);
        gate.awaitArrivals(1);
        assertWorks(client(), server);
        assertThat(gate.arrivals()).isEqualTo(1);
        gate.open();
        for (int i = 0; i < 1000; i++) {
            assertThat(receive(socket)).isEqualTo(success(libtirpcXid(i)));
        }
        assertThat(receive(socket)).isEqualTo(success(libtirpcXid(1000), 1000));
        assertThat(log).isEqualTo(upTo(1000));
    }

    /** The replies are more than the sockets' buffers hold. */
    @Test
    void repliesThatLibtirpcDoesNotReadDoNotStopItsBatch() throws Exception {
        Procedure<Integer, byte[]> wordy = PROGRAM.procedure(12, Xdr.INT, Xdr.opaque(50_000));
        Socket socket =
                connect(serve(gated().handle(wordy, (number, caller) -> new byte[log.add(number) ? 50_000 : 0])));
        for (int i = 0; i < 1000; i++) {
            send(socket, libtirpcXid(i), wordy, i);
        }
        send(socket, libtirpcXid(1000), INCREMENT, 41);
        Await.until("all have run", () -> log.size() == 1000);
        int[] reply;
        do {
            reply = receive(socket);
        } while (reply[0] != libtirpcXid(1000));
        assertThat(reply).isEqualTo(success(libtirpcXid(1000), 42));
        assertThat(log).isEqualTo(upTo(1000));
    }

    /** The steps are those of our client, alone, among other servers and with racing threads, and of Linux's. */
    @ParameterizedTest
    @ValueSource(ints = {1, 70_000, -1, -31, 1 << 24})
    void otherClientsCallsOvertakeSlowOnes(int xidStep) throws Exception {
        Socket socket = connect(serveLog());
        send(socket, 77, PLAIN, 0);
        send(socket, 77 + xidStep, HOLD, 0);
        send(socket, 77 + 2 * xidStep, INCREMENT, 41);
        assertThat(receive(socket)).isEqualTo(success(77 + 2 * xidStep, 42));
        gate.awaitArrivals(2);
    }

    @Test
    void oneWayCallsOfAnyClientRunInOrderAndGetNoReply() throws Exception {
        Socket socket = connect(serveLog());
        gate.open();
        for (int i = 0; i < 1000; i++) {
            send(socket, i, ONE_WAY, i);
        }
        send(socket, 1000, COUNT, 0);
        assertThat(receive(socket)).isEqualTo(success(1000, 1000));
        assertThat(log).isEqualTo(upTo(1000));
    }

    /** Each failure is a reply, and the batch is more than the server's socket buffers. */
    @ParameterizedTest
    @ValueSource(ints = {1, 3000})
    void oneWayCallsRunAfterTheirClientHasClosedEvenIfSomeFail(int count) throws Exception {
        RdsAddress server = serveLog();
        RpcClient client = client();
        for (int i = 0; i < count; i++) {
            client.call(server, ONE_WAY, i);
            if (i % 100 == 0) {
                client.call(server, PROGRAM.oneWay(99, Xdr.opaque(4000)), new byte[4000]);
            }
        }
        Task closing = rig.blocked(client::close);
        gate.open();
        closing.join();
        Await.until("all have run", () -> log.size() == count);
        assertThat(log).isEqualTo(upTo(count));
    }

    @Test
    void aBatchRunsToItsEndThoughItsRepliesCauseAReset() throws Exception {
        Socket socket = connect(serveLog());
        // One segment, since a reset also discards what the client's own kernel has yet to send.
        ByteArrayOutputStream batch = new ByteArrayOutputStream();
        for (int i = 0; i < 300; i++) {
            batch.write(record(libtirpcXid(i), PLAIN, i));
        }
        batch.writeTo(socket.getOutputStream());
        socket.close();
        gate.open();
        Await.until("all have run", () -> log.size() == 300);
        assertThat(log).isEqualTo(upTo(300));
    }

    @Test
    void aClientWarnsWhenItsServerClosesWithOneWayCallsLeft() throws Exception {
        RpcServer server = open(
                gated().handle(ONE_WAY, (number, caller) -> {
                    gate.handle(number, caller);
                    return null;
                }),
                0);
        RpcClient client = client();
        client.call(server.address(), ONE_WAY, 1);
        client.call(server.address(), ONE_WAY, 2);
        gate.awaitArrivals(1);
        try (ErrorOutput errors = new ErrorOutput()) {
            abort(server);
            client.close();
            assertThat(errors.text()).containsOnlyOnce("One-way calls to " + server.address() + " may be lost");
        }
    }

    @Test
    void aClientWarnsWhenItsServerEndsTheConnectionFirst() throws Exception {
        ServerSocket listener = rig.own(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
        RdsAddress server = NodeAddress.parse("127.0.0.1").port(listener.getLocalPort());
        try (ErrorOutput errors = new ErrorOutput()) {
            client().call(server, ONE_WAY, 1);
            patient(listener.accept()).shutdownOutput();
            Await.until("it warns", () -> errors.text().contains("One-way calls to " + server + " may be lost"));
        }
    }

    @Test
    void aCloseThatCannotWaitForOneWayCallsWarns() throws Exception {
        RdsAddress server = serveLog();
        RpcClient client = client();
        for (int i = 0; i < 3; i++) {
            client.call(server, ONE_WAY, i);
        }
        try (ErrorOutput errors = new ErrorOutput()) {
            Thread.currentThread().interrupt();
            client.close();
            assertThat(errors.text()).containsOnlyOnce("One-way calls to " + server + " may be lost");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyCallIsSentToAServerThatNeverReplies(boolean oneWay) throws Exception {
        ServerSocket listener = rig.own(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
        RdsAddress server = NodeAddress.parse("127.0.0.1").port(listener.getLocalPort());
        RpcClient client = client();
        List<CompletableFuture<Void>> calls = IntStream.range(0, 10_000)
                .mapToObj(i -> client.callAsync(server, oneWay ? ONE_WAY : PLAIN, i))
                .toList();
        Socket socket = patient(listener.accept());
        for (int i = 0; i < calls.size(); i++) {
            assertThat(receive(socket)[10]).isEqualTo(i);
        }
        socket.close();
        if (oneWay) {
            assertThat(Await.result(calls.get(9999))).isNull();
        } else {
            assertFails(Reason.LOST, true, calls.get(9999));
        }
    }

    @Test
    void aOneWayProcedureCannotBeIdempotent() {
        assertThatIllegalStateException().isThrownBy(ONE_WAY::idempotent).withMessageContaining("one-way");
    }
}
