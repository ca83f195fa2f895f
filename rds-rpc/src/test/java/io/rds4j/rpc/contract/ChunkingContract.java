package io.rds4j.rpc.contract;

import static io.rds4j.rpc.contract.Store.ECHO;
import static io.rds4j.rpc.contract.Store.PROGRAM;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsAddress;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Task;
import io.rds4j.rpc.CallOptions;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.support.BorrowedBuffers;
import io.rds4j.rpc.xdr.DeferredBytes;
import io.rds4j.rpc.xdr.Xdr;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The further contract of a carrier that has RDMA. */
public abstract class ChunkingContract extends CarrierContract {
    private static final int LENGTH = 70_000;
    private static final Procedure<DeferredBytes, ByteBuffer> SWAP =
            PROGRAM.procedure(8, Xdr.deferred(LENGTH), Xdr.bulk(LENGTH));

    /** The ways in which a client gives up a call. */
    enum Ending {
        DEADLINE,
        CANCEL,
        COMPLETION_BY_THE_USER,
        INTERRUPT,
        CLOSE
    }

    @ParameterizedTest
    @EnumSource
    void aServerCannotTouchTheBuffersOfACallThatWasGivenUp(Ending ending) throws Exception {
        CompletableFuture<ByteBuffer> read = new CompletableFuture<>();
        RdsAddress server = serve(Store.server().handle(SWAP, (bytes, caller) -> {
            gate.handle(0, caller);
            read.complete(tryRead(bytes));
            return Store.direct(LENGTH);
        }));
        RpcClient client = clientOf(server);
        ByteBuffer into = ByteBuffer.allocateDirect(LENGTH);
        ByteBuffer from = Store.direct(LENGTH);

        giveUp(ending, client, server, from, into);
        from.put(0, new byte[LENGTH]);
        gate.open();
        // Where a refusal would break the link, the server may still read a copy.
        assertThat(Await.result(read)).isIn(ByteBuffer.allocate(0), Store.direct(LENGTH));
        RpcClient next = ending == Ending.CLOSE ? client() : client;
        assertThat(next.call(server, ECHO, Store.direct(LENGTH))).isEqualTo(Store.direct(LENGTH));
        assertThat(into).isEqualTo(ByteBuffer.allocate(LENGTH));
    }

    private static ByteBuffer tryRead(DeferredBytes bytes) {
        ByteBuffer into = ByteBuffer.allocate(LENGTH);
        try {
            bytes.read(into);
            return into.flip();
        } catch (IOException revoked) {
            return ByteBuffer.allocate(0);
        }
    }

    private void giveUp(Ending ending, RpcClient client, RdsAddress server, ByteBuffer from, ByteBuffer into)
            throws Exception {
        DeferredBytes bytes = DeferredBytes.of(from);
        CallOptions options = (ending == Ending.DEADLINE ? BRIEFLY : CallOptions.DEFAULT).withResultBuffers(into);
        if (ending == Ending.INTERRUPT) {
            Task call = rig.start(
                    () -> assertFails(Reason.INTERRUPTED, true, () -> client.call(server, SWAP, bytes, options)));
            gate.awaitArrivals(1);
            call.interrupt();
            call.join();
            return;
        }
        CompletableFuture<ByteBuffer> call = client.callAsync(server, SWAP, bytes, options);
        // A call whose deadline comes before its handler is skipped, and shows nothing.
        while (ending == Ending.DEADLINE && !reachesHandler(call)) {
            call = client.callAsync(server, SWAP, bytes, options);
        }
        gate.awaitArrivals(1);
        switch (ending) {
            case CANCEL -> assertThat(call.cancel(false)).isTrue();
            case COMPLETION_BY_THE_USER ->
                assertThat(call.completeExceptionally(new IOException())).isTrue();
            case CLOSE -> {
                client.close();
                assertFails(Reason.CLOSED, true, call);
            }
            default -> assertFails(Reason.TIMEOUT, true, call);
        }
    }

    private boolean reachesHandler(CompletableFuture<?> call) {
        assertFails(Reason.TIMEOUT, true, call);
        return gate.arrivals() > 0;
    }

    /** Returns a number that grows when a link between the two ends breaks, on a carrier whose calls survive that. */
    protected long brokenLinks() {
        return 0;
    }

    @Test
    void givingUpCallsInTheMiddleOfTheirTransfersBreaksNoLink() throws Exception {
        RdsAddress server = serve(gated());
        RpcClient client = clientOf(server);
        CompletableFuture<Integer> bystander = client.callAsync(server, Store.HOLD, 5);
        gate.awaitArrivals(1);
        long before = brokenLinks();
        ByteBuffer direct = Store.direct(500_000);
        ByteBuffer heap = ByteBuffer.wrap(Store.bytes(500_000));
        CallOptions inPlace = CallOptions.DEFAULT.withResultBuffers(ByteBuffer.allocateDirect(500_000));

        for (int i = 0; i < 24; i++) {
            CompletableFuture<ByteBuffer> call = client.callAsync(
                    server, ECHO, i % 2 == 0 ? direct : heap, i % 3 == 0 ? inPlace : CallOptions.DEFAULT);
            for (int turns = i % 8; turns > 0; turns--) {
                assertWorks(client, server);
            }
            call.cancel(false);
        }

        assertThat(client.call(server, ECHO, direct)).isEqualTo(direct);
        gate.open();
        assertThat(Await.result(bystander)).isEqualTo(5);
        assertThat(brokenLinks()).isEqualTo(before);
        Await.until("all staging memory is back", () -> BorrowedBuffers.bytesOfAllCalls() == 0);
    }

    @Test
    void whatDoesNotFitIsAChunkError() throws Exception {
        RdsAddress server = serve(Store.server().maxMessageBytes(100_000));
        RpcClient client = client();
        assertFails(Reason.CHUNK_ERROR, true, client.callAsync(server, ECHO, Store.direct(100_000)));
        CallOptions small = CallOptions.DEFAULT.withResultBuffers(ByteBuffer.allocateDirect(LENGTH - 1));
        assertFails(Reason.CHUNK_ERROR, true, client.callAsync(server, ECHO, Store.direct(LENGTH), small));
        assertWorks(client, server);
    }
}
