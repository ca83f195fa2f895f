package io.rds4j.cli.demo;

import io.rds4j.RdsAddress;
import io.rds4j.RdsSocket;
import io.rds4j.cli.console.CommandFailure;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** One member of the demo's cluster. It streams to all the others, and checks every byte that they send it. */
final class DemoMember {
    private interface Job {
        void run() throws IOException;
    }

    private final RdsSocket socket;
    private final int index;
    private final long[] expected;
    private final AtomicLong received = new AtomicLong();
    private volatile long sent = -1;
    private volatile boolean sending = true;
    private volatile @Nullable String failure;

    DemoMember(RdsSocket socket, int index, int clusterSize) {
        this.socket = socket;
        this.index = index;
        expected = new long[clusterSize];
    }

    void start(List<DemoMember> cluster) {
        List<RdsAddress> addresses =
                cluster.stream().map(member -> member.socket.localAddress()).toList();
        spawn("send", () -> send(addresses));
        spawn("receive", () -> receive(addresses));
    }

    void stopSending() {
        sending = false;
    }

    /** Returns whether it has stopped sending, and each datagram has an outcome. */
    boolean isDrained() {
        return sent >= 0 && socket.sendSummary().pending() == 0;
    }

    /** Valid once it is drained. */
    long sent() {
        return sent;
    }

    long received() {
        return received.get();
    }

    void rethrowFailure() throws CommandFailure {
        if (failure != null) {
            throw new CommandFailure(socket.localAddress() + ": " + failure);
        }
    }

    private void send(List<RdsAddress> cluster) throws IOException {
        DemoPayloads payloads = new DemoPayloads();
        long sequence = 0;
        for (; sending; sequence++) {
            for (int to = 0; to < cluster.size(); to++) {
                if (to != index) {
                    socket.send(payloads.make(index, to, sequence), cluster.get(to));
                }
            }
        }
        sent = sequence * (cluster.size() - 1);
    }

    private void receive(List<RdsAddress> cluster) throws IOException {
        DemoPayloads payloads = new DemoPayloads();
        ByteBuffer buffer = ByteBuffer.allocate(RdsSocket.MAX_DATAGRAM_BYTES);
        while (socket.isOpen()) {
            RdsAddress source = socket.receive(buffer.clear());
            int from = cluster.indexOf(source);
            if (from < 0 || !buffer.flip().equals(payloads.make(from, index, expected[from]++))) {
                throw new CommandFailure("a datagram from " + source + " is not the one that was due");
            }
            received.incrementAndGet();
        }
    }

    private void spawn(String name, Job job) {
        Thread thread = new Thread(
                () -> {
                    try {
                        job.run();
                    } catch (IOException thrown) {
                        failure = String.valueOf(thrown.getMessage());
                    }
                },
                "demo-" + name + "-" + index);
        thread.setDaemon(true);
        thread.start();
    }
}
