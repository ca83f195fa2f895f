package io.rds4j.bench;

import static io.rds4j.bench.isolation.IsolationProcess.SHARED_DATAGRAMS;
import static io.rds4j.bench.isolation.IsolationProcess.SHARED_DATAGRAM_BYTES;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.bench.endpoint.Role;
import io.rds4j.bench.isolation.DeadPeers;
import io.rds4j.bench.isolation.DelayingProxy;
import io.rds4j.bench.isolation.IsolationProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.agrona.CloseHelper;

/** Measures one isolation table. Every node is in another process, whose answers have a deadline, so nothing can hang. */
final class IsolationTrial implements AutoCloseable {
    private static final Duration ROUND_TRIP = Duration.ofMillis(50);
    private static final int WARM_UP_MILLIS = 200;
    private static final int WINDOW_MILLIS = 400;
    private static final int LONG_PATH_MILLIS = 1000;
    private static final int MAX_WINDOWS = 6;
    private static final double MAX_JIT_SHARE = 0.05;

    private static final int SLOW_DATAGRAMS = 4096;
    private static final int SLOW_BYTES = SLOW_DATAGRAMS * (8 << 10);
    private static final int DATAGRAMS_PER_PAUSE = 64;

    private static final int DIAL_WARM_UP_MILLIS = 5000;
    private static final int DIAL_WINDOW_MILLIS = 10_000;

    /** The rest of a hub's peers are light ones, since 10,000 nodes would need 30,000 threads. */
    private static final int REAL_PEERS = 2000;

    private static final int PEERS_PER_ORDER = 500;

    private final List<WorkerProcess> processes = new ArrayList<>();
    private final List<AutoCloseable> ports = new ArrayList<>();
    private final Site site;
    private final int rounds;

    /** One side of a ratio, on new nodes. */
    private interface Turn {
        double take(boolean first) throws IOException, InterruptedException;
    }

    IsolationTrial(Site site, int rounds) {
        this.site = site;
        this.rounds = rounds;
    }

    List<double[]> besideDeadPeers(int peers, int bytes) throws IOException, InterruptedException {
        Pair pair = new Pair(site.placement());
        DeadPeers dead = hold(new DeadPeers(site.host(), peers));
        return alternate(true, troubled -> {
            String live = pair.open();
            if (troubled) {
                pair.sender.ask("fill", bytes, dead.addresses());
            }
            return pair.flood(bytes, live, WARM_UP_MILLIS, WINDOW_MILLIS);
        });
    }

    List<double[]> besideUnreadPorts(int ports, int bytes) throws IOException, InterruptedException {
        Pair pair = new Pair(site.placement());
        return alternate(true, troubled -> {
            String read = pair.open();
            if (troubled) {
                pair.sender.ask("fill", bytes, pair.receiver.ask("bind-unread", ports));
            }
            return pair.flood(bytes, read, WARM_UP_MILLIS, WINDOW_MILLIS);
        });
    }

    List<double[]> slowReader(int idlePeers) throws IOException, InterruptedException {
        Pair pair = new Pair(site.placement());
        return alternate(false, troubled -> {
            String slow = pair.open();
            try (WorkerProcess idle = startPeers("join", pair.receiver.ask("echo"), troubled ? idlePeers : 0)) {
                pair.receiver.ask("read", DATAGRAMS_PER_PAUSE);
                long before = pair.writtenBytes() + idle.writtenBytes();
                pair.sender.ask("send-8k", SLOW_DATAGRAMS, slow);
                pair.receiver.ask("await", SLOW_BYTES);
                long written = pair.writtenBytes() + idle.writtenBytes() - before;
                expect("peers were up", 1 + (troubled ? idlePeers : 0), pair.receiver.ask("peers-up"));
                return (double) written / SLOW_BYTES;
            }
        });
    }

