package io.rds4j.rpc.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.support.BorrowedBuffers;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Opens a test's clients and servers on one kind of carrier, and closes them after it. */
public abstract class Ends {
    /** It is registered first, and so runs once the nodes have closed. */
    @RegisterExtension
    @Order(0)
    final AfterEachCallback noLeak =
            test -> Await.until("all staging memory is back", () -> BorrowedBuffers.bytesOfAllCalls() == 0);

    @RegisterExtension
    protected final Rig rig = new Rig();

    protected final Gate gate = new Gate();

    private final List<RpcClient> clients = new ArrayList<>();
    private final List<RpcServer> servers = new ArrayList<>();

    protected abstract Carrier clientCarrier() throws IOException;

    /** Servers that are opened on it one after another can have one address. */
    protected abstract Carrier serverCarrier() throws IOException;

    protected RpcClient client() throws IOException {
        return client(RpcClient.builder().timeout(Await.TIMEOUT));
    }

    protected RpcClient client(RpcClient.Builder builder) throws IOException {
        return own(builder.open(clientCarrier()));
    }

    protected RpcClient own(RpcClient client) {
        clients.add(client);
        return client;
    }

    /** Returns a client that has had a reply from a server, and so may have many calls in flight to it. */
    protected RpcClient clientOf(RdsAddress server) throws IOException {
        RpcClient client = client();
        assertWorks(client, server);
        return client;
    }

    /** Returns a builder whose {@link Store#HOLD} waits at the gate. */
    protected RpcServer.Builder gated() {
        return Store.server().handle(Store.HOLD, gate);
    }

    protected RdsAddress serve(RpcServer.Builder builder) throws IOException {
        return open(builder, 0).address();
    }

    protected RpcServer open(RpcServer.Builder builder, int port) throws IOException {
        return own(builder.open(serverCarrier(), port));
    }

    protected RpcServer own(RpcServer server) {
        servers.add(server);
        return server;
    }

    /** Closes a server without waiting for its handlers. */
    protected static void abort(RpcServer server) {
        Thread.currentThread().interrupt();
        server.close();
        assertThat(Thread.interrupted()).isTrue();
    }

    protected static void assertWorks(RpcClient client, RdsAddress server) throws RdsException {
        assertThat(client.call(server, Store.INCREMENT, 41)).isEqualTo(42);
    }

    protected static RpcException assertFails(Reason reason, boolean mayHaveRun, Future<?> future) {
        return assertFails(reason, mayHaveRun, () -> Await.result(future));
    }

    protected static RpcException assertFails(Reason reason, boolean mayHaveRun, ThrowingCallable call) {
        Throwable thrown = catchThrowable(call);
        Throwable cause = thrown instanceof ExecutionException ? thrown.getCause() : thrown;
        assertThat(cause).isInstanceOf(RpcException.class);
        RpcException failure = (RpcException) cause;
        assertThat(failure.reason()).as(failure.getMessage()).isEqualTo(reason);
        assertThat(failure.mayHaveRun()).as(failure.getMessage()).isEqualTo(mayHaveRun);
        return failure;
    }

    @AfterEach
    void closeEnds() {
        Thread.interrupted();
        gate.open();
        clients.forEach(RpcClient::close);
        servers.forEach(Ends::abort);
    }

    protected static long directBytes() {
        return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
    }

    /** Returns once a server that takes up to 100,000 bytes has read all that a client has sent. It needs no handler. */
    protected static void catchUp(RpcClient client, RdsAddress server) {
        assertFails(Reason.CHUNK_ERROR, true, client.callAsync(server, Store.ECHO, Store.direct(100_000)));
    }
}
