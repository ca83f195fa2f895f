package io.rds4j.rpc.rdma;

import static io.rds4j.rpc.rdma.VerbsConnection.INLINE_BYTES;
import static io.rds4j.rpc.rdma.VerbsConnection.RECEIVES;

import io.rds4j.core.buffer.DirectMemory;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.ProtectionDomain;
import io.rds4j.ib.verbs.QueuePair;
import io.rds4j.ib.verbs.SendList;
import io.rds4j.ib.verbs.WorkQueues;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** The buffers of one connection's receives and SENDs, in one region. */
final class MessageBuffers {
    static final int SENDS = 16;
    static final int MEMORY_BYTES = (RECEIVES + SENDS) * INLINE_BYTES;

    private record Waiting(ByteBuffer message, int slot) {}

    private final QueuePair queuePair;
    private final ByteBuffer memory;
    private final MemoryRegion region;
    private final List<WorkQueues.Receives> receives = new ArrayList<>();
    private final SendList request = new SendList();

    /** Bounded by a client's credits, and by a server's receives, each of which stays unposted while its reply is here. */
    private final ArrayDeque<Waiting> waiting = new ArrayDeque<>();

    private int nextSend;
    private int sending;

    MessageBuffers(ProtectionDomain domain, QueuePair queuePair) throws IOException {
        this.queuePair = queuePair;
        memory = DirectMemory.allocate(MEMORY_BYTES);
        region = domain.register(memory);
    }

    /** Posts every receive. Call it before connecting, since Linux does not retry a SEND that finds no receive. */
    void start() throws IOException {
        for (int slot = 0; slot < RECEIVES; slot++) {
            receives.add(queuePair.prepareReceives(slot, region, slot * INLINE_BYTES, INLINE_BYTES, 0, 1));
            repost(slot);
        }
    }

    /** A WRITE with an immediate value uses up a receive too, and reports a length that was never put in it. */
    ByteBuffer copy(int slot, int bytes) {
        int length = bytes >= 0 && bytes <= INLINE_BYTES ? bytes : 0;
        return ByteBuffer.allocate(length).put(0, memory, slot * INLINE_BYTES, length);
    }

    void repost(int slot) throws IOException {
        receives.get(slot).post();
    }

    void send(ByteBuffer message, int slot) throws IOException {
        waiting.add(new Waiting(message, slot));
        flush();
    }

    boolean hasUnsent() {
        return sending > 0;
    }

    void onSent() throws IOException {
        sending--;
        flush();
    }

    private void flush() throws IOException {
        for (Waiting next; sending < SENDS && (next = waiting.poll()) != null; sending++) {
            if (next.slot >= 0) {
                repost(next.slot);
            }
            int offset = (RECEIVES + nextSend) * INLINE_BYTES;
            nextSend = (nextSend + 1) % SENDS;
            int length = next.message.remaining();
            memory.put(offset, next.message, next.message.position(), length);
            request.clear();
            request.addSend(VerbsConnection.SEND_ID, region, offset, length, SendList.SIGNALLED);
            queuePair.post(request);
        }
    }

    /** The queue pair must have been destroyed. */
    void close() {
        receives.forEach(WorkQueues.Receives::close);
        region.close();
    }
}
