package io.rds4j.trials.faults;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.rpc.CallOptions;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.support.BorrowedBuffers;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import io.rds4j.trials.Child;
import io.rds4j.trials.jvm.HeapHog;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The JVM of {@link CallMemoryTrial}: a server and two clients, with default settings. */
public final class Callers {
    private static final Program PROGRAM = new Program(0x2000_0001, 1);
    private static final XdrCodec<ByteBuffer> BYTES = Xdr.bulk(15 << 20);
    private static final Procedure<ByteBuffer, ByteBuffer> ECHO = PROGRAM.procedure(1, BYTES, BYTES);
    private static final Procedure<ByteBuffer, ByteBuffer> ECHO_POOLED = PROGRAM.procedure(2, BYTES, BYTES);
    private static final Procedure<Integer, ByteBuffer> GET = PROGRAM.procedure(3, Xdr.INT, BYTES);
    private static final Procedure<Integer, Integer> INCREMENT = PROGRAM.procedure(4, Xdr.INT, Xdr.INT);
    private static final Procedure<Integer, ByteBuffer> GET_STORED = PROGRAM.procedure(5, Xdr.INT, BYTES);
    private static final Procedure<ByteBuffer, ByteBuffer> EXPAND = PROGRAM.procedure(6, BYTES, BYTES);
    private static final int EXPANDED_BYTES = 3_000_000;
    private static final CallOptions BRIEFLY = CallOptions.DEFAULT.withTimeout(Duration.ofMillis(500));
    private static final long FULL_MILLIS = 1500;

    private final ByteBuffer stored = ByteBuffer.allocate(6_000_000);
    private final List<RpcClient> clients;
    private final RdsAddress server;
    private volatile CompletableFuture<?> gate = CompletableFuture.completedFuture(null);
    private volatile boolean loading;
    private volatile Throwable wrong;

    private Callers(String kind) throws IOException {
        server = RpcServer.builder()
                .handle(ECHO, (bytes, caller) -> {
                    gate.join();
                    return bytes;
                })
                .handle(PROGRAM.procedure(2, Xdr.pooled(15 << 20), Xdr.pooled(15 << 20)), (bytes, caller) -> bytes)
                .handle(GET, (length, caller) -> ByteBuffer.allocate(length))
                .handle(GET_STORED, (length, caller) -> stored.slice(0, length))
                .handle(EXPAND, (bytes, caller) -> stored.slice(0, EXPANDED_BYTES))
                .handle(INCREMENT, (number, caller) -> number + 1)
                .open(carrier(kind), 0)
                .address();
        Carrier near = carrier(kind);
        clients = List.of(RpcClient.open(near), RpcClient.open(near));
    }

    public static void main(String[] arguments) throws Exception {
        Callers callers = new Callers(arguments[0]);
        Child.serve(words -> {
            try {
                return callers.answer(words);
            } catch (RpcException failure) {
                return failure.reason() + ": " + failure.getMessage();
            }
        });
    }

    private static Carrier carrier(String kind) throws IOException {
        return switch (kind) {
            case "rds" -> Carrier.rds(RdsNode.open("127.0.0.1@0"));
            case "rdma" -> Carrier.rdma(NodeAddress.parse("127.0.0.1@0"), "soft");
            default -> Carrier.tcp();
        };
    }

    private String answer(String[] words) throws Exception {
        return switch (words[0]) {
            case "burst" -> burst(words[1].equals("pooled") ? ECHO_POOLED : ECHO, 900_000);
            case "expand" -> expand();
            case "calls" -> burst(ECHO, 70_000);
            case "flood" -> flood(Integer.parseInt(words[1]), Integer.parseInt(words[2]));
            case "headers" -> queueHeaders();
            case "gets" -> gets(Integer.parseInt(words[1]));
            case "lent" -> "" + BorrowedBuffers.bytesOfAllCalls();
            case "echo" -> {
                ByteBuffer sent = random(Integer.parseInt(words[1]));
                yield clients.get(0).call(server, ECHO, sent).equals(sent) ? "right" : "wrong";
            }
            case "get" -> "got " + clients.get(0).call(server, GET, Integer.parseInt(words[1]));
            case "allocate" ->
                ByteBuffer.allocateDirect(Integer.parseInt(words[1])).isDirect() ? "done" : "";
            default -> fillHeapUnderLoad();
        };
    }

    /** Starts calls of many sizes at once. */
    private String burst(Procedure<ByteBuffer, ByteBuffer> echo, int largest) throws Exception {
        ByteBuffer bytes = random(largest);
        Random lengths = new Random(1);
        List<CompletableFuture<Boolean>> calls = new ArrayList<>();
        for (int i = 0; i < 60; i++) {
            ByteBuffer sent = bytes.slice(i, lengths.nextInt(largest - i));
            calls.add(clients.get(i % 2).callAsync(server, echo, sent).thenApply(sent::equals));
        }
        return calls.stream().allMatch(CompletableFuture::join) ? "all right" : "some wrong";
    }

