package io.rds4j.rpc.tcp;

import static io.rds4j.rpc.contract.Store.PROGRAM;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsAddress;
import io.rds4j.core.testing.Await;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.contract.Messages;
import io.rds4j.rpc.contract.Store;
import io.rds4j.rpc.contract.TcpEnds;
import io.rds4j.rpc.xdr.Xdr;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Large messages to and from a server whose JVM has 128 MiB of heap, and exits if that runs out. */
class SmallHeapTest extends TcpEnds {
    private static final int BYTES = 15 << 20;
    private static final Procedure<byte[], byte[]> ECHO = PROGRAM.procedure(9, Xdr.opaque(BYTES), Xdr.opaque(BYTES));
    private static final Procedure<Integer, ByteBuffer> GET = PROGRAM.procedure(10, Xdr.INT, Xdr.bulk(BYTES));

    private static final Procedure<Integer, ByteBuffer> GET_MIB = PROGRAM.procedure(11, Xdr.INT, Xdr.bulk(BYTES));

    private static final Procedure<byte[], Integer> PASS_ON = PROGRAM.procedure(12, Xdr.opaque(BYTES), Xdr.INT);
    private static final Procedure<byte[], Integer> LENGTH = PROGRAM.procedure(13, Xdr.opaque(BYTES), Xdr.INT);

    /** Serves until its input ends. The argument is the milliseconds for which a connection may stall. */
    public static final class Server {
        private Server() {}

        public static void main(String[] arguments) throws IOException {
            ByteBuffer stored = Store.direct(BYTES);
            CompletableFuture<RdsAddress> self = new CompletableFuture<>();
            try (RpcClient client = RpcClient.open(Carrier.tcp());
                    RpcServer server = Store.server()
                            .handle(PASS_ON, (bytes, caller) -> client.call(self.join(), LENGTH, bytes))
                            .handle(LENGTH, (bytes, caller) -> bytes.length)
                            .handle(ECHO, (bytes, caller) -> bytes)
                            .handle(GET, (unused, caller) -> stored)
                            .handle(GET_MIB, (unused, caller) -> stored.slice(0, 1 << 20))
                            .transferTimeout(Duration.ofMillis(Long.parseLong(arguments[0])))
                            .open(Carrier.tcp(), 0)) {
                self.complete(server.address());
                System.out.println(server.address());
                System.in.readAllBytes();
            }
        }
    }

    private final byte[] payload = Store.bytes(BYTES);

    private RdsAddress startServer(int stallMillis) throws IOException {
        Process server = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx128m",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path")
                                + File.pathSeparator
                                + System.getProperty("jdk.module.path", ""),
                        Server.class.getName(),
                        String.valueOf(stallMillis))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        rig.own(server::destroyForcibly);
        return RdsAddress.parse(server.inputReader(UTF_8).readLine());
    }

    @Test
    void largeCallsAndLargeRepliesOfManyClientsAllSucceed() throws Exception {
        RdsAddress server = startServer(30_000);
        List<RpcClient> clients = List.of(client(), client(), client(), client());
        List<CompletableFuture<Boolean>> calls = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            calls.add(
                    clients.get(i % 4).callAsync(server, ECHO, payload).thenApply(got -> Arrays.equals(got, payload)));
        }
        for (int i = 0; i < 8; i++) {
            calls.add(clients.get(i % 4).callAsync(server, GET, i).thenApply(ByteBuffer.wrap(payload)::equals));
        }
        for (CompletableFuture<Boolean> call : calls) {
            assertThat(Await.result(call)).isTrue();
        }
    }

    @Test
    void largeCallsThatHandlersPassOnDoNotWaitForTheirOwnMemory() throws Exception {
        RdsAddress server = startServer(30_000);
        RpcClient client = client();
        byte[] value = Arrays.copyOf(payload, 4 << 20);
        List<CompletableFuture<Integer>> calls = IntStream.range(0, 8)
                .mapToObj(i -> client.callAsync(server, PASS_ON, value))
                .toList();

        for (CompletableFuture<Integer> call : calls) {
            assertThat(Await.result(call)).isEqualTo(value.length);
        }
    }

    @Test
    void aConnectionThatStallsInARecordIsClosedWhenItsMemoryIsNeeded() throws Exception {
        RdsAddress server = startServer(500);
        Socket idle = connect(server);
        Socket stalled = connect(server);
        // It is more than the sockets' buffers hold, so the server has begun to read it.
        stalled.getOutputStream()
                .write(ByteBuffer.allocate(BYTES)
                        .putInt(RecordReader.LAST_FRAGMENT | BYTES)
                        .array());
        RpcClient client = clientOf(server);

        assertThat(Arrays.equals(client.call(server, ECHO.idempotent(), payload), payload))
                .isTrue();
        assertThat(stalled.getInputStream().read()).isEqualTo(-1);
        send(idle, 1, Store.INCREMENT);
        assertThat(idle.getInputStream().readNBytes(32)).hasSize(32);
    }

    @Test
    void aConnectionThatReadsNoRepliesIsClosedWhenItsMemoryIsNeeded() throws Exception {
        RdsAddress server = startServer(500);
        Socket stalled = connect(server);
        for (int xid = 0; xid < 8; xid++) {
            send(stalled, xid, GET);
        }
        assertThat(stalled.getInputStream().read()).isNotNegative();

        assertThat(Arrays.equals(client().call(server, ECHO.idempotent(), payload), payload))
                .isTrue();
    }

    @Test
    void aCallDoesNotWaitForEachStalledConnectionInTurn() throws Exception {
        RdsAddress server = startServer(800);
        ByteBuffer part = ByteBuffer.allocate(1_100_000).putInt(0, RecordReader.LAST_FRAGMENT | BYTES);
        List<SocketChannel> stalled = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            SocketChannel channel = rig.own(
                    SocketChannel.open(new InetSocketAddress(server.node().host(), server.port())));
            channel.configureBlocking(false);
            channel.write(part.clear());
            stalled.add(channel);
        }

        assertThat(Arrays.equals(client().call(server, ECHO.idempotent(), payload), payload))
                .isTrue();

        assertThat(stalled.get(100).read(part.clear()))
                .as("a read of one that is still in line")
                .isZero();
    }

    @Test
    void slowReadersHoldUpNoOtherClient() throws Exception {
        RdsAddress server = startServer(30_000);
        List<Socket> readers = List.of(connect(server), connect(server), connect(server));
        for (Socket reader : readers) {
            for (int xid = 0; xid < 48; xid++) {
                send(reader, xid, GET_MIB);
            }
            assertThat(reader.getInputStream().read()).isNotNegative();
        }

        RpcClient client = client();
        assertWorks(client, server);
        assertThat(client.call(server, GET_MIB, 0).remaining()).isEqualTo(1 << 20);

        // None had to be closed for that.
        for (Socket reader : readers) {
            reader.getInputStream().skipNBytes(48 << 20);
        }
    }

    private Socket connect(RdsAddress server) throws IOException {
        Socket socket = rig.own(new Socket(server.node().host(), server.port()));
        socket.setSoTimeout((int) Await.TIMEOUT.toMillis());
        return socket;
    }

    private static void send(Socket socket, int xid, Procedure<Integer, ?> procedure) throws IOException {
        socket.getOutputStream()
                .write(Messages.bytesOf(
                                Messages.words(RecordReader.LAST_FRAGMENT | 44), Messages.call(xid, procedure, 0))
                        .array());
    }
}
