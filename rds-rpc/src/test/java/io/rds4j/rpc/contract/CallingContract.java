package io.rds4j.rpc.contract;

import static io.rds4j.rpc.contract.Store.ECHO;
import static io.rds4j.rpc.contract.Store.ECHO_WHOLE;
import static io.rds4j.rpc.contract.Store.HOLD;
import static io.rds4j.rpc.contract.Store.INCREMENT;
import static io.rds4j.rpc.contract.Store.PROGRAM;
import static io.rds4j.rpc.contract.Store.PUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.AddressInUseException;
import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Task;
import io.rds4j.rpc.CallOptions;
import io.rds4j.rpc.Caller;
import io.rds4j.rpc.Credential;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.xdr.DeferredBytes;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Calls that get their replies, on any carrier. */
public abstract class CallingContract extends Ends {
    /** Around each carrier's threshold and inline limit, and mostly not whole words. */
    private static final int[] LENGTHS = {0, 1, 2047, 2048, 3990, 4097, 32_768, 65_450, 65_537, (1 << 20) + 1};

    /** Two bulk items, with fields before, between and after. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    public record Pair(String name, ByteBuffer first, byte[] note, ByteBuffer second, int last) {
        static final XdrCodec<Pair> CODEC =
                Xdr.record(Pair.class, Xdr.string(9), Xdr.bulk(99_999), Xdr.opaque(99_999), Xdr.bulk(99_999), Xdr.INT);
    }

    /** Returns a name of the host that both ends are on. */
    protected String hostName() {
        return "localhost";
    }

    @Test
    void oneClientCallsSeveralServersByAddressOrName() throws Exception {
        RdsAddress first = serve(Store.server());
        RdsAddress second = serve(Store.server().handle(HOLD, (number, caller) -> -number));
        RpcClient client = client();
        assertWorks(client, new NodeAddress(hostName(), first.node().nodePort()).port(first.port()));
        assertWorks(client, first);
        assertThat(client.call(second, HOLD, 7)).isEqualTo(-7);
        assertThat(Await.result(client.callAsync(second, INCREMENT, 1))).isEqualTo(2);
        assertThat(client.call(first, PROGRAM.ping(), null)).isNull();
        assertThatThrownBy(() -> open(Store.server(), first.port())).isInstanceOf(AddressInUseException.class);
    }

    @Test
    void aDependentActionThatBlocksHoldsUpNoOtherCall() throws Exception {
        CompletableFuture<Integer> answer = new CompletableFuture<>();
        CompletableFuture<Void> blocked = new CompletableFuture<>();
        CompletableFuture<Void> release = new CompletableFuture<>();
        RdsAddress server = serve(Store.server().handle(HOLD, (number, caller) -> answer.join()));
        RpcClient client = client();
        CompletableFuture<Void> action = client.callAsync(server, HOLD, 1).thenRun(() -> {
            blocked.complete(null);
            release.join();
        });
        answer.complete(1);
        Await.result(blocked);

        assertThat(Await.result(client.callAsync(server, INCREMENT, 1))).isEqualTo(2);

        release.complete(null);
        Await.result(action);
    }

    @Test
    void bulkItemsOfEverySizeRoundTrip() throws Exception {
        RdsAddress server = serve(Store.server());
        RpcClient client = client();
        for (int length : LENGTHS) {
            ByteBuffer heap = ByteBuffer.wrap(Store.bytes(length));
            assertThat(client.call(server, ECHO, heap)).isEqualTo(heap);
            ByteBuffer direct = Store.direct(length).asReadOnlyBuffer();
            ByteBuffer into = ByteBuffer.allocateDirect(length + 16).position(8);
            ByteBuffer result = client.call(server, ECHO, direct, CallOptions.DEFAULT.withResultBuffers(into));
            assertThat(result).isEqualTo(heap).isEqualTo(into.slice(8, length));
            assertThat(direct.remaining()).isEqualTo(length);
            assertThat(List.of(into.getLong(0), into.getLong(8 + length))).containsOnly(0L);
        }
    }

    @Test
    void longCallsAndLongRepliesArriveWhole() throws Exception {
        RdsAddress server = serve(Store.server());
        RpcClient client = client();
        for (int length : new int[] {0, 3990, 4097, 65_450, 200_001}) {
            assertThat(client.call(server, ECHO_WHOLE, Store.bytes(length))).isEqualTo(Store.bytes(length));
        }
    }

