package io.rds4j.rpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.RdsException;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.rpc.contract.Store;
import io.rds4j.rpc.contract.TcpEnds;
import io.rds4j.rpc.spi.RpcbindLocation;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Registration with a scripted rpcbind. The lab has the real one. */
class RpcbindTest extends TcpEnds {
    private static final Program RPCBIND = new Program(100_000, 3);
    private static final Program NEWER = new Program(Store.PROGRAM.number(), 3);

    public record Row(int program, int version, String netid, String address, String owner) {
        static final XdrCodec<Row> CODEC =
                Xdr.record(Row.class, Xdr.INT, Xdr.INT, Xdr.string(99), Xdr.string(99), Xdr.string(99));

        boolean collidesWith(Row other) {
            return program == other.program && version == other.version && netid.equals(other.netid);
        }
    }

    private final List<Row> table = new CopyOnWriteArrayList<>();
    private final List<RpcServer> registered = new ArrayList<>();
    private volatile Predicate<Row> refused = row -> false;
    private volatile boolean admits = true;
    private RpcServer rpcbind;

    @TempDir
    Path directory;

    @BeforeEach
    void startRpcbind() throws IOException {
        rpcbind = open(
                RpcServer.builder()
                        .admit(caller -> admits)
                        .handle(
                                RPCBIND.procedure(1, Row.CODEC, Xdr.BOOL),
                                (row, caller) -> !refused.test(row)
                                        && table.stream().noneMatch(row::collidesWith)
                                        && table.add(row))
                        .handle(
                                RPCBIND.procedure(2, Row.CODEC, Xdr.BOOL),
                                (row, caller) -> !refused.test(row) && table.removeIf(row::collidesWith))
                        .handle(
                                RPCBIND.procedure(4, Xdr.VOID, Xdr.linkedList(Row.CODEC, 99)),
                                (nothing, caller) -> List.copyOf(table)),
                0);
    }

    /** It must outlast the servers that unregister. */
    @AfterEach
    void closeServersFirst() {
        registered.forEach(RpcServer::close);
    }

    private RpcServer register(int port) throws IOException {
        registered.add(open(registering(), port));
        return registered.get(registered.size() - 1);
    }

    private RpcServer.Builder registering() {
        return registering(rpcbind.address().port(), Await.TIMEOUT);
    }

    private RpcServer.Builder registering(int port, Duration timeout) {
        List<SocketAddress> addresses = List.of(
                UnixDomainSocketAddress.of(directory.resolve("absent")),
                new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
        return Store.server()
                .handle(NEWER.procedure(1, Xdr.INT, Xdr.INT), gate)
                .registerWith(new RpcbindLocation(addresses, timeout));
    }

    private static Row row(Program program, String host, int port) {
        return new Row(program.number(), program.version(), "tcp", host + "." + port / 256 + "." + port % 256, "");
    }

    private static List<Row> rowsOf(RpcServer server) {
        int port = server.address().port();
        return List.of(row(Store.PROGRAM, "127.0.0.1", port), row(NEWER, "127.0.0.1", port));
    }

    private int freePort() throws IOException {
        try (RpcServer server = open(Store.server(), 0)) {
            return server.address().port();
        }
    }

    private int silentPort() throws IOException {
        return rig.own(new ServerSocket(0, 8, InetAddress.getLoopbackAddress())).getLocalPort();
    }

    private void assertCannotOpen(RpcServer.Builder builder, String... problem) throws IOException {
        List<Row> before = List.copyOf(table);
        int port = freePort();
        assertThatThrownBy(() -> open(builder, port))
                .isInstanceOf(RdsException.class)
                .hasMessageStartingWith("cannot register with rpcbind: ")
                .hasMessageContainingAll(problem)
                .hasMessageNotContaining("\n");
        assertThat(table).isEqualTo(before);
        assertWorks(client(), open(Store.server(), port).address());
    }

    @Test
    void everyVersionIsRegisteredUntilEvenAnInterruptedClose() throws Exception {
        RpcServer server = register(0);
        assertThat(table).isEqualTo(rowsOf(server));
        abort(server);
        assertThat(table).isEmpty();
    }

    @Test
    void closingLeavesEntriesThatAreNotOurs() throws Exception {
        RpcServer server = register(0);
        Row successor = row(Store.PROGRAM, "127.0.0.1", 9);
        Row outsider = row(new Program(7, 1), "127.0.0.1", server.address().port());
        table.set(0, successor);
        table.add(outsider);
        server.close();
        assertThat(table).containsExactly(successor, outsider);
    }

    @ParameterizedTest
    @ValueSource(strings = {"closed port", "our port", "another program's port", "malformed"})
    void aStaleEntryIsReplaced(String kind) throws Exception {
        int port = freePort();
        table.add(
                switch (kind) {
                    case "closed port" -> row(NEWER, "127.0.0.1", freePort());
                    case "our port" -> row(NEWER, "0.0.0.0", port);
                    case "malformed" -> row(NEWER, "", 1);
                    default -> row(NEWER, "0.0.0.0", rpcbind.address().port());
                });
        RpcServer server = register(kind.equals("our port") ? port : 0);
        assertThat(table).isEqualTo(rowsOf(server));
    }

    @Test
    void aLiveServerKeepsItsEntries() throws Exception {
        RpcServer first = register(0);
        assertCannotOpen(
                registering(),
                "another server has " + Store.PROGRAM,
                "port " + first.address().port());
    }

    @Test
    void aServerThatIsSilentKeepsItsEntry() throws Exception {
        table.add(row(NEWER, "127.0.0.1", silentPort()));
        assertCannotOpen(
                registering(rpcbind.address().port(), Duration.ofSeconds(5)),
                "answers no ping",
                "rpcinfo -d 536870913 3");
    }

    @Test
    void anotherUsersStaleEntryIsNamed() throws Exception {
        table.add(row(NEWER, "", 1));
        refused = row -> true;
        assertCannotOpen(registering(), "another user's stale entry", "rpcinfo -d 536870913 3");
    }

    @Test
    void aRefusalUndoesTheEarlierEntries() throws Exception {
        refused = row -> row.version == NEWER.version();
        assertCannotOpen(registering(), "it refused " + NEWER + " on tcp");
        admits = false;
        assertCannotOpen(registering(), "refused the caller");
    }

    @Test
    void anAbsentOrHangingRpcbindFailsTheOpen() throws Exception {
        assertCannotOpen(registering(silentPort(), Await.BRIEFLY), "did not answer in time");
        RpcServer.Builder builder = registering();
        rpcbind.close();
        assertCannotOpen(
                builder,
                "not running at " + directory.resolve("absent"),
                ":" + rpcbind.address().port());
    }

    @Test
    void aServerClosesThoughRpcbindHasGone() throws Exception {
        RpcServer server = register(0);
        rpcbind.close();
        server.close();
        assertWorks(client(), open(Store.server(), server.address().port()).address());
    }

    @Test
    void onlyTcpServersRegister() throws Exception {
        Carrier rds = Carrier.rds(rig.open(Rig.tcp()));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> registering().open(rds, 4000))
                .withMessageContaining("only a TCP server");
        own(Store.server().open(rds, 4000));
    }
}
