package io.rds4j.core.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Frame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.BooleanSupplier;

/**
 * Plays the RDS of Oracle's kernel, UEK, on the test's thread and over either transport. It keeps the kernel's counts, so
 * a frame of ours that moves them wrongly shows as a lost or repeated datagram.
 */
public final class OracleKernel implements AutoCloseable {
    public static final int PORT = 4001;
    public static final int ACK_REQUIRED = 0x02;
    public static final int HEARTBEAT_PING = 0x08;
    public static final int HEARTBEAT_PONG = 0x10;
    public static final int MORE_EXTENSIONS = 0x20;

    /** The heartbeat's timeout, in round trips of a plain ping, so that it does not depend on the machine's speed. */
    private static final int TIMEOUT_ROUND_TRIPS = 2;

    private static final int PINGER_PORT = 4002;
    private static final byte[] EMPTY = {};

    /** The datagrams that its socket got. */
    public final List<Frame> delivered = new ArrayList<>();

    public final List<Frame> heartbeatPongs = new ArrayList<>();

    /** Whether it tells the node what has arrived: by acks, or over TCP by answering pings. */
    public boolean acknowledging = true;

    private final Transport transport;
    private final Queue<Frame> unacknowledged = new ArrayDeque<>();
    private long lastSent;
    private long nextExpected;
    private int pings;
    private int pongs;
    private int heartbeatTimeouts;

    /** Carries whole frames to and from one node. */
    public interface Transport {
        /** Returns whether frames carry acks, as they do over RDMA. */
        boolean carriesAcks();

        void connect() throws IOException;

        void write(Frame frame) throws IOException;

        /** Waits for a frame, and throws once the link has ended. */
        Frame read() throws IOException;

        /** Ends the link. */
        void drop() throws IOException;
    }

    public OracleKernel(Transport transport) {
        this.transport = transport;
    }

    /** Brings a link up, with a map and then all that was not acknowledged. */
    public void connect() throws IOException {
        transport.connect();
        transport.write(Frame.map());
        for (Frame frame : unacknowledged) {
            transport.write(frame.withFlags(frame.flags() | Frame.RETRANSMITTED));
        }
    }

    public void drop() throws IOException {
        transport.drop();
    }

    public void congest(int... ports) throws IOException {
        transport.write(Frame.map(ports));
    }

    public void send(int destination, byte[] payload) throws IOException {
        send(PORT, destination, 0, payload, EMPTY);
    }

    public void send(int source, int destination, int flags, byte[] payload, byte[] extensions) throws IOException {
        Frame frame = Frame.of(++lastSent, source, destination, flags, payload).withExtensions(extensions);
        if (transport.carriesAcks()) {
            unacknowledged.add(frame);
        }
        transport.write(frame);
    }

    /** Sends a heartbeat as the versions that do not negotiate them do. */
    public void heartbeat() throws IOException {
        heartbeat(0, EMPTY);
    }

    /** Sends a heartbeat. If no pong comes in time, it drops the link and connects again. */
    public void heartbeat(int source, byte[] extensions) throws IOException {
        int before = heartbeatPongs.size();
        send(source, 0, HEARTBEAT_PING | ACK_REQUIRED, EMPTY, extensions);
        for (int trips = 0; heartbeatPongs.size() == before; trips++) {
            if (trips == TIMEOUT_ROUND_TRIPS) {
                heartbeatTimeouts++;
                drop();
                connect();
                return;
            }
            int wanted = ping();
            readUntil(() -> pongs >= wanted || heartbeatPongs.size() > before);
        }
    }

    public int heartbeatTimeouts() {
        return heartbeatTimeouts;
    }

    public int unacknowledged() {
        return unacknowledged.size();
    }

    /** Returns once the node has handled all that was sent. */
    public void sync() throws IOException {
        int wanted = ping();
        readUntil(() -> pongs >= wanted);
    }

    public void readUntil(BooleanSupplier condition) throws IOException {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > Await.TIMEOUT.toNanos()) {
                throw new AssertionError("the node sends frames, but not the one that is awaited");
            }
            onFrame(transport.read());
        }
    }

    private int ping() throws IOException {
        send(PINGER_PORT, 0, ACK_REQUIRED, EMPTY, EMPTY);
        return ++pings;
    }

    private void onFrame(Frame frame) throws IOException {
        assertThat(frame.length()).as("the length of %s", frame).isLessThanOrEqualTo(1 << 20);
        unacknowledged.removeIf(sent -> sent.sequence() <= frame.ack());
        boolean ackOnly = transport.carriesAcks() && frame.flags() == 0 && frame.source() + frame.destination() == 0;
        if (ackOnly || frame.flags() == Frame.UNSEQUENCED) {
            return;
        }
        if ((frame.flags() & Frame.RETRANSMITTED) == 0 || frame.sequence() >= nextExpected) {
            nextExpected = frame.sequence() + 1;
            onMessage(frame);
        }
        if (acknowledging && transport.carriesAcks()) {
            transport.write(Frame.of(0, 0, 0, 0, EMPTY).withAck(frame.sequence()));
        }
    }

    private void onMessage(Frame frame) throws IOException {
        if (frame.destination() == PORT) {
            delivered.add(frame);
        } else if (frame.destination() == PINGER_PORT) {
            pongs++;
        } else if (frame.destination() == 0 && (frame.flags() & HEARTBEAT_PONG) != 0) {
            assertThat(frame.flags() & HEARTBEAT_PING).isZero();
            assertThat(frame.length()).isZero();
            heartbeatPongs.add(frame);
        } else if (frame.destination() == 0 && acknowledging) {
            send(0, frame.source(), 0, EMPTY, EMPTY);
        }
    }

    /** Returns the extension of the heartbeats that are negotiated. */
    public static byte[] capabilities() {
        return ByteBuffer.allocate(5).put((byte) 7).putInt(1).array();
    }

    /** Returns the extension of a payload checksum. Its last 3 bytes are padding, which may hold anything. */
    public static byte[] checksum(int value, int padding) {
        return padded(9, value, 1, padding);
    }

    /** Returns the extension that gives the length of an RDMA write. */
    public static byte[] bytesWritten(int length, int padding) {
        return padded(4, length, 1, padding);
    }

    public static byte[] usedKey(int key) {
        return ByteBuffer.allocate(5).put((byte) 2).putInt(key).array();
    }

    public static byte[] join(byte[] first, byte[] second) {
        return ByteBuffer.allocate(first.length + second.length)
                .put(first)
                .put(second)
                .array();
    }

    private static byte[] padded(int type, int word, int flag, int padding) {
        return ByteBuffer.allocate(9)
                .put((byte) type)
                .putInt(word)
                .putInt((flag << 24) | (padding & 0xFF_FFFF))
                .array();
    }

    @Override
    public void close() throws IOException {
        transport.drop();
    }
}