    @Test
    void aMessageOfTheLargestSizeRoundTrips() throws Exception {
        int length = (16 << 20) - 44; // The rest is the call's header and the item's length.
        Procedure<ByteBuffer, ByteBuffer> echo = PROGRAM.procedure(9, Xdr.bulk(1 << 30), Xdr.bulk(length));
        RdsAddress server = serve(Store.server().handle(echo, (bytes, caller) -> bytes));
        RpcClient client = client();
        ByteBuffer sent = ByteBuffer.wrap(Store.bytes(length));
        assertThat(client.call(server, echo, sent).mismatch(sent)).isEqualTo(-1);
        assertThat(assertFails(Reason.BAD_CALL, false, client.callAsync(server, echo, ByteBuffer.allocate(length + 1))))
                .hasMessageContaining("limit of 16777216 bytes; see maxMessageBytes");
    }

    @Test
    void oneWayCallsRunInOrderAndBeforeTheCallThatFollows() throws Exception {
        Procedure<Integer, Void> append = PROGRAM.oneWay(9, Xdr.INT);
        List<Integer> log = new ArrayList<>();
        RdsAddress server = serve(Store.server()
                .handle(append, (number, caller) -> {
                    log.add(gate.handle(number, caller));
                    return null;
                })
                .handle(HOLD, (number, caller) -> log.size()));
        RpcClient client = clientOf(server);
        List<Integer> numbers = IntStream.range(0, 1000).boxed().toList();
        List<CompletableFuture<Void>> batch =
                numbers.stream().map(i -> client.callAsync(server, append, i)).toList();
        CompletableFuture<Integer> flush = client.callAsync(server, HOLD, 0);
        gate.awaitArrivals(1);
        assertWorks(client(), server);
        assertThat(gate.arrivals()).isEqualTo(1);
        gate.open();
        assertThat(Await.result(flush)).isEqualTo(1000);
        assertThat(log).isEqualTo(numbers);
        for (CompletableFuture<Void> call : batch) {
            assertThat(Await.result(call)).isNull();
        }
    }

    @Test
    void severalBulkItemsKeepTheirOrder() throws Exception {
        Procedure<Pair, Pair> swap = PROGRAM.procedure(9, Pair.CODEC, Pair.CODEC);
        RdsAddress server = serve(Store.server()
                .handle(
                        swap,
                        (pair, caller) -> new Pair(
                                pair.name, /* first= */ pair.second, pair.note, /* second= */ pair.first, pair.last)));
        RpcClient client = client();
        for (int noteLength : new int[] {3, 70_001}) {
            Pair sent = new Pair("odd", Store.direct(40_001), Store.bytes(noteLength), Store.direct(50_002), 7);
            Pair got = client.call(server, swap, sent);
            assertThat(List.of(got.name, got.second, got.first, got.last))
                    .containsExactly("odd", sent.first, sent.second, 7);
            assertThat(got.note).isEqualTo(sent.note);
        }
    }

    @Test
    void aHandlerFetchesDeferredBytesInPieces() throws Exception {
        ByteBuffer stored = ByteBuffer.allocate(150_001);
        RdsAddress server = serve(Store.server().handle(PUT, (bytes, caller) -> {
            int first = bytes.read(stored.limit(70_001));
            return first + bytes.read(stored.clear().position(first));
        }));
        ByteBuffer sent = Store.direct(150_001);
        assertThat(client().call(server, PUT, DeferredBytes.of(sent))).isEqualTo(150_001);
        assertThat(stored.flip()).isEqualTo(sent);
    }

    @Test
    void handlersSeeCredentialsAndAServerCanRefuseThem() throws Exception {
        Credential root = new Credential.Sys("höst", 0, -2, List.of(4, 24));
        Credential guest = new Credential.Sys("", 1000, 1000, List.of());
        List<Caller> callers = new CopyOnWriteArrayList<>();
        RdsAddress server = serve(Store.server()
                .admit(caller -> caller.credential() instanceof Credential.Sys)
                .handle(HOLD, (number, caller) -> callers.add(caller) ? number : 0));
        RpcClient client = client(RpcClient.builder().credential(root));
        client.call(server, HOLD, 1);
        client.call(server, HOLD, 2, CallOptions.DEFAULT.withCredential(guest));
        CallOptions anonymous = CallOptions.DEFAULT.withCredential(Credential.NONE);
        assertFails(Reason.AUTH_ERROR, false, () -> client.call(server, HOLD, 3, anonymous));
        client.call(server, PROGRAM.ping(), null, anonymous);
        assertThat(callers).extracting(Caller::credential).containsExactly(root, guest);
        assertThat(callers.get(0).address().node().host())
                .isEqualTo(InetAddress.getByName(hostName()).getHostAddress());
    }