    List<double[]> longPath(int bytes) throws IOException, InterruptedException {
        Pair pair = new Pair(site.placement());
        pair.open();
        double limit = Double.parseDouble(pair.sender.ask("send-limit")) * 1000 / (double) ROUND_TRIP.toNanos();
        List<double[]> figures = alternate(false, ours -> {
            RdsAddress far = RdsAddress.parse(pair.open());
            int port = ours ? far.node().nodePort() : Integer.parseInt(pair.receiver.ask("bare-listen"));
            DelayingProxy path = hold(new DelayingProxy(port, ROUND_TRIP));
            String near =
                    new NodeAddress(site.host(), path.port()).port(far.port()).toString();
            if (!ours) {
                pair.sender.ask("bare-flood", bytes, near);
                return pair.rate(WARM_UP_MILLIS, WINDOW_MILLIS);
            }
            double rate = pair.flood(bytes, near, LONG_PATH_MILLIS, LONG_PATH_MILLIS);
            if (pair.received()[0] > path.forwardedBytes()) {
                throw new IOException("the nodes went around the proxy");
            }
            return rate;
        });
        return figures.stream()
                .map(round -> new double[] {round[0], round[1], limit, Math.min(round[1], limit)})
                .toList();
    }

    List<double[]> blockedSenders(int many, int few) throws IOException, InterruptedException {
        Pair pair = new Pair(Placement.unpinned("one carrier would hide the contention between senders"));
        return alternate(true, troubled -> {
            pair.sender.ask("virtual-senders", troubled ? many : few, pair.open());
            Thread.sleep(WARM_UP_MILLIS); // Nothing is read yet, so every thread blocks.
            CpuTime before = pair.sender.cpuTime();
            pair.receiver.ask("read");
            pair.receiver.ask("await", SHARED_DATAGRAMS * SHARED_DATAGRAM_BYTES);
            CpuTime used = pair.sender.cpuTime().since(before);
            return (used.nanos() - used.compilingNanos()) / 1e3 / SHARED_DATAGRAMS;
        });
    }

    /** Each peer is served as it joins, and again once all are there. */
    List<double[]> hub(int peers) throws IOException, InterruptedException {
        WorkerProcess hub = start("the hub", List.of(), "-Xms128m", "-Xmx128m", "-XX:MaxDirectMemorySize=128m");
        hub.ask("listen");
        String echo = hub.ask("echo");
        List<WorkerProcess> groups =
                List.of(startPeers("join", echo, REAL_PEERS), startPeers("join-light", echo, peers - REAL_PEERS));
        int served = 0;
        for (WorkerProcess group : groups) {
            served += Integer.parseInt(group.ask("call", 0, echo));
        }
        expect("peers were served", peers, Integer.toString(served));
        expect("peers were up", peers, hub.ask("peers-up"));
        return List.of(new double[] {Double.parseDouble(hub.ask("memory")) / (1 << 20)});
    }

    /** One long window, since a median of short ones could miss dials that come in bursts. */
    List<double[]> dialling(int peers) throws IOException, InterruptedException {
        DeadPeers dead = hold(new DeadPeers(site.host(), peers));
        WorkerProcess dialler = start("the dialler", site.placement().prefix(Role.DRIVER));
        dialler.ask("listen");
        expect("datagrams were queued", peers, dialler.ask("queue", 100, dead.addresses()));
        Thread.sleep(DIAL_WARM_UP_MILLIS);
        CpuTime before = dialler.cpuTime();
        long startNanos = System.nanoTime();
        Thread.sleep(DIAL_WINDOW_MILLIS);
        CpuTime used = dialler.cpuTime().since(before);
        double percent = 100.0 * (used.nanos() - used.compilingNanos()) / (System.nanoTime() - startNanos);
        expect("datagrams were still queued", peers, dialler.ask("pending"));
        return List.of(new double[] {percent});
    }

    /** Gives the two sides a turn each in every round. They take it in turns to go first. */
    private List<double[]> alternate(boolean warmUp, Turn turn) throws IOException, InterruptedException {
        List<double[]> figures = new ArrayList<>();
        for (int round = warmUp ? -1 : 0; round < rounds; round++) {
            double[] sides = new double[2];
            for (int i = 0; i < 2; i++) {
                int side = (round + i) & 1;
                sides[side] = turn.take(side == 0);
            }
            if (round >= 0) {
                figures.add(sides);
            }
        }
        return figures;
    }

