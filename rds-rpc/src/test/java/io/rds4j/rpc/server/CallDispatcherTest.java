package io.rds4j.rpc.server;

import static io.rds4j.rpc.contract.Messages.bytesOf;
import static io.rds4j.rpc.contract.Messages.call;
import static io.rds4j.rpc.contract.Messages.inline;
import static io.rds4j.rpc.contract.Messages.words;
import static io.rds4j.rpc.contract.Store.HOLD;
import static io.rds4j.rpc.contract.Store.INCREMENT;
import static io.rds4j.rpc.contract.Store.PROGRAM;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.testing.Await;
import io.rds4j.rpc.Caller;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.chunk.CarrierProfile;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.contract.Gate;
import io.rds4j.rpc.spi.ServerLimits;
import io.rds4j.rpc.support.BorrowedBuffers;
import io.rds4j.rpc.support.MemoryLimits;
import io.rds4j.rpc.support.Scheduler;
import io.rds4j.rpc.xdr.DeferredBytes;
import io.rds4j.rpc.xdr.PooledBytes;
import io.rds4j.rpc.xdr.Xdr;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A server's limits, on a carrier that sends nothing. A client is only a name. */
class CallDispatcherTest {
    private static final RdsAddress ADDRESS = NodeAddress.parse("127.0.0.1").port(1);
    private static final int MAX_MESSAGE = 16 << 20;

    /** A client may reserve four of these, the next two, and two more one each. */
    private static final int LARGE = MAX_MESSAGE - 44;

    private static final Procedure<DeferredBytes, Integer> HOLD_LARGE =
            PROGRAM.procedure(9, Xdr.deferred(LARGE), Xdr.INT);
    private static final Procedure<DeferredBytes, Integer> READ = PROGRAM.procedure(10, Xdr.deferred(LARGE), Xdr.INT);
    private static final Procedure<PooledBytes, Integer> FETCH = PROGRAM.procedure(11, Xdr.pooled(LARGE), Xdr.INT);

    private enum End {
        REPLIED,
        DROPPED,
        REFUSED
    }

    private final Gate gate = new Gate();
    private final AtomicInteger failingStarts = new AtomicInteger();
    private final Map<String, ClientAccount> accounts = new HashMap<>();
    private CallDispatcher dispatcher;

    private void start(int handlers, int calls, Duration timeout) {
        List<HandlerBinding<?, ?>> bindings = List.of(
                new HandlerBinding<>(HOLD, gate),
                new HandlerBinding<>(INCREMENT, (number, caller) -> number + 1),
                new HandlerBinding<>(HOLD_LARGE, (bytes, caller) -> gate.handle(0, caller)),
                new HandlerBinding<>(READ, (bytes, caller) -> bytes.read(ByteBuffer.allocate(4))),
                new HandlerBinding<>(FETCH, (bytes, caller) -> bytes.length()));
        dispatcher = new CallDispatcher(
                new NoCarrier(),
                new ProcedureTable(
                        bindings,
                        caller -> true,
                        List.of(),
                        (address, credential, context) -> new Caller(address, credential)),
                new ServerLimits(MAX_MESSAGE, handlers, calls, 1, timeout.toNanos()),
                new Scheduler(null),
                new Scheduler.Pool(Executors.newCachedThreadPool(this::newHandlerThread)));
    }

    private Thread newHandlerThread(Runnable body) {
        if (failingStarts.getAndDecrement() > 0) {
            throw new OutOfMemoryError("unable to create native thread");
        }
        return Threads.daemon("handler", body);
    }

    @AfterEach
    void close() throws Exception {
        gate.open();
        dispatcher.close(0, false);
        Await.until("all staging memory is back", () -> BorrowedBuffers.bytesOfAllCalls() == 0);
    }

    @Test
    void oneClientMayHaveThreeQuartersOfTheCalls() throws Exception {
        start(4, 8, Await.TIMEOUT);
        assertThat(refused(hold("a", 8, 100))).isEqualTo(2);
        assertEnds(End.REPLIED, List.of(increment("b")));
    }

    @Test
    void aFailedThreadStartLosesNeitherTheCallNorItsSlot() throws Exception {
        start(1, 8, Await.TIMEOUT);
        failingStarts.set(2);
        assertEnds(End.REPLIED, List.of(increment("a"), increment("b")));
        assertThat(failingStarts).hasNegativeValue();
        assertEnds(End.REPLIED, List.of(increment("a")));
    }

    @Test
    void onlySoManyCallsOfOneClientWait() throws Exception {
        start(4, 4000, Await.TIMEOUT);
        assertThat(refused(hold("a", 3 + 1024 + 5, 100))).isEqualTo(5);
        assertEnds(End.REPLIED, List.of(increment("b")));
    }

    @Test
    void inlineBytesAreLimitedForEachClientAndForAll() throws Exception {
        start(1, 1000, Await.TIMEOUT);
        List<Request> first = hold("a", 1 + 32 + 2, 1 << 20);
        assertThat(refused(first)).isEqualTo(2);
        assertThat(refused(hold("b", 32, 1 << 20))).isZero();
        assertThat(refused(hold("c", 32, 1 << 20))).isZero();
        assertThat(refused(hold("d", 32, 1 << 20))).isEqualTo(1);
        gate.open();
        assertEnds(End.REPLIED, first.subList(0, 33));
        assertEnds(End.REPLIED, hold("a", 16, 1 << 20));
    }

