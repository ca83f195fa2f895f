package io.rds4j.bench.isolation;

import io.rds4j.PeerStatus;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.TransportKind;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.agrona.CloseHelper;

/**
 * One process of an isolation table. It answers each line of its input with one line. Its waits have no limits, since
 * the process that gives the orders keeps the deadlines.
 */
public final class IsolationProcess {
    /** How many datagrams the virtual senders send between them. */
    public static final int SHARED_DATAGRAMS = 80_000;

    /** The size of each of those. */
    public static final int SHARED_DATAGRAM_BYTES = 16 << 10;

    static final int PORT = 4000;

    private static final String DONE = "done";
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    /** Destinations are full once they have refused everything for this long. */
    private static final long FULL_AFTER_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** The node and the socket that are measured come first. */
    private final List<RdsNode> nodes = new ArrayList<>();

    private final List<RdsSocket> sockets = new ArrayList<>();
    private final List<AutoCloseable> bareSockets = new ArrayList<>();
    private final List<Thread> threads = new ArrayList<>();
    private final LightPeers lightPeers = new LightPeers();
    private final AtomicLong receivedBytes = new AtomicLong();

    private IsolationProcess() {}

    /** Obeys until its input ends. A failure in any thread ends the process. */
    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            try {
                System.err.println("rds bench: " + failure);
            } finally {
                Runtime.getRuntime().halt(1);
            }
        });
        IsolationProcess process = new IsolationProcess();
        BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = orders.readLine()) != null; ) {
            List<String> words = List.of(line.split(" ", -1));
            int number = words.size() > 1 ? Integer.parseInt(words.get(1)) : 0;
            System.out.println(process.obey(
                    words.get(0),
                    number,
                    words.stream().skip(2).map(RdsAddress::parse).toList()));
        }
        Runtime.getRuntime().halt(0);
    }

    /** An order is a word, then perhaps a number, then perhaps addresses. */
    private Object obey(String order, int number, List<RdsAddress> to) throws Exception {
        return switch (order) {
            case "listen" -> open(RdsNode.builder().address(LOOPBACK.getHostAddress() + "@0"));
            case "dial" -> open(RdsNode.builder().dialOnly());
            case "bind-unread" -> bindUnread(number);
            case "queue" -> queueOneEach(ByteBuffer.allocate(number), to);
            case "fill" -> fill(ByteBuffer.allocate(number), to);
            case "flood" -> start(() -> send(ByteBuffer.allocate(number), Long.MAX_VALUE, to.get(0)));
            case "send-8k" -> start(() -> send(ByteBuffer.allocate(8 << 10), number, to.get(0)));
            case "virtual-senders" -> startVirtualSenders(number, to.get(0));
            case "read" -> start(() -> read(number));
            case "echo" -> startEcho();
            case "join" -> join(number, to.get(0));
            case "join-light" -> lightPeers.join(number, to.get(0));
            case "call" -> call(0, to.get(0)) + lightPeers.call();
            case "bare-listen" -> listenBare();
            case "bare-flood" -> floodBare(number, to.get(0).node().nodePort());
            case "received" -> receivedBytes.get() + " " + System.nanoTime();
            case "await" -> await(number);
            case "send-limit" -> sockets.get(0).sendLimit();
            case "pending" -> nodes.get(0).statistics().pendingDatagrams();
            case "peers-up" ->
                nodes.get(0).peers().stream()
                        .filter(peer -> peer.state() == PeerStatus.State.UP)
                        .count();
            case "memory" -> memory();
            case "close" -> close();
            default -> throw new IllegalArgumentException("unknown order: " + order);
        };
    }

    private RdsAddress open(RdsNode.Builder builder) throws IOException {
        RdsNode node = builder.transport(TransportKind.TCP).open();
        RdsSocket socket = node.bind(PORT);
        nodes.add(node);
        sockets.add(socket);
        return socket.localAddress();
    }

    private String start(Background work) {
        threads.add(Background.start(work));
        return DONE;
    }

    private StringJoiner bindUnread(int count) throws IOException {
        StringJoiner addresses = new StringJoiner(" ");
        for (int i = 1; i <= count; i++) {
            addresses.add(nodes.get(0).bind(PORT + i).localAddress().toString());
        }
        return addresses;
    }

    private int queueOneEach(ByteBuffer payload, List<RdsAddress> destinations) throws IOException {
        int queued = 0;
        for (RdsAddress destination : destinations) {
            queued += sockets.get(0).trySend(payload.clear(), destination) == SendStatus.QUEUED ? 1 : 0;
        }
        return queued;
    }

    private String fill(ByteBuffer payload, List<RdsAddress> destinations) throws IOException, InterruptedException {
        for (long lastQueued = System.nanoTime(); System.nanoTime() - lastQueued < FULL_AFTER_NANOS; ) {
            if (queueOneEach(payload, destinations) > 0) {
                lastQueued = System.nanoTime();
            } else {
                Thread.sleep(1);
            }
        }
        return DONE;
    }

    private void send(ByteBuffer payload, long count, RdsAddress to) throws IOException {
        RdsSocket socket = sockets.get(0);
        for (long i = 0; i < count; i++) {
            socket.send(payload.clear(), to);
        }
    }

    /** Returns once every thread has started. Each sends an equal share, so that all must be woken. */
    private String startVirtualSenders(int count, RdsAddress to) throws Exception {
        Method startVirtual = Thread.class.getMethod("startVirtualThread", Runnable.class);
        ByteBuffer payload = ByteBuffer.allocate(SHARED_DATAGRAM_BYTES);
        CountDownLatch started = new CountDownLatch(count);
        Background sender = () -> {
            started.countDown();
            send(payload.duplicate(), SHARED_DATAGRAMS / count, to);
        };
        for (int i = 0; i < count; i++) {
            threads.add((Thread) startVirtual.invoke(null, sender));
        }
        started.await();
        return DONE;
    }

    /** Sleeps for 10 ms after each so many datagrams, or never for 0. */
    private void read(int datagramsPerPause) throws IOException, InterruptedException {
        RdsSocket socket = sockets.get(0);
        ByteBuffer buffer = ByteBuffer.allocate(RdsSocket.MAX_DATAGRAM_BYTES);
        for (long count = 1; ; count++) {
            socket.receive(buffer.clear());
            receivedBytes.addAndGet(buffer.position());
            if (datagramsPerPause > 0 && count % datagramsPerPause == 0) {
                Thread.sleep(10);
            }
        }
    }

    private String await(int bytes) throws InterruptedException {
        while (receivedBytes.get() < bytes) {
            Thread.sleep(10);
        }
        return DONE;
    }

    /** Echoes on a port of its own, which leaves the measured socket free. */
    private RdsAddress startEcho() throws IOException {
        RdsSocket socket = nodes.get(0).bind(0);
        ByteBuffer buffer = ByteBuffer.allocate(4096);
        start(() -> {
            while (true) {
                RdsAddress source = socket.receive(buffer.clear());
                socket.send(buffer.flip(), source);
            }
        });
        return socket.localAddress();
    }

    /** Opens more nodes, each of which calls the hub once. */
    private int join(int count, RdsAddress hub) throws IOException {
        int first = sockets.size();
        for (int i = 0; i < count; i++) {
            open(RdsNode.builder().dialOnly());
        }
        return call(first, hub);
    }

    /** Sends 1 KiB from each socket from the given one on, and counts the sockets that get their own bytes back. */
    private int call(int first, RdsAddress hub) throws IOException {
        for (int i = first; i < sockets.size(); i++) {
            sockets.get(i).send(request(i), hub);
        }
        int served = 0;
        for (int i = first; i < sockets.size(); i++) {
            served += ByteBuffer.wrap(sockets.get(i).receive().bytes()).equals(request(i)) ? 1 : 0;
        }
        return served;
    }

    private static ByteBuffer request(int index) {
        return ByteBuffer.allocate(1024)
                .putLong(0, ProcessHandle.current().pid())
                .putInt(Long.BYTES, index);
    }

    private int listenBare() throws IOException {
        ServerSocket listener = new ServerSocket(0, 1, LOOPBACK);
        bareSockets.add(listener);
        start(() -> {
            try (Socket socket = listener.accept()) {
                byte[] buffer = new byte[RdsSocket.MAX_DATAGRAM_BYTES];
                for (int bytes; (bytes = socket.getInputStream().read(buffer)) > 0; ) {
                    receivedBytes.addAndGet(bytes);
                }
            }
        });
        return listener.getLocalPort();
    }

    private String floodBare(int bytes, int port) throws IOException {
        Socket socket = new Socket(LOOPBACK, port);
        bareSockets.add(socket);
        socket.setTcpNoDelay(true);
        return start(() -> {
            byte[] payload = new byte[bytes];
            while (true) {
                socket.getOutputStream().write(payload);
            }
        });
    }

    /** Returns the live heap and the direct memory together. */
    private static long memory() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed()
                + ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                        .mapToLong(BufferPoolMXBean::getMemoryUsed)
                        .sum();
    }

    /** Leaves nothing of this turn for the next to pay for. */
    private String close() throws InterruptedException {
        nodes.forEach(node -> node.close(Duration.ZERO));
        CloseHelper.quietCloseAll(bareSockets);
        for (Thread thread : threads) {
            thread.join();
        }
        List.of(nodes, sockets, bareSockets, threads).forEach(List::clear);
        receivedBytes.set(0);
        System.gc();
        return DONE;
    }
}