    @Test
    void eachRefusalHasItsReasonAndTheServerGoesOn() throws Exception {
        RdsAddress server = serve(Store.server()
                .handle(new Program(PROGRAM.number(), -1).procedure(1, Xdr.INT, Xdr.INT), gate)
                .handle(HOLD, (number, caller) -> {
                    throw new StackOverflowError("as the test asks");
                }));
        RpcClient client = client();
        assertFails(Reason.PROGRAM_UNAVAILABLE, false, client.callAsync(server, new Program(7, 2).ping(), null));
        Program older = new Program(PROGRAM.number(), 1);
        assertThat(assertFails(Reason.VERSION_MISMATCH, false, client.callAsync(server, older.ping(), null)))
                .hasMessageContaining("versions 2 to 4294967295");
        assertFails(
                Reason.PROCEDURE_UNAVAILABLE,
                false,
                client.callAsync(server, PROGRAM.procedure(99, Xdr.INT, Xdr.INT), 1));
        assertFails(
                Reason.GARBAGE_ARGUMENTS, false, client.callAsync(server, PROGRAM.procedure(3, Xdr.INT, Xdr.INT), -4));
        assertFails(Reason.BAD_REPLY, true, client.callAsync(server, PROGRAM.procedure(1, Xdr.INT, Xdr.HYPER), 1));
        assertFails(Reason.SYSTEM_ERROR, true, client.callAsync(server, HOLD, 1));
        assertFails(Reason.BAD_CALL, false, client.callAsync(server, ECHO_WHOLE, new byte[Store.MOST_BYTES + 1]));
        assertWorks(client, server);
    }

    @Test
    void callsOvertakeSlowOnesAndQueueBeyondTheWindow() throws Exception {
        RdsAddress server = serve(gated());
        RpcClient client = clientOf(server);
        CompletableFuture<Integer> slow = client.callAsync(server, HOLD, 5);
        List<CompletableFuture<Integer>> quick = IntStream.range(0, 300)
                .mapToObj(i -> client.callAsync(server, INCREMENT, i))
                .toList();
        for (int i = 0; i < quick.size(); i++) {
            assertThat(Await.result(quick.get(i))).isEqualTo(i + 1);
        }
        assertThat(slow).isNotDone();
        gate.open();
        assertThat(Await.result(slow)).isEqualTo(5);
    }

    @Test
    void threadsShareAClientAndEachGetsItsOwnReplies() throws Exception {
        RdsAddress server = serve(Store.server());
        RpcClient client = client();
        List<Task> tasks = new ArrayList<>();
        for (int thread = 0; thread < 6; thread++) {
            int base = thread * 1000;
            ByteBuffer own = Store.direct(40_000 + thread);
            tasks.add(rig.start(() -> {
                for (int i = base; i < base + 30; i++) {
                    int next = i % 3 == 0
                            ? Await.result(client.callAsync(server, INCREMENT, i))
                            : client.call(server, INCREMENT, i);
                    assertThat(next).isEqualTo(i + 1);
                }
                assertThat(client.call(server, ECHO, own)).isEqualTo(own);
            }));
        }
        for (Task task : tasks) {
            task.join();
        }
    }

    @Test
    void aDependentActionMayMakeABlockingCall() throws Exception {
        RdsAddress server = serve(gated());
        RpcClient client = client();
        CompletableFuture<Integer> second = new CompletableFuture<>();
        CompletableFuture<?> first = client.callAsync(server, HOLD, 1).thenAccept(number -> {
            try {
                second.complete(client.call(server, INCREMENT, number));
            } catch (Exception failure) {
                second.completeExceptionally(failure);
            }
        });
        gate.open();
        Await.result(first);
        assertThat(Await.result(second)).isEqualTo(2);
    }

    @Test
    @Tag("manyThreads")
    void aDependentActionAmongManyMayWaitForAFurtherCall() throws Exception {
        RdsAddress server = serve(Store.server());
        RpcClient client = clientOf(server);
        List<CompletableFuture<Integer>> chains = new ArrayList<>();
        for (int chain = 0; chain < 200; chain++) {
            CompletableFuture<Integer> count = client.callAsync(server, INCREMENT, 0);
            for (int step = 1; step < 20; step++) {
                boolean waits = chain % 50 == 0 && step % 5 == 0;
                count = count.thenCompose(number -> {
                    CompletableFuture<Integer> next = client.callAsync(server, INCREMENT, number);
                    return waits ? CompletableFuture.completedFuture(next.join()) : next;
                });
            }
            chains.add(count);
        }

        assertWorks(client, server);
        for (CompletableFuture<Integer> chain : chains) {
            assertThat(Await.result(chain)).isEqualTo(20);
        }
    }
}