    @Test
    void callsThatWaitForMemoryHoldNoSlotAndRunWhenItComesFree() throws Exception {
        start(9, 1000, Await.TIMEOUT);
        List<List<Request>> calls = List.of("a", "b", "c", "d", "e").stream()
                .map(client -> large(client, HOLD_LARGE, 6))
                .toList();
        gate.awaitArrivals(8);
        assertEnds(End.REPLIED, List.of(increment("f")));
        assertThat(gate.arrivals()).isEqualTo(8);
        gate.open();
        for (List<Request> ofOne : calls) {
            assertEnds(End.REPLIED, ofOne);
        }
    }

    @Test
    void aWaitForMemoryEndsInARefusal() throws Exception {
        start(64, 1000, Await.BRIEFLY);
        List<Request> calls = large("a", HOLD_LARGE, 6);
        assertEnds(End.REFUSED, calls.subList(4, 6));
        gate.open();
        assertEnds(End.REPLIED, calls.subList(0, 4));
    }

    @Test
    void unwantedCallsGiveUpTheirTurnsAndTheirMemory() throws Exception {
        start(1, 1000, Await.TIMEOUT);
        List<Request> calls = large("a", HOLD_LARGE, 7);
        calls.subList(1, 6).forEach(request -> request.wanted = false);
        dispatcher.dropUnwanted(accounts.get("a"));
        assertEnds(End.DROPPED, calls.subList(1, 6));
        gate.open();
        assertEnds(End.REPLIED, List.of(calls.get(0), calls.get(6)));
        assertThat(gate.arrivals()).isEqualTo(2);
    }

    @Test
    void aFetchHoldsItsMemoryUntilItHasEndedButNoSlot() throws Exception {
        start(1, 1000, Await.TIMEOUT);
        List<Request> fetching = large("a", FETCH, 4);
        Runnable fail = Await.result(fetching.get(0).onSettled);

        Request next = large("a", HOLD_LARGE, 1).get(0);
        assertEnds(End.REPLIED, List.of(increment("a")));

        assertThat(gate.arrivals()).isZero();
        gate.open();
        fail.run();
        assertEnds(End.REPLIED, List.of(fetching.get(0), next));
        for (Request request : fetching.subList(1, 4)) {
            Await.result(request.onSettled).run();
        }
        assertEnds(End.REPLIED, fetching);
    }

    @Test
    void aFailedReadReturnsToItsHandlerOnlyOnceNothingCanWriteToTheBuffer() throws Exception {
        start(2, 1000, Await.TIMEOUT);
        Request failed = large("a", READ, 1).get(0);
        Runnable settle = Await.result(failed.onSettled);

        assertEnds(End.REPLIED, List.of(increment("a")));
        assertThat(failed.end).isNotDone();

        settle.run();
        assertEnds(End.REPLIED, List.of(failed));
    }

    private Request increment(String client) {
        return submit(client, bytesOf(inline(1, 1), call(1, INCREMENT, 1)));
    }

    /** The messages share their bytes, and each counts in full. */
    private List<Request> hold(String client, int count, int bytes) {
        ByteBuffer message = ByteBuffer.allocate(Math.max(100, bytes - MemoryLimits.CALL_OVERHEAD_BYTES))
                .put(0, bytesOf(inline(1, 1), call(1, HOLD, 1)).array());
        return IntStream.range(0, count)
                .mapToObj(i -> submit(client, message.duplicate()))
                .toList();
    }

    private List<Request> large(String client, Procedure<?, ?> procedure, int count) {
        ByteBuffer message = bytesOf(words(1, 1, 1, 0, 1, 44, 0x1234, LARGE, 0, 0, 0, 0, 0), call(1, procedure, LARGE));
        return IntStream.range(0, count)
                .mapToObj(i -> submit(client, message.duplicate()))
                .toList();
    }

    private Request submit(String client, ByteBuffer message) {
        Request request = new Request(accounts.computeIfAbsent(client, unused -> new ClientAccount(0)));
        dispatcher.submit(message, request);
        return request;
    }

    private static long refused(List<Request> requests) {
        return requests.stream()
                .filter(request -> request.end.getNow(null) == End.REFUSED)
                .count();
    }

    private static void assertEnds(End end, List<Request> requests) throws Exception {
        for (Request request : requests) {
            assertThat(Await.result(request.end)).isEqualTo(end);
        }
    }

    /** Its transfers fail when the test says. */
    private static final class Request extends ReplyChannel {
        final CompletableFuture<End> end = new CompletableFuture<>();
        final CompletableFuture<Runnable> onSettled = new CompletableFuture<>();
        volatile boolean wanted = true;

        Request(ClientAccount client) {
            super(ADDRESS, client, 1024);
        }

        @Override
        public boolean isWanted() {
            return wanted;
        }

        @Override
        public void transfer(List<Transfer> transfers, boolean read, Consumer<IOException> onEnded) {
            onSettled.complete(() -> onEnded.accept(new IOException("as the test asks")));
        }

        @Override
        public boolean tryBegin(int xid, boolean needsHandles) {
            return true;
        }

        @Override
        public void turnAway(int xid, Obstacle obstacle) {
            refuse();
        }

        @Override
        public void reply(ByteBuffer message) {
            end.complete(End.REPLIED);
        }

        @Override
        public void drop() {
            end.complete(End.DROPPED);
        }

        @Override
        public void abort() {
            drop();
        }

        @Override
        public void refuse() {
            end.complete(End.REFUSED);
        }
    }

    private static final class NoCarrier implements ServerCarrier {
        @Override
        public RdsAddress address() {
            return ADDRESS;
        }

        @Override
        public CarrierProfile profile() {
            return new CarrierProfile(1024, 1, 1024, 1);
        }

        @Override
        public void start(CallDispatcher started) {}

        @Override
        public BooleanSupplier flush() {
            return () -> true;
        }

        @Override
        public BooleanSupplier sayGoodbye() {
            return flush();
        }

        @Override
        public void close() {}
    }
}
