package io.rds4j.bench.isolation;

import io.rds4j.RdsAddress;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Peers that speak just enough of the wire to call a hub, with no feature bit. Each costs one socket and all share a
 * thread, where a node has three threads and five file descriptors.
 */
final class LightPeers {
    private static final int HEADER_BYTES = 48;
    private static final int MAP_BYTES = 8192;
    private static final int HELLO_EPOCH_AT = 32;
    private static final byte UNSEQUENCED = 1;
    private static final byte ACK_REQUIRED = 2;
    private static final byte HELLO = 1;
    private static final byte CONFIRM = 2;
    private static final byte CHALLENGE = 5;
    private static final byte ALIVE = 6;
    private static final long HEARTBEAT_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final Queue<Peer> peers = new ConcurrentLinkedQueue<>();
    private final Semaphore replies = new Semaphore(0);

    private void startPolling() {
        Background.start(() -> {
            while (true) {
                try {
                    for (Peer peer : peers) {
                        peer.poll();
                    }
                } catch (IOException failure) {
                    throw new IOException("a peer lost its link to the hub: " + failure, failure);
                }
                Thread.sleep(50);
            }
        });
    }

    /** Adds peers, and returns how many once each has had a reply. */
    int join(int count, RdsAddress hub) throws IOException, InterruptedException {
        if (peers.isEmpty()) {
            startPolling();
        }
        for (int i = 0; i < count; i++) {
            Peer peer = new Peer(hub);
            peer.request();
            peers.add(peer);
        }
        replies.acquire(count);
        return count;
    }

    /** Returns the number of peers once each has had another reply. */
    int call() throws IOException, InterruptedException {
        for (Peer peer : peers) {
            peer.request();
        }
        replies.acquire(peers.size());
        return peers.size();
    }

    private record Frame(long sequence, boolean sequenced, ByteBuffer payload) {}

    private final class Peer {
        private final int port;
        private final Socket socket;
        private final DataInputStream in;
        private final UUID id = UUID.randomUUID();
        private long sent;
        private long received;
        private long writtenNanos;
        private boolean waiting;

        Peer(RdsAddress hub) throws IOException {
            port = hub.port();
            socket = new Socket(hub.node().host(), hub.node().nodePort());
            in = new DataInputStream(socket.getInputStream());
            socket.setTcpNoDelay(true);
            byte[] name = id.toString().getBytes(StandardCharsets.US_ASCII);
            ByteBuffer hello = ByteBuffer.allocate(128).put(HELLO).put("rds4j".getBytes(StandardCharsets.US_ASCII));
            hello.putShort((short) 1).putLong(0); // The version and the features
            hello.putLong(id.getMostSignificantBits()).putLong(id.getLeastSignificantBits());
            hello.put(new byte[8 + 8 + 3]); // The epoch, its echo, the lane and the verdict
            control(hello.putShort((short) name.length)
                    .put(name)
                    .putShort((short) 0)
                    .flip());
            long epoch = read().payload().getLong(HELLO_EPOCH_AT);
            control(ByteBuffer.allocate(17)
                    .put(CONFIRM)
                    .putLong(id.getLeastSignificantBits())
                    .putLong(epoch)
                    .flip());
            control(ByteBuffer.allocate(MAP_BYTES));
            control(ByteBuffer.allocate(0));
        }

        synchronized void request() throws IOException {
            waiting = true;
            write(++sent, IsolationProcess.PORT, port, ACK_REQUIRED, payload());
        }

        /** Takes what has arrived, and acknowledges it or sends a heartbeat. */
        synchronized void poll() throws IOException {
            while (in.available() > 0) {
                Frame frame = read();
                if (frame.sequenced() && frame.sequence() > received) {
                    if (!waiting || !frame.payload().equals(payload())) {
                        throw new IllegalStateException("a peer got a reply that is not its own");
                    }
                    waiting = false;
                    received = frame.sequence();
                    control(ByteBuffer.allocate(0));
                    replies.release();
                } else if (frame.payload().remaining() == 9 && frame.payload().get(0) == CHALLENGE) {
                    control(ByteBuffer.allocate(9).put(0, ALIVE));
                }
            }
            if (System.nanoTime() - writtenNanos > HEARTBEAT_NANOS) {
                control(ByteBuffer.allocate(0));
            }
        }

        private ByteBuffer payload() {
            return ByteBuffer.allocate(1024)
                    .putLong(0, id.getLeastSignificantBits())
                    .putLong(8, sent);
        }

        private Frame read() throws IOException {
            ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES);
            in.readFully(header.array());
            ByteBuffer payload = ByteBuffer.allocate(header.getInt(16));
            in.readFully(payload.array());
            return new Frame(header.getLong(0), header.get(24) != UNSEQUENCED, payload);
        }

        private void control(ByteBuffer payload) throws IOException {
            write(0, 0, 0, UNSEQUENCED, payload);
        }

        private void write(long sequence, int from, int to, byte flags, ByteBuffer payload) throws IOException {
            ByteBuffer frame = ByteBuffer.allocate(HEADER_BYTES + payload.remaining());
            frame.putLong(sequence).putLong(received).putInt(payload.remaining());
            frame.putChar((char) from).putChar((char) to).put(flags);
            socket.getOutputStream()
                    .write(frame.position(HEADER_BYTES).put(payload).array());
            writtenNanos = System.nanoTime();
        }
    }
}
