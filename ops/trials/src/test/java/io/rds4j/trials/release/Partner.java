package io.rds4j.trials.release;

import io.rds4j.ControlMessage.RdmaDest;
import io.rds4j.Counter;
import io.rds4j.Datagram;
import io.rds4j.Delivery;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RegionOption;
import io.rds4j.RemoteBuffer;
import io.rds4j.SendStatus;
import io.rds4j.TransportKind;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.trials.Child;
import io.rds4j.trials.Nodes;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

/** One side of {@link ReleaseTrial}. It runs on the release's jars too, so it may use only their public API. */
public final class Partner {
    static final int DATAGRAMS = 6_000;
    static final int RESETS = 5;

    private static final int CALL_PORT = 4001;
    private static final int BULK_BYTES = 300_000;
    private static final Duration TIMEOUT = Duration.ofSeconds(60);
    private static final Procedure<ByteBuffer, ByteBuffer> ECHO =
            new Program(0x2000_0001, 1).procedure(1, Xdr.bulk(BULK_BYTES), Xdr.bulk(BULK_BYTES));

    private final RdsNode node;
    private final RdsSocket socket;
    private final RpcServer server;
    private final List<FutureTask<?>> streams = new ArrayList<>();
    private Datagram hello;

    private Partner(RdsNode node) throws Exception {
        this.node = node;
        socket = node.bind(4000);
        socket.setSendTimeout(TIMEOUT);
        socket.setReceiveTimeout(TIMEOUT);
        server = RpcServer.builder().handle(ECHO, (bytes, caller) -> bytes).open(Carrier.rds(node), CALL_PORT);
    }

    /** Takes the transport, and whether it listens. */
    public static void main(String[] arguments) throws Exception {
        RdsNode.Builder builder = Nodes.over(TransportKind.valueOf(arguments[0]));
        Child.serve(new Partner((Boolean.parseBoolean(arguments[1]) ? builder : builder.dialOnly()).open())::answer);
    }

    private Object answer(String[] words) throws Exception {
        return switch (words[0]) {
            case "origin" ->
                node.getClass().getProtectionDomain().getCodeSource().getLocation();
            case "address" -> socket.localAddress();
            case "hello" -> sayHello(RdsAddress.parse(words[1]));
            case "meet" -> meet();
            case "stream" -> streams.addAll(List.of(start(this::send), start(this::receive)));
            case "finish" -> finish();
            case "retransmissions" -> node.statistics().get(Counter.RETRANSMISSIONS);
            case "lower-limit" -> lowerLimit();
            case "congest" -> congest();
            case "take" -> socket.receive().bytes().length;
            case "use-region" -> useRegion();
            case "call" -> call();
            case "close" -> close();
            default -> throw new IllegalArgumentException(words[0]);
        };
    }

    private Object sayHello(RdsAddress to) throws Exception {
        ByteBuffer memory =
                ByteBuffer.allocateDirect(BULK_BYTES).put(random(BULK_BYTES, 1)).flip();
        RdmaDest offer = new RdmaDest(
                socket.getRegion(memory, RegionOption.READ, RegionOption.WRITE).cookie());
        return socket.sendmsg(new OutgoingMessage().to(to).with(offer));
    }

    private RdsAddress meet() throws Exception {
        hello = socket.receive();
        return hello.source();
    }

    private static FutureTask<?> start(Callable<?> work) {
        FutureTask<?> task = new FutureTask<>(work);
        new Thread(task).start();
        return task;
    }

    private Void send() throws Exception {
        for (int index = 0; index < DATAGRAMS; index++) {
            socket.send(numbered(index), hello.source());
            if (index % (DATAGRAMS / RESETS) == DATAGRAMS / RESETS / 2) {
                // The link may still be down from the last reset, and each must break one.
                while (node.resetConnections() == 0) {
                    Thread.sleep(1);
                }
            }
        }
        return null;
    }

    private Void receive() throws Exception {
        for (int index = 0; index < DATAGRAMS; index++) {
            Datagram datagram = socket.receive();
            if (!datagram.source().equals(hello.source())
                    || !ByteBuffer.wrap(datagram.bytes()).equals(numbered(index))) {
                throw new AssertionError("datagram " + index + " is not the one that was sent: " + datagram);
            }
        }
        return null;
    }

    private long finish() throws Exception {
        for (FutureTask<?> stream : streams) {
            stream.get();
        }
        return socket.drain(TIMEOUT).count(Delivery.DELIVERED);
    }

    private int lowerLimit() {
        socket.setReceiveLimit(1);
        return socket.receiveLimit();
    }

    /** Waits for the other side's port to clear, congests it, and returns what becomes of one more send. */
    private SendStatus congest() throws Exception {
        socket.sendWithReceipt(ByteBuffer.allocate(0), hello.source()).get();
        return socket.trySend(ByteBuffer.allocate(0), hello.source());
    }

    private boolean useRegion() throws Exception {
        RemoteBuffer remote = socket.remote(hello.source(), hello.cookie().orElseThrow());
        ByteBuffer before = ByteBuffer.allocateDirect(BULK_BYTES);
        ByteBuffer after = ByteBuffer.allocate(BULK_BYTES);
        remote.read(0, before);
        remote.write(0, random(BULK_BYTES, 2));
        remote.read(0, after);
        return before.flip().equals(random(BULK_BYTES, 1)) && after.flip().equals(random(BULK_BYTES, 2));
    }

    /** Makes one call inline, and one by chunks. */
    private boolean call() throws Exception {
        RdsAddress to = hello.source().node().port(CALL_PORT);
        try (RpcClient client = RpcClient.open(Carrier.rds(node))) {
            return client.call(to, ECHO, random(100, 3)).equals(random(100, 3))
                    && client.call(to, ECHO, random(BULK_BYTES, 4)).equals(random(BULK_BYTES, 4));
        }
    }

    private String close() throws Exception {
        boolean extra = socket.tryReceive(ByteBuffer.allocate(RdsSocket.MAX_DATAGRAM_BYTES)) != null;
        server.close();
        node.close();
        return extra ? "a datagram came twice" : "closed";
    }

    /** Mostly small, so that they are bundled; some empty, some of several fragments, and some as large as can be. */
    private static ByteBuffer numbered(int index) {
        if (index % 1_000 == 590) {
            return random(RdsSocket.MAX_DATAGRAM_BYTES, index);
        }
        return random(index % 16 == 15 ? 20_000 + index : index % 200, index);
    }

    private static ByteBuffer random(int size, long seed) {
        byte[] bytes = new byte[size];
        new SplittableRandom(seed).nextBytes(bytes);
        return ByteBuffer.wrap(bytes);
    }
}