    private WorkerProcess startPeers(String order, String hub, int count) throws IOException, InterruptedException {
        WorkerProcess group = start(
                "a group of peers", List.of(), "-Xms64m", "-XX:TieredStopAtLevel=1", "-XX:MaxDirectMemorySize=4g");
        for (int left = count; left > 0; left -= PEERS_PER_ORDER) {
            int more = Math.min(left, PEERS_PER_ORDER);
            expect("peers were served", more, group.ask(order, more, hub));
        }
        group.ask("received"); // A JVM that is still starting would disturb the measurement.
        return group;
    }

    private WorkerProcess start(String name, List<String> prefix, String... options) throws IOException {
        List<String> command = new ArrayList<>(prefix);
        command.addAll(site.java(IsolationProcess.class));
        // Last among the options, to override the usual ones. Every turn ends with warnings about what it gave up.
        command.addAll(command.indexOf("-cp"), List.of(options));
        command.addAll(
                command.indexOf("-cp"),
                List.of("-Dio.rds4j.jmx=false", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"));
        WorkerProcess process = new WorkerProcess(name, site.timeout(), scratch -> command);
        processes.add(process);
        return process;
    }

    /** Keeps ports until the processes have ended, so that none dials a port that another program has taken. */
    private <T extends AutoCloseable> T hold(T owner) {
        ports.add(owner);
        return owner;
    }

    private static void expect(String what, int expected, String answer) throws IOException {
        if (Long.parseLong(answer) != expected) {
            throw new IOException(answer + " of " + expected + " " + what);
        }
    }

    @Override
    public void close() {
        // The newest first, so that no peer is left to dial a port that its hub has given up.
        while (!processes.isEmpty()) {
            processes.remove(processes.size() - 1).close();
        }
        CloseHelper.quietCloseAll(ports);
    }

    /** Two processes that serve both sides of a ratio, so that both run the same compiled code. */
    private final class Pair {
        final WorkerProcess receiver;
        final WorkerProcess sender;

        Pair(Placement placement) throws IOException {
            receiver = start("the receiver", placement.prefix(Role.RESPONDER));
            sender = start("the sender", placement.prefix(Role.DRIVER));
        }

        /** Replaces both nodes, and returns the receiver's address. */
        String open() throws IOException, InterruptedException {
            sender.ask("close");
            receiver.ask("close");
            sender.ask("dial");
            return receiver.ask("listen");
        }

        double flood(int bytes, String to, int warmUpMillis, int windowMillis)
                throws IOException, InterruptedException {
            receiver.ask("read");
            sender.ask("flood", bytes, to);
            return rate(warmUpMillis, windowMillis);
        }

        /** Returns the MB/s that are read. It measures again while the JITs are busy. */
        double rate(int warmUpMillis, int windowMillis) throws IOException, InterruptedException {
            Thread.sleep(warmUpMillis);
            for (int windows = 1; ; windows++) {
                long compiled = compilingNanos();
                long[] start = received();
                Thread.sleep(windowMillis);
                long[] end = received();
                long nanos = end[1] - start[1];
                if (end[0] == start[0]) {
                    throw new IOException("stalled: nothing arrived for " + windowMillis + " ms");
                }
                if (compilingNanos() - compiled <= MAX_JIT_SHARE * nanos || windows == MAX_WINDOWS) {
                    return (end[0] - start[0]) * 1e3 / nanos;
                }
            }
        }

        /** Returns the receiver's bytes so far, and its clock. */
        long[] received() throws IOException, InterruptedException {
            return Stream.of(receiver.ask("received").split(" ", -1))
                    .mapToLong(Long::parseLong)
                    .toArray();
        }

        long compilingNanos() throws IOException {
            return sender.cpuTime().compilingNanos() + receiver.cpuTime().compilingNanos();
        }

        long writtenBytes() throws IOException {
            return sender.writtenBytes() + receiver.writtenBytes();
        }
    }
}