    /** Each result fits only once the arguments of the calls behind it have given up their direct memory. */
    private String expand() {
        ByteBuffer argument = ByteBuffer.allocate(500_000);
        List<CompletableFuture<Integer>> calls = IntStream.range(0, 40)
                .mapToObj(i ->
                        clients.get(i % 2).callAsync(server, EXPAND, argument).thenApply(ByteBuffer::remaining))
                .toList();
        return calls.stream().allMatch(call -> call.join() == EXPANDED_BYTES) ? "all right" : "some wrong";
    }

    /** Starts calls that hold several heaps between them. No handler returns until all have started. */
    private String flood(int count, int length) {
        List<CompletableFuture<String>> calls = new ArrayList<>();
        gate = new CompletableFuture<>();
        for (int i = 0; i < count; i++) {
            int number = i;
            calls.add(clients.get(0)
                    .callAsync(server, ECHO, ByteBuffer.allocate(length).putInt(0, number))
                    .handle((echo, failure) -> failure == null
                            ? echo.remaining() == length && echo.getInt(0) == number ? "right" : "wrong"
                            : failure instanceof RpcException refusal
                                            && refusal.reason() == RpcException.Reason.BUSY
                                            && !refusal.mayHaveRun()
                                    ? "busy"
                                    : failure.toString()));
        }
        gate.complete(null);
        return calls.stream().map(CompletableFuture::join).distinct().collect(Collectors.joining(" or "));
    }

    /** Starts small calls with large headers, for a node that is down, until one fails. */
    private String queueHeaders() throws IOException {
        RdsAddress down;
        try (RdsNode node = RdsNode.open("127.0.0.1@0")) {
            down = node.address().port(4000);
        }
        CompletableFuture<Integer> call;
        do {
            call = clients.get(0).callAsync(down, INCREMENT, 1, CallOptions.DEFAULT.withHeader("a", "x".repeat(8000)));
        } while (!call.isDone());
        return call.handle(
                        (result, failure) -> ((RpcException) failure).reason().name())
                .join();
    }

    /** Asks for several heaps of results at once. */
    private String gets(int length) {
        List<CompletableFuture<Integer>> calls = IntStream.range(0, 40)
                .mapToObj(i ->
                        clients.get(0).callAsync(server, GET_STORED, length).thenApply(ByteBuffer::remaining))
                .toList();
        return calls.stream().allMatch(call -> call.join() == length) ? "all right" : "some wrong";
    }

    private String fillHeapUnderLoad() throws Exception {
        burst(ECHO, 70_000);
        ByteBuffer bytes = random(40_000);
        loading = true;
        List<Thread> load = new ArrayList<>();
        for (RpcClient client : clients) {
            load.add(new Thread(() -> callUntilStopped(client, bytes)));
            load.add(new Thread(() -> callAsyncUntilStopped(client, bytes)));
        }
        load.forEach(Thread::start);
        Thread.sleep(200);
        HeapHog.fillFor(FULL_MILLIS);
        Thread.sleep(200);
        loading = false;
        for (Thread thread : load) {
            thread.join();
        }
        if (wrong != null) {
            wrong.printStackTrace();
            return wrong.toString();
        }
        return "no call threw an error or hung, and no thread died";
    }

    /** It allocates nothing itself, so any error is a call's. */
    private void callUntilStopped(RpcClient client, ByteBuffer bytes) {
        for (boolean small = true; loading; small = !small) {
            try {
                if (small
                        ? client.call(server, INCREMENT, 1, BRIEFLY) != 2
                        : !client.call(server, ECHO, bytes, BRIEFLY).equals(bytes)) {
                    wrong = new AssertionError("a result is wrong");
                }
            } catch (RpcException refused) {
                // As it promises.
            } catch (RuntimeException | Error failure) {
                wrong = failure;
            }
        }
    }

    private void callAsyncUntilStopped(RpcClient client, ByteBuffer bytes) {
        while (loading) {
            try {
                try {
                    client.callAsync(server, ECHO, bytes, BRIEFLY).get(60, TimeUnit.SECONDS);
                } catch (ExecutionException failed) {
                    if (!(failed.getCause() instanceof RpcException)) {
                        wrong = failed;
                    }
                }
            } catch (OutOfMemoryError full) {
                // There was no room for the future, or for the wait on it.
            } catch (TimeoutException | InterruptedException | RuntimeException failure) {
                wrong = failure;
            }
        }
    }

    private static ByteBuffer random(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return ByteBuffer.wrap(bytes);
    }
}
