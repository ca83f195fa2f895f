package io.rds4j.bench;

import io.rds4j.ControlMessage;
import io.rds4j.ControlMessage.RdmaArgs;
import io.rds4j.ControlMessage.RdmaDest;
import io.rds4j.ControlMessage.RdmaStatus;
import io.rds4j.IncomingMessage;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdmaFlag;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Region;
import io.rds4j.RegionOption;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** rds4j on one transport, with default settings. */
final class RdsEndpoint implements Endpoint {
    static final int READS_IN_FLIGHT = 4;

    private final RdsNode node;
    private final RdsSocket socket;
    private final RdsAddress[] sources = new RdsAddress[Traffic.BATCH];
    private RdsAddress destination;
    private @Nullable RpcCalls calls;

    RdsEndpoint(RdsNode.Builder builder) throws IOException {
        node = builder.address("127.0.0.1@0").open();
        socket = node.bind(0);
        destination = socket.localAddress();
    }

    @Override
    public String address() {
        return socket.localAddress().toString();
    }

    @Override
    public void connect(Role role, String peer) {
        destination = RdsAddress.parse(peer);
    }

    @Override
    public void send(ByteBuffer message) throws IOException {
        socket.send(message, destination);
    }

    @Override
    public void sendBatch(ByteBuffer[] messages) throws IOException {
        for (int sent = 0; sent < messages.length; ) {
            sent += socket.sendBatch(messages, sent, messages.length - sent, destination);
        }
    }

    @Override
    public void receive(ByteBuffer into) throws IOException {
        socket.receive(into);
    }

    @Override
    public int receiveBatch(ByteBuffer[] into) throws IOException {
        return socket.receiveBatch(into, sources);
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

    @Override
    public void close() {
        if (calls != null) {
            calls.close();
        }
        node.close();
    }
}
