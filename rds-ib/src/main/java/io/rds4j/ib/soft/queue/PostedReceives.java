package io.rds4j.ib.soft.queue;

import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.soft.engine.DeviceEngine;
import io.rds4j.ib.soft.engine.SoftRegion;
import io.rds4j.ib.verbs.CompletionStatus;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.WorkQueues;
import java.io.IOException;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The posted receives of a queue pair, oldest first. */
final class PostedReceives {
    private final DeviceEngine engine;
    private final QueuePairConfig config;
    private final ArrayDeque<Chain> chains = new ArrayDeque<>();

    /** How many receives of the oldest chain have completed. */
    private int used;

    private int size;
    private boolean failed;
    private boolean closed;

    PostedReceives(DeviceEngine engine, QueuePairConfig config) {
        this.engine = engine;
        this.config = config;
    }

    WorkQueues.Receives prepare(long id, MemoryRegion region, int offset, int length, int stride, int count) {
        if (count < 1 || stride < 0 || length < 0) {
            throw new IllegalArgumentException("a chain needs a receive, and no negative stride or length");
        }
        SoftRegion memory = SoftRegion.of(region, offset, (long) (count - 1) * stride + length);
        return new Chain(this, id, memory, offset, length, stride, count);
    }

    boolean isEmpty() {
        return size == 0;
    }

    /** Returns the length of the oldest receive. */
    int capacity() {
        return chains.getFirst().length;
    }

    /** Returns the memory of the oldest receive, or null if the device may not write it. */
    @Nullable
    SoftRegion memory() {
        SoftRegion region = chains.getFirst().region;
        return region.allows(config.domain(), MemoryRegion.LOCAL_WRITE) ? region : null;
    }

    int offset() {
        Chain chain = chains.getFirst();
        return chain.offset + used * chain.stride;
    }

    /** Completes the oldest receive with the message that ends in this packet. */
    void complete(int bytes, TransportHeaders last) {
        long immediate = Opcode.hasImmediate(last.opcode)
                ? Integer.toUnsignedLong(last.immediate)
                : SoftCompletionQueue.NO_IMMEDIATE;
        int source = Opcode.isDatagram(last.opcode) ? last.sourceQp : 0;
        config.completions().add(remove(), CompletionStatus.SUCCESS, bytes, immediate, source);
    }

    void fail(int status) {
        config.completions().add(remove(), status);
    }

    /** Fails every receive, now and later. */
    void flush() {
        failed = true;
        while (size > 0) {
            fail(CompletionStatus.FLUSHED);
        }
    }

    void close() {
        closed = true;
        chains.clear();
        size = 0;
    }

    private long remove() {
        Chain chain = chains.getFirst();
        size--;
        if (++used == chain.count) {
            used = 0;
            chains.removeFirst();
        }
        return chain.id;
    }

    private void post(Chain chain) throws IOException {
        synchronized (engine) {
            if (closed) {
                throw new IOException("the queue pair is closed");
            }
            if (chain.count > config.receiveDepth() - size) {
                throw new IOException("the receive queue holds only " + config.receiveDepth() + " requests");
            }
            chains.add(chain);
            size += chain.count;
            if (failed) {
                flush();
            }
        }
    }

    private record Chain(
            PostedReceives queue, long id, SoftRegion region, int offset, int length, int stride, int count)
            implements WorkQueues.Receives {
        @Override
        public void post() throws IOException {
            queue.post(this);
        }

        @Override
        public void close() {}
    }
}
