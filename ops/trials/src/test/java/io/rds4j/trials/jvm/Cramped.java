package io.rds4j.trials.jvm;

import io.rds4j.Delivery;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.TransportKind;
import java.io.File;
import java.nio.ByteBuffer;
import java.security.KeyStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** Programs that run short of memory. The arguments are which one, and tcp, soft or the path of a key store. */
public final class Cramped {
    static final String PASSWORD = "secret";

    private static final Duration TIMEOUT = Duration.ofSeconds(60);
    private static final int LONGEST = RdsSocket.MAX_DATAGRAM_BYTES;
    private static final List<ByteBuffer> DIRECT = new ArrayList<>();

    private static String transport;

    private Cramped() {}

    public static void main(String[] arguments) throws Exception {
        transport = arguments[1];
        switch (arguments[0]) {
            case "share" -> share();
            case "dead-peer" -> deadPeer();
            case "reopen" -> reopen();
            case "taken" -> taken();
            case "taken-first" -> takenFirst();
            case "heap" -> fullHeap();
            default -> throw new IllegalArgumentException(arguments[0]);
        }
        System.out.println("done");
        Runtime.getRuntime().halt(0);
    }

    /** Nodes that are full of datagrams for a dead peer leave room for others, and for the application. */
    private static void share() throws Exception {
        RdsNode first = builder().open();
        check(first.statistics().memoryLimit() == 5 << 20, "the default limit is half of the direct memory");
        RdsAddress dead = builder().build().address().port(4000);
        long held = 0;
        for (int i = 0; i < 6; i++) {
            RdsNode node = builder().open();
            for (int sockets = 0; sockets < 8; sockets++) {
                RdsSocket socket = node.bind(0);
                while (socket.trySend(ByteBuffer.allocate(1000), dead) == SendStatus.QUEUED) {}
            }
            held += node.statistics().sendMemory();
        }
        check(held < 10 << 20, "the nodes hold " + held);
        DIRECT.add(ByteBuffer.allocateDirect(1 << 20));
        exchange(bind(first), bind(builder().open()));
    }

    /** A dead peer holds all that the application has left to the node, and a live one is still served. */
    private static void deadPeer() throws Exception {
        DIRECT.add(ByteBuffer.allocateDirect(7 << 20));
        RdsNode node = builder().open();
        RdsSocket stuck = node.bind(0);
        RdsAddress dead = builder().build().address().port(4000);
        while (stuck.trySend(ByteBuffer.allocate(1000), dead) == SendStatus.QUEUED) {}
        exchange(bind(node), bind(builder().open()));
    }

    private static void reopen() throws Exception {
        for (int i = 0; i < 25; i++) {
            try (RdsNode one = builder().open();
                    RdsNode other = builder().open()) {
                pass(bind(one), bind(other), 3, LONGEST);
            }
        }
        DIRECT.add(ByteBuffer.allocateDirect(8 << 20));
    }

    /** A reader that has stopped holds its sender back, and loses nothing, with no direct memory left at all. */
    private static void taken() throws Exception {
        RdsSocket sender = bind(builder().open());
        RdsSocket receiver = bind(builder().open());
        takeDirectMemory();
        int queued = 0;
        while (sender.trySend(numbered(queued, 1000), receiver.localAddress()) == SendStatus.QUEUED) {
            check(++queued < 100_000, "the sender is held back");
        }
        receive(receiver, queued, 1000);
        exchange(sender, receiver);
        DIRECT.clear();
        exchange(sender, receiver);
    }

    /** Nothing can move until the application lets go, and then it does by itself. */
    private static void takenFirst() throws Exception {
        takeDirectMemory();
        RdsSocket sender = bind(builder().open());
        RdsSocket receiver = bind(builder().open());
        sender.send(numbered(0, LONGEST), receiver.localAddress());
        check(sender.trySend(numbered(1, LONGEST), receiver.localAddress()) == SendStatus.FULL, "it is full");
        DIRECT.clear();
        receive(receiver, 1, LONGEST);
        exchange(sender, receiver);
    }

