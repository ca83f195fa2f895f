package io.rds4j.core.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Delivery;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.SendSummary;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;

/** Makes datagrams whose every byte can be checked, and checks that they arrive once, whole and in order. */
public final class Traffic {
    private Traffic() {}

    public static ByteBuffer text(String text) {
        return ByteBuffer.wrap(text.getBytes(StandardCharsets.UTF_8));
    }

    /** Returns what a receive has written to a buffer. */
    public static byte[] written(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.position()];
        buffer.get(0, bytes);
        return bytes;
    }

    public static String writtenText(ByteBuffer buffer) {
        return new String(written(buffer), StandardCharsets.UTF_8);
    }

    /** Returns the same random bytes for the same arguments. */
    public static byte[] random(int size, long seed) {
        byte[] bytes = new byte[size];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }

    /** Returns a stream's datagram. Most are small; one in 64 takes several RDMA fragments. */
    public static byte[] numbered(int stream, int index) {
        int size = index % 64 == 63 ? 9_000 : 8 + index % 200;
        byte[] bytes = random(size, (long) stream << 32 | index);
        ByteBuffer.wrap(bytes).putInt(stream).putInt(index);
        return bytes;
    }

    /** Sends stream 0 from {@code first} up to but not including {@code end}. */
    public static void send(RdsSocket socket, RdsAddress to, int first, int end) throws RdsException {
        for (int index = first; index < end; index++) {
            socket.send(numbered(0, index), to);
        }
    }

    /** Receives exactly what {@link #send} sent. */
    public static void expect(RdsSocket socket, int first, int end) throws RdsException {
        for (int index = first; index < end; index++) {
            check(socket.receive().bytes(), 0, index);
        }
    }

    /** Receives the first {@code each} datagrams of several streams, however they are mixed. */
    public static void expectStreams(RdsSocket socket, int streams, int each) throws RdsException {
        int[] next = new int[streams];
        for (int i = 0; i < streams * each; i++) {
            byte[] bytes = socket.receive().bytes();
            int stream = ByteBuffer.wrap(bytes).getInt();
            check(bytes, stream, next[stream]++);
        }
        assertThat(next).containsOnly(each);
    }

    /** Fails unless the bytes are this datagram of this stream. */
    public static void check(byte[] bytes, int stream, int index) {
        if (!Arrays.equals(bytes, numbered(stream, index))) {
            throw new AssertionError("expected datagram %d of stream %d, but got %d bytes that begin %s"
                    .formatted(index, stream, bytes.length, Arrays.toString(Arrays.copyOf(bytes, 8))));
        }
    }

    /** Sends stream 0 as {@link #send} does, with receipts. */
    public static List<CompletableFuture<Delivery>> sendWithReceipts(
            RdsSocket socket, RdsAddress to, int first, int end) throws RdsException {
        List<CompletableFuture<Delivery>> receipts = new ArrayList<>();
        for (int index = first; index < end; index++) {
            receipts.add(socket.sendWithReceipt(ByteBuffer.wrap(numbered(0, index)), to));
        }
        return receipts;
    }

    /** Waits for each receipt. */
    public static List<Delivery> outcomes(List<CompletableFuture<Delivery>> receipts) throws Exception {
        List<Delivery> outcomes = new ArrayList<>();
        for (CompletableFuture<Delivery> receipt : receipts) {
            outcomes.add(Await.result(receipt));
        }
        return outcomes;
    }

    /** Sends one datagram and waits for its outcome. */
    public static Delivery outcome(RdsSocket socket, String text, RdsAddress to) throws Exception {
        return Await.result(socket.sendWithReceipt(text(text), to));
    }

    /** Passes one datagram from one socket to another, and returns its source once it is acknowledged. */
    public static RdsAddress pass(RdsSocket from, RdsAddress to, RdsSocket receiver) throws Exception {
        assertThat(outcome(from, "pass", to)).isEqualTo(Delivery.DELIVERED);
        ByteBuffer into = ByteBuffer.allocate(16 * 1024);
        RdsAddress source = receiver.receive(into);
        assertThat(writtenText(into)).isEqualTo("pass");
        return source;
    }

    /** Waits until all that a socket has sent is delivered. */
    public static void drain(RdsSocket socket) throws RdsException {
        SendSummary summary = socket.drain(Await.TIMEOUT);
        assertThat(summary.allDelivered()).as("all delivered: %s", summary).isTrue();
    }

    /** Fails if a datagram waits. */
    public static void expectNothing(RdsSocket socket) throws RdsException {
        assertThat(socket.tryReceive(ByteBuffer.allocate(16 * 1024)))
                .as("the source of a datagram that should not be there")
                .isNull();
    }

    /** Queues datagrams of one size until one is refused as full, and returns how many were queued. */
    public static int fill(RdsSocket socket, RdsAddress to, int size) throws RdsException {
        ByteBuffer payload = ByteBuffer.allocate(size);
        int queued = 0;
        SendStatus status;
        while ((status = socket.trySend(payload.clear(), to)) == SendStatus.QUEUED) {
            queued++;
        }
        assertThat(status).isEqualTo(SendStatus.FULL);
        assertThat(payload.position()).isZero();
        return queued;
    }
}
