package io.rds4j.rpc.tcp;

import static io.rds4j.rpc.contract.Messages.bytesOf;
import static io.rds4j.rpc.contract.Messages.call;
import static io.rds4j.rpc.contract.Messages.join;
import static io.rds4j.rpc.contract.Messages.success;
import static io.rds4j.rpc.contract.Messages.words;
import static io.rds4j.rpc.contract.Messages.wordsOf;
import static io.rds4j.rpc.contract.Store.INCREMENT;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Loopback;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.contract.Ends;
import io.rds4j.rpc.contract.Store;
import io.rds4j.rpc.xdr.Xdr;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Our TCP server against a plain socket. */
class RecordMarkingTest extends Ends {
    private static final int LAST = 1 << 31;
    private static final Procedure<Integer, byte[]> ZEROS = Store.PROGRAM.procedure(10, Xdr.INT, Xdr.opaque(1 << 20));

    @Override
    protected Carrier clientCarrier() {
        return Carrier.tcp("127.0.0.1");
    }

    @Override
    protected Carrier serverCarrier() {
        return clientCarrier();
    }

    private Socket connect(RdsAddress server) throws IOException {
        Socket socket = rig.own(new Socket(server.node().host(), server.port()));
        socket.setSoTimeout((int) Await.TIMEOUT.toMillis());
        socket.setTcpNoDelay(true);
        return socket;
    }

    @Test
    void aRecordMayComeInFragmentsAByteAtATime() throws Exception {
        Socket socket = connect(serve(Store.server()));
        int[] call = call(5, INCREMENT, 41);
        int[] head = Arrays.copyOf(call, 2);
        int[] tail = Arrays.copyOfRange(call, 2, call.length);
        for (byte b : bytesOf(words(LAST, 8), head, words(0, LAST | 36), tail).array()) {
            socket.getOutputStream().write(b);
        }
        assertThat(wordsOf(ByteBuffer.wrap(socket.getInputStream().readNBytes(32))))
                .isEqualTo(join(words(LAST | 28), success(5, 42)));
    }

    @Test
    void aHugeRecordEndsOnlyItsConnection() throws Exception {
        RdsAddress server = serve(Store.server().maxMessageBytes(1024));
        Socket socket = connect(server);
        socket.getOutputStream().write(bytesOf(words(-1)).array());
        assertThat(socket.getInputStream().read()).isEqualTo(-1);
        assertWorks(client(), server);
    }

    @Test
    void aCallAboveTheLimitGetsAnErrorAndLosesNoOther() throws Exception {
        RdsAddress server = serve(gated().maxMessageBytes(1024));
        RpcClient client = client();
        CompletableFuture<Integer> held = client.callAsync(server, Store.HOLD, 1);
        assertFails(
                Reason.GARBAGE_ARGUMENTS,
                false,
                () -> client.call(server, Store.ECHO_WHOLE.idempotent(), new byte[1024]));
        gate.open();
        assertThat(Await.result(held)).isEqualTo(1);
    }

    @Test
    void aFragmentedRecordAboveTheLimitIsSkipped() throws Exception {
        Socket socket = connect(serve(Store.server().maxMessageBytes(1024)));
        int[] tooLong =
                join(words(1000), Arrays.copyOf(call(4, INCREMENT, 1), 250), words(LAST | 100_000), new int[25_000]);
        socket.getOutputStream()
                .write(bytesOf(tooLong, words(LAST | 44), call(5, INCREMENT, 41))
                        .array());
        assertThat(wordsOf(ByteBuffer.wrap(socket.getInputStream().readNBytes(60))))
                .isEqualTo(join(words(LAST | 24, 4, 1, 0, 0, 0, 4, LAST | 28), success(5, 42)));
    }

    @Test
    void aReplyAboveTheClientsLimitFailsOnlyItsCall() throws Exception {
        RdsAddress server = serve(gated().handle(ZEROS, (length, caller) -> new byte[length]));
        RpcClient client = client(RpcClient.builder().maxMessageBytes(100_000));
        CompletableFuture<Integer> held = client.callAsync(server, Store.HOLD, 1);
        assertThat(client.call(server, ZEROS, 100_000 - 28)).hasSize(100_000 - 28);
        assertThat(assertFails(Reason.BAD_REPLY, true, client.callAsync(server, ZEROS, 100_000 - 24)))
                .hasMessageContaining("reply of 100004 bytes is above the client's maxMessageBytes of 100000");
        gate.open();
        assertThat(Await.result(held)).isEqualTo(1);
    }

    /** It is above each of the server's usual limits on memory. */
    @Test
    void aRaisedLimitIsTheOnlyOne() throws Exception {
        int length = 130 << 20;
        Procedure<ByteBuffer, ByteBuffer> echo = Store.PROGRAM.procedure(9, Xdr.bulk(length), Xdr.bulk(length));
        RdsAddress server = serve(Store.server().maxMessageBytes(length + 44).handle(echo, (bytes, caller) -> bytes));
        RpcClient client = client(RpcClient.builder().timeout(Await.TIMEOUT).maxMessageBytes(length + 44));
        ByteBuffer sent = ByteBuffer.allocate(length).putInt(length - 4, 42);
        assertThat(client.call(server, echo, sent).mismatch(sent)).isEqualTo(-1);
    }

    @Test
    @Loopback.NeedsManyAddresses
    void aServerListensOnLoopbackAloneUnlessItIsToldMore() throws Exception {
        RdsAddress server = own(Store.server().open(Carrier.tcp(), 0)).address();
        RpcClient client = client();

        assertThat(server.node().host()).isEqualTo("127.0.0.1");
        assertWorks(client, server);
        // Only a server on every address would answer at this one too.
        RdsAddress other = NodeAddress.parse("127.0.0.2").port(server.port());
        assertFails(Reason.UNREACHABLE, false, client.callAsync(other, Store.INCREMENT, 1));
    }

    @Test
    @Loopback.NeedsManyAddresses
    void aServerOnEveryAddressSaysSoAndIsReachedThere() throws Exception {
        RdsAddress server = own(Store.server().open(Carrier.tcp("0.0.0.0"), 0)).address();

        assertThat(server.node().host()).isEqualTo("0.0.0.0");
        assertWorks(client(), server);
        assertWorks(client(), NodeAddress.parse("127.0.0.2").port(server.port()));
    }

    /** Together these exceed the bytes that may wait for one client. */
    @Test
    void largeCallsAreHeldBackAndNotRefused() throws Exception {
        Procedure<ByteBuffer, Integer> large = Store.PROGRAM.procedure(9, Xdr.bulk(4 << 20), Xdr.INT);
        RdsAddress server = serve(Store.server().handle(large, (bytes, caller) -> gate.handle(1, caller)));
        RpcClient client = client();
        ByteBuffer bytes = ByteBuffer.allocate(3 << 20);
        List<CompletableFuture<Integer>> calls = IntStream.range(0, 12)
                .mapToObj(i -> client.callAsync(server, large, bytes))
                .toList();
        gate.awaitArrivals(11);
        assertWorks(client(), server);
        assertThat(gate.arrivals()).isEqualTo(11);
        gate.open();
        for (CompletableFuture<Integer> call : calls) {
            assertThat(Await.result(call)).isEqualTo(1);
        }
    }

    @Test
    void aNewConnectionReplacesAnIdleOne() throws Exception {
        RdsAddress server = serve(Store.server().maxConnections(1));
        Socket idle = connect(server);
        assertWorks(client(), server);
        assertThat(idle.getInputStream().read()).isEqualTo(-1);
    }
}
