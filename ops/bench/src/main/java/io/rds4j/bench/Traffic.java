package io.rds4j.bench;

import io.rds4j.bench.endpoint.Endpoint;
import io.rds4j.bench.endpoint.Role;
import io.rds4j.bench.endpoint.ServiceEndpoint;
import io.rds4j.bench.rpc.CallLoad;
import io.rds4j.bench.rpc.CodecShape;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Executors;

/** The measured loops, which are the same for every contender. */
final class Traffic {
    static final int OFFERED_PER_SECOND = 50_000;
    static final int RESET_MESSAGES = 1_000_000;

    private static final int STEP_BYTES = 256 << 10;

    private final Endpoint endpoint;
    private final Conversation conversation;
    private final SenderThreads senders;
    private final RemoteWork remote;
    private final ByteBuffer[] batch = new ByteBuffer[Endpoint.BATCH];

    Traffic(Endpoint endpoint, Conversation conversation) {
        this.endpoint = endpoint;
        this.conversation = conversation;
        senders = new SenderThreads(endpoint, conversation);
        remote = new RemoteWork(endpoint, conversation);
        Arrays.setAll(batch, unused -> ByteBuffer.allocate(Endpoint.SMALL_BYTES));
    }

    /** Plays one role of a workload, and returns how many messages, reads or calls it made. The driver decides when it ends. */
    long run(Role role, Workload workload, int bytes, long nanos) throws IOException {
        long endNanos = System.nanoTime() + nanos;
        if (endpoint instanceof ServiceEndpoint end) {
            return role == Role.DRIVER ? call(new CallLoad(end.service(), endNanos), workload, bytes, endNanos) : 0;
        }
        if (workload == Workload.FETCH) {
            return remote.fetch(role, endNanos);
        }
        if (workload == Workload.CALL || workload == Workload.BULK_CALLS) {
            return remote.call(role, workload == Workload.BULK_CALLS, endNanos);
        }
        long before = conversation.sent();
        if (role == Role.DRIVER) {
            send(workload, bytes, endNanos);
        }
        while (!receiveSome(workload == Workload.BATCHES)) {
            // The clock stops only when the responder has checked every message.
        }
        return conversation.sent() - before;
    }

    private static long call(CallLoad load, Workload workload, int shape, long endNanos) throws IOException {
        return switch (workload) {
            case ECHO -> load.echo();
            case ECHO_THREADS -> load.echoFrom(64, Executors.newCachedThreadPool());
            case ECHO_VIRTUAL_THREADS -> load.echoFrom(1000, SenderThreads.virtualThreads());
            case ECHO_ASYNC -> load.echoAsync(1000);
            case PUT -> load.put();
            case GET -> load.get();
            case LIST -> load.list();
            case XDR -> CodecShape.ALL.get(shape).runXdr(endNanos);
            case PROTOBUF -> CodecShape.ALL.get(shape).runProtobuf(endNanos);
            default -> throw new IllegalArgumentException(workload + " needs datagrams");
        };
    }

    private void send(Workload workload, int bytes, long endNanos) throws IOException {
        switch (workload) {
            case ROUND_TRIP -> conversation.beginPings(endpoint, bytes, endNanos);
            case LOAD -> sendOnSchedule(bytes, endNanos);
            case THREADS -> senders.send(8, false, bytes, endNanos);
            case VIRTUAL_THREADS -> senders.send(1000, true, bytes, endNanos);
            case RESETS -> sendCounted(bytes);
            default -> endpoint.drive(() -> step(workload, bytes, endNanos));
        }
    }

    private boolean step(Workload workload, int bytes, long endNanos) throws IOException {
        switch (workload) {
            case BATCHES -> sendBatch();
            case PEERS -> sendToEach(bytes);
            default -> sendSingly(Math.min(Endpoint.BATCH, STEP_BYTES / bytes), bytes);
        }
        if (System.nanoTime() - endNanos < 0) {
            return true;
        }
        conversation.sendLast(endpoint, bytes);
        return false;
    }

    private void sendSingly(int count, int bytes) throws IOException {
        for (int i = 0; i < count; i++) {
            endpoint.send(conversation.next(bytes, BenchMessage.PLAIN, 0));
        }
    }

    private void sendBatch() throws IOException {
        for (ByteBuffer message : batch) {
            conversation.stream(0).stamp(message, message.capacity(), BenchMessage.PLAIN, 0);
        }
        endpoint.sendBatch(batch);
    }

    /** No two sends in a row have the same peer. */
    private void sendToEach(int bytes) throws IOException {
        for (int turn = 0; turn < 4; turn++) {
            for (int peer = 0; peer < endpoint.peers(); peer++) {
                endpoint.sendTo(peer, conversation.stream(peer).stamp(batch[0], bytes, BenchMessage.PLAIN, 0));
            }
        }
    }

    private void sendCounted(int bytes) throws IOException {
        for (int left = RESET_MESSAGES - 1; left > 0; left -= Endpoint.BATCH) {
            sendSingly(Math.min(left, Endpoint.BATCH), bytes);
        }
        conversation.sendLast(endpoint, bytes);
    }

    /** Latency counts from when a message was due, so a stalled sender is charged for all that it held up. */
    @SuppressWarnings("ThreadPriorityCheck") // The contender's own threads share this core.
    private void sendOnSchedule(int bytes, long endNanos) throws IOException {
        for (long due = System.nanoTime(); due - endNanos < 0; due += 1_000_000_000 / OFFERED_PER_SECOND) {
            while (System.nanoTime() - due < 0) {
                endpoint.flush();
                Thread.yield();
            }
            conversation.sendNow(endpoint, bytes, BenchMessage.TIMED, due);
        }
        conversation.sendLast(endpoint, bytes);
    }

    /** A separate method gets normal JIT compilation, whereas one long loop would get on-stack replacement. */
    private boolean receiveSome(boolean batched) throws IOException {
        for (int i = 0; i < Endpoint.BATCH; i++) {
            if (batched ? endpoint.receiveBatch() : endpoint.receive()) {
                return true;
            }
        }
        return false;
    }
}