    /** Traffic flows and links break while the heap fills and clears. */
    private static void fullHeap() throws Exception {
        RdsNode node = builder().open();
        RdsSocket sender = bind(node);
        RdsSocket receiver = bind(builder().open());
        pass(sender, receiver, 100, 100);
        Set<Thread> threads = Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().matches("rds4j-(control|events|io-)[0-9.]* .*"))
                .collect(Collectors.toSet());
        AtomicBoolean stop = new AtomicBoolean();
        AtomicInteger received = new AtomicInteger();
        FutureTask<Integer> sending = start(() -> sendEveryWay(sender, receiver.localAddress(), stop));
        FutureTask<Integer> receiving = start(() -> {
            ByteBuffer into = ByteBuffer.allocate(100);
            for (receiver.receive(into.clear()); into.position() > 0; receiver.receive(into.clear())) {
                if (into.getInt(0) != received.getAndIncrement()) {
                    throw new AssertionError("datagram " + into.getInt(0) + " came out of turn");
                }
            }
            return received.get();
        });
        for (int round = 0; round < 3; round++) {
            for (int before = received.get();
                    received.get() < before + 1000 && !sending.isDone() && !receiving.isDone(); ) {
                Thread.sleep(5);
            }
            node.resetConnections();
            HeapHog.fillFor(500);
        }
        stop.set(true);
        int sent = sending.get();
        sender.send(new byte[0], receiver.localAddress());
        check(receiving.get() == sent, "all that was sent has come");
        node.resetConnections();
        check(
                sender.sendWithReceipt(ByteBuffer.allocate(1), receiver.localAddress())
                                .get()
                        == Delivery.DELIVERED,
                "it redials");
        check(sender.drain(TIMEOUT).allDelivered(), "nothing failed");
        check(threads.size() >= 6 && threads.stream().allMatch(Thread::isAlive), "every thread lives");
    }

    /** It allocates nothing itself, so any error is the library's. */
    static int sendEveryWay(RdsSocket socket, RdsAddress to, AtomicBoolean stop) throws RdsException {
        ByteBuffer payload = ByteBuffer.allocate(100);
        ByteBuffer[] batch = {payload};
        int sent = 0;
        while (!stop.get()) {
            payload.clear().putInt(0, sent);
            switch (sent++ % 5) {
                case 0 -> socket.send(payload, to);
                case 1 -> socket.send(payload.array(), to);
                case 2 -> socket.sendBatch(batch, 0, 1, to);
                case 3 -> {
                    var unused = socket.sendWithReceipt(payload, to);
                }
                default -> sent -= socket.trySend(payload, to) == SendStatus.QUEUED ? 0 : 1;
            }
        }
        return sent;
    }

    private static void takeDirectMemory() {
        for (int size = 1 << 18; size >= 1 << 10; size /= 16) {
            try {
                while (true) {
                    DIRECT.add(ByteBuffer.allocateDirect(size));
                }
            } catch (OutOfMemoryError full) {
                // Smaller pieces may still fit.
            }
        }
    }

    /** Passes the longest datagrams both ways at once, and then many short ones. */
    private static void exchange(RdsSocket one, RdsSocket other) throws Exception {
        FutureTask<Integer> back = start(() -> pass(other, one, 8, LONGEST));
        pass(one, other, 8, LONGEST);
        back.get();
        pass(one, other, 10_000, 1000);
    }

    private static int pass(RdsSocket from, RdsSocket to, int count, int size) throws Exception {
        FutureTask<Integer> receiving = start(() -> receive(to, count, size));
        for (int i = 0; i < count; i++) {
            from.send(numbered(i, size), to.localAddress());
        }
        check(from.drain(TIMEOUT).allDelivered(), "all is delivered");
        return receiving.get();
    }

    private static int receive(RdsSocket socket, int count, int size) throws RdsException {
        for (int i = 0; i < count; i++) {
            check(ByteBuffer.wrap(socket.receive().bytes()).equals(numbered(i, size)), "datagram " + i + " is whole");
        }
        return count;
    }

    private static ByteBuffer numbered(int number, int size) {
        ByteBuffer payload = ByteBuffer.allocate(size);
        for (int at = 0; at + Integer.BYTES <= size; at += 500) {
            payload.putInt(at, number + at);
        }
        return payload;
    }

    static FutureTask<Integer> start(Callable<Integer> work) {
        FutureTask<Integer> task = new FutureTask<>(work);
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return task;
    }

    private static RdsSocket bind(RdsNode node) throws RdsException {
        RdsSocket socket = node.bind(0);
        socket.setSendTimeout(TIMEOUT);
        socket.setReceiveTimeout(TIMEOUT);
        return socket;
    }

    private static RdsNode.Builder builder() throws Exception {
        RdsNode.Builder builder = RdsNode.builder().address("127.0.0.1@0");
        return switch (transport) {
            case "tcp" -> builder.transport(TransportKind.TCP);
            case "soft" -> builder.transport(TransportKind.IB).adapter("soft");
            default -> builder.tls(tls());
        };
    }

    private static SSLContext tls() throws Exception {
        KeyStore store = KeyStore.getInstance(new File(transport), PASSWORD.toCharArray());
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(store, PASSWORD.toCharArray());
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return context;
    }

    private static void check(boolean holds, String what) {
        if (!holds) {
            throw new AssertionError("not so: " + what);
        }
    }
}
