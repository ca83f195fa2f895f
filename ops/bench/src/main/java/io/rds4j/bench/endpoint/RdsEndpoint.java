package io.rds4j.bench.endpoint;

import io.rds4j.ControlMessage;
import io.rds4j.ControlMessage.RdmaArgs;
import io.rds4j.ControlMessage.RdmaDest;
import io.rds4j.ControlMessage.RdmaStatus;
import io.rds4j.Counter;
import io.rds4j.IncomingMessage;
import io.rds4j.NodeAddress;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdmaFlag;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RdsStatistics;
import io.rds4j.Region;
import io.rds4j.RegionOption;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** rds4j on one transport, with default settings. */
final class RdsEndpoint implements Endpoint {
    static final int READS_IN_FLIGHT = 4;

    private static final int PORT = 1000;

    private final String host;
    private final Sink sink;
    private final RdsNode node;
    private final RdsSocket socket;
    private final String ports;
    private final ByteBuffer[] batch = new ByteBuffer[BATCH];
    private final RdsAddress[] sources = new RdsAddress[BATCH];
    private RdsAddress[] peers = {};
    private RdsAddress destination;
    private ByteBuffer fetched;
    private @Nullable RpcCalls calls;

    RdsEndpoint(Setup setup, RdsNode.Builder builder) throws IOException {
        host = setup.host();
        sink = setup.sink();
        if (setup.frontPort() == 0) {
            node = builder.address(host + "@0").open();
            ports = Integer.toString(node.address().nodePort());
        } else {
            // A node reports only its advertised port.
            ports = Integer.toString(FreePort.on(host));
            node = builder.address(nodeAt(ports), nodeAt(Integer.toString(setup.frontPort())))
                    .open();
        }
        socket = node.bind(PORT);
        destination = socket.localAddress();
        fetched = sink.emptyBuffer();
        Arrays.setAll(batch, unused -> ByteBuffer.allocate(SMALL_BYTES));
    }

    private NodeAddress nodeAt(String port) {
        return NodeAddress.parse(host + "@" + port);
    }

    @Override
    public String ports() {
        return ports;
    }

    @Override
    public void connect(String peerPorts) {
        peers = Arrays.stream(peerPorts.split(",", -1))
                .map(port -> nodeAt(port).port(PORT))
                .toArray(RdsAddress[]::new);
        destination = peers[0];
    }

    @Override
    public void send(ByteBuffer message) throws IOException {
        socket.send(message, destination);
    }

    @Override
    public int peers() {
        return peers.length;
    }

    @Override
    public void sendTo(int peer, ByteBuffer message) throws IOException {
        socket.send(message, peers[peer]);
    }

    @Override
    public void sendBatch(ByteBuffer[] messages) throws IOException {
        for (int sent = 0; sent < messages.length; ) {
            sent += socket.sendBatch(messages, sent, messages.length - sent, destination);
        }
    }

    @Override
    public boolean receive() throws IOException {
        ByteBuffer message = sink.emptyBuffer();
        socket.receive(message);
        return sink.take(message, this);
    }

    /** Takes a message if one is there, for {@link #handOver}. */
    boolean tryFetch() throws IOException {
        fetched = sink.emptyBuffer();
        return socket.tryReceive(fetched) != null;
    }

    boolean handOver() throws IOException {
        return sink.take(fetched, this);
    }

    @Override
    public boolean receiveBatch() throws IOException {
        int count = socket.receiveBatch(batch, sources);
        boolean ended = false;
        for (int i = 0; i < count; i++) {
            ended = sink.take(batch[i], this);
            batch[i].clear();
        }
        return ended;
    }

    @Override
    public VerbsCalls verbsCalls() {
        RdsStatistics counts = node.statistics();
        return new VerbsCalls(counts.get(Counter.VERBS_POSTS), counts.get(Counter.VERBS_POLLS));
    }

    @Override
    public void offer(ByteBuffer source, long endNanos) throws IOException {
        try (Region region = socket.getRegion(source.clear(), RegionOption.READ)) {
            socket.sendmsg(new OutgoingMessage().to(destination).with(new RdmaDest(region.cookie())));
            socket.receive();
        }
    }

    @Override
    public long fetch(ByteBuffer into, long endNanos) throws IOException {
        RdmaArgs read = RdmaArgs.read(socket.receive().cookie().orElseThrow(), 0, into)
                .with(0, RdmaFlag.SILENT, RdmaFlag.NOTIFY);
        OutgoingMessage request = new OutgoingMessage().to(destination).with(read);
        IncomingMessage statuses = new IncomingMessage();
        long started = 0;
        long ended = 0;
        do {
            for (; started - ended < READS_IN_FLIGHT && (started == 0 || System.nanoTime() - endNanos < 0); started++) {
                into.clear();
                socket.sendmsg(request);
            }
            if (ended < started) {
                socket.recvmsg(statuses);
                ended += countSuccesses(statuses);
            }
        } while (ended < started || System.nanoTime() - endNanos < 0);
        socket.send(new byte[0], destination);
        return ended;
    }

    private static int countSuccesses(IncomingMessage statuses) throws IOException {
        for (ControlMessage.Incoming control : statuses.controls()) {
            if (!(control instanceof RdmaStatus status) || status.outcome() != RdmaOutcome.SUCCESS) {
                throw new IOException("a read ended as " + control);
            }
        }
        return statuses.controls().size();
    }

    @Override
    public RpcCalls calls(byte[] pattern) throws IOException {
        if (calls == null) {
            calls = new RpcCalls(node, destination.node(), pattern);
        }
        return calls;
    }
}
