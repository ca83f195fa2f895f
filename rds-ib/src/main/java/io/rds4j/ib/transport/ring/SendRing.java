package io.rds4j.ib.transport.ring;

import io.rds4j.core.wire.Header;
import io.rds4j.ib.verbs.QueuePair;
import io.rds4j.ib.verbs.SendList;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/**
 * Cuts frames into fragments, packs them into blocks and posts them. SENDs are numbered from 1, and the number is the
 * work request's id. The writer and the poller share it under its lock, which is never held across a callback.
 */
public final class SendRing {
    public static final int DEPTH = 256;
    public static final int MIN_BLOCKS = 1;
    static final int MAX_BLOCKS = 16;

    private final QueuePair queuePair;
    private final BlockPool pool;
    private final CallCounts calls;
    private final int depth;
    private final SendList chain = new SendList();

    /** Oldest first. The last is being filled. */
    private final ArrayDeque<RegisteredBlock> blocks = new ArrayDeque<>(MAX_BLOCKS);

    /** Borrowed blocks that are free. A busy ring keeps them, so that it does not take the lock of the pool, which loops share. */
    private final ArrayDeque<RegisteredBlock> spares = new ArrayDeque<>(MAX_BLOCKS);

    /** The sealed header of the frame being cut, which every fragment repeats. */
    private final ByteBuffer header = ByteBuffer.allocate(Header.BYTES);

    private int cutBytes = Fragment.PAYLOAD_BYTES;
    private int payloadLeft;
    private int filled;
    private long sent;
    private long completed;
    private boolean stalled;

    public SendRing(QueuePair queuePair, BlockPool pool, CallCounts calls, int depth) throws IOException {
        this.queuePair = queuePair;
        this.pool = pool;
        this.calls = calls;
        this.depth = depth;
        blocks.add(pool.take());
    }

    public synchronized void fitFragmentsToPackets() {
        cutBytes = Fragment.FITTED_PAYLOAD_BYTES;
    }

    /** Posts as many whole fragments as there is room for, and advances the position past them. */
    public synchronized void write(ByteBuffer frames) throws IOException {
        while (frames.hasRemaining() && addFragment(frames)) {
            if (chain.size() == SendList.CAPACITY) {
                post();
            }
        }
        stalled = frames.hasRemaining();
        if (chain.size() > 0) {
            post();
        }
    }

    private boolean addFragment(ByteBuffer frames) {
        int from = frames.position();
        boolean first = payloadLeft == 0;
        int left = first ? Header.length(frames, from) : payloadLeft;
        int payload = left <= Fragment.PAYLOAD_BYTES ? left : cutBytes;
        int bytes = Header.BYTES + payload;
        if (!hasCapacity() || (filled + bytes > RegisteredBlock.BYTES && !addBlock())) {
            return false;
        }
        RegisteredBlock block = blocks.getLast();
        if (first) {
            block.bytes.put(filled, frames, from, bytes);
            Header.seal(block.bytes, filled);
            if (left > payload) {
                header.put(0, block.bytes, filled, Header.BYTES);
            }
            frames.position(from + bytes);
        } else {
            block.bytes.put(filled, header, 0, Header.BYTES).put(filled + Header.BYTES, frames, from, payload);
            frames.position(from + payload);
        }
        payloadLeft = left - payload;
        block.lastSend = ++sent;
        chain.addSend(sent, block.region, block.offset + filled, bytes, payloadLeft == 0 ? SendList.SOLICITED : 0);
        filled += Fragment.align(bytes);
        return true;
    }

    private boolean addBlock() {
        RegisteredBlock block = !spares.isEmpty() ? spares.pop() : blocks.size() < MAX_BLOCKS ? pool.borrow() : null;
        if (block == null) {
            return false;
        }
        blocks.add(block);
        filled = 0;
        return true;
    }

    /** Any chain may be the last before a stall, so its end must wake a kernel and must free the ring. */
    private void post() throws IOException {
        chain.flagLast(SendList.SIGNALLED | SendList.SOLICITED);
        try {
            calls.posts.increment();
            queuePair.post(chain);
        } finally {
            chain.clear();
        }
    }

    public synchronized boolean hasCapacity() {
        return sent - completed < depth;
    }

    public synchronized long nextId() {
        return sent + 1;
    }

    /** Posts one signalled request that is no SEND, and has {@link #nextId}. */
    public synchronized void postOther(SendList request) throws IOException {
        calls.posts.increment();
        queuePair.post(request);
        sent++;
    }

    /** Frees every SEND up to this one, and returns whether a write is waiting for room. */
    public synchronized boolean complete(long send) {
        completed = send;
        while (blocks.size() > MIN_BLOCKS && blocks.getFirst().lastSend <= send) {
            spares.push(blocks.removeFirst());
        }
        if (completed == sent) {
            filled = 0;
        }
        boolean waiting = stalled;
        stalled = false;
        return waiting;
    }

    /** Gives the pool the blocks that it is not using. */
    public synchronized void releaseSpares() {
        while (!spares.isEmpty()) {
            pool.release(spares.pop(), true);
        }
    }

    /** Returns whether the peer's device has taken everything that was posted. */
    public synchronized boolean isDrained() {
        return completed == sent;
    }

    /** Gives the blocks back. The queue pair must be destroyed. */
    public synchronized void close() {
        releaseSpares();
        while (!blocks.isEmpty()) {
            boolean borrowed = blocks.size() > MIN_BLOCKS;
            pool.release(blocks.removeFirst(), borrowed);
        }
    }
}
