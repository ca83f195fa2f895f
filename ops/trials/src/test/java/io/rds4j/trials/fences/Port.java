package io.rds4j.trials.fences;

import io.rds4j.RdsAddress;
import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.buffer.ChunkSource;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.concurrent.WaitQueue;
import io.rds4j.core.flow.Counters;
import io.rds4j.core.flow.LocalCongestion;
import io.rds4j.core.flow.NodeMemory;
import io.rds4j.core.flow.Resources;
import io.rds4j.core.loop.IoLoops;
import io.rds4j.core.loop.LoopMemory;
import io.rds4j.core.receive.CreditPool;
import io.rds4j.core.receive.Inbox;
import java.nio.ByteBuffer;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** A real inbox, used as a socket uses it, by one deliverer and one reader. It counts the chunks that it lends. */
final class Port implements ChunkSource {
    private static final int NUMBER = 7;

    /** More than two cache lines. */
    private static final int PAYLOAD_BYTES = 160;

    private static final RdsAddress SOURCE = RdsAddress.parse("127.0.0.1:9");
    private static final NodeMemory MEMORY = new NodeMemory(256 << 20);
    private static final Counters COUNTERS = new Counters();

    final WaitQueue readers = new WaitQueue();
    final Inbox inbox;

    private final LocalCongestion congestion = new LocalCongestion();
    private final AtomicInteger chunks = new AtomicInteger();
    private final ByteBuffer sent = ByteBuffer.allocate(PAYLOAD_BYTES);
    private final ByteBuffer read = ByteBuffer.allocate(PAYLOAD_BYTES);

    // What fills the next payload. It starts anywhere, so that a reused chunk's old bytes do not pass for new ones.
    private long nextSent = ThreadLocalRandom.current().nextLong();
    private long nextRead = nextSent;

    Port() {
        IoLoops loops = new IoLoops(() -> 0, () -> new LoopMemory(this, this, this), 1, false);
        Resources resources = new Resources(loops, MEMORY, COUNTERS);
        Inbox.Shared shared =
                new Inbox.Shared(congestion, new LocalCongestion(), new CreditPool(loops.control(), MEMORY));
        inbox = new Inbox(NUMBER, resources, shared, readers::wakeOne, readers::hasSleepers);
    }

    void deliver() {
        for (sent.clear(); sent.hasRemaining(); ) {
            sent.putLong(nextSent);
        }
        nextSent++;
        inbox.begin(null);
        inbox.deliver(SOURCE, null, Payload.SINGLE, sent.flip(), PAYLOAD_BYTES);
        inbox.end();
    }

    /** Takes datagrams until there is none. Returns how many, or -1 if one was not the next, whole. */
    int takeAll() {
        for (int count = 0; ; count++) {
            boolean whole;
            inbox.readLock.lock();
            try {
                if (!inbox.openOldest()) {
                    return count;
                }
                whole = oldestIs(nextRead++);
                inbox.remove();
            } finally {
                inbox.readLock.unlock();
            }
            inbox.afterTaking();
            if (!whole) {
                return -1;
            }
        }
    }

    private boolean oldestIs(long filling) {
        boolean same = inbox.oldest.length() == PAYLOAD_BYTES && SOURCE.equals(inbox.oldest.source());
        inbox.oldest.copy(0, PAYLOAD_BYTES, read.clear());
        for (read.flip(); read.hasRemaining(); ) {
            same &= read.getLong() == filling;
        }
        return same;
    }

    boolean isCongested() {
        return congestion.isCongested(NUMBER);
    }

    boolean holdsChunk() {
        return chunks.get() != 0;
    }

    @Override
    public Chunk take(int size) {
        chunks.incrementAndGet();
        return MEMORY.pool().take(size);
    }

    @Override
    public void release(Chunk chunk) {
        chunks.decrementAndGet();
        MEMORY.pool().release(chunk);
    }
}
