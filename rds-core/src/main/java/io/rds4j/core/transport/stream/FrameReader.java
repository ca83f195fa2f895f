package io.rds4j.core.transport.stream;

import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.buffer.ChunkPool;
import io.rds4j.core.buffer.ChunkSource;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.ProtocolViolation;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Cuts a stream into frames. Between reads it holds memory only while a frame is incomplete. */
final class FrameReader {
    /** A remainder up to this size moves to a small chunk, so that a stalled peer does not hold a large one. */
    private static final int SMALL_REMAINDER_BYTES = 16 << 10;

    /** A frame is offered for diverting if this much is missing. Less is cheaper to copy than to read separately. */
    private static final int LEAST_DIVERTED_BYTES = 32 << 10;

    /** The read after a diverted frame is short, since another such frame is likely and would have to be copied. */
    private static final int PEEK_BYTES = 512;

    /** While others wait for memory, an incomplete frame must grow by this much per heartbeat to keep its own. */
    private static final int LEAST_GROWTH_BYTES = 1024;

    // The first bytes that a TLS dialler and a TLS acceptor send to a node without TLS.
    private static final char TLS_HANDSHAKE = 0x1603;
    private static final int TLS_ALERT = 0x1503_0300;
    private static final String SPEAKS_TLS = "the peer speaks TLS, and this node does not";

    private final Source source;
    private final InetAddress remote;
    private ChunkSource pool;
    private final Runnable onWaitChange;
    private @Nullable LinkHandler handler;

    /** The start of an incomplete frame. If its header is whole, it has been checked. */
    private @Nullable Chunk partial;

    /** Where the rest of a diverted frame goes. */
    private @Nullable ByteBuffer diverted;

    private boolean closed;

    /** Where the incomplete frame is charged, or waits to be. */
    private FrameMemory.Share share;

    private int charge;
    private boolean waiting;
    /** The bytes that the frame has grown since the last heartbeat. A new frame counts as having grown enough. */
    private long growth;

    interface Source {
        int read(ByteBuffer into) throws IOException;
    }

    /** Makes a reader. {@code onWaitChange} runs when it begins or ceases to wait for memory. */
    FrameReader(Source source, InetAddress remote, FrameMemory memory, Runnable onWaitChange) {
        this.remote = remote;
        this.source = source;
        this.onWaitChange = onWaitChange;
        pool = memory.chunks;
        share = memory.join(remote);
    }

    void setHandler(LinkHandler next) {
        handler = next;
    }

    /** Charges what it holds to another loop's memory. */
    void moveTo(FrameMemory memory) {
        FrameMemory.Share next = memory.join(remote);
        stopWaiting();
        share.change(-charge);
        share.leave();
        share = next;
        share.change(charge);
        pool = memory.chunks;
    }

    private LinkHandler handler() {
        return Objects.requireNonNull(handler);
    }

    /** Reads once and hands over each whole frame. Returns whether any bytes came. After a failure it is closed. */
    boolean read() throws IOException {
        if (diverted != null || (handler().isEstablished() && !share.isFull())) {
            return readAtAnyCost();
        }
        if (charge == 0 && frameBytes() > FrameMemory.FREE_BYTES) {
            if (share.isFull()) {
                waiting = true;
                share.enqueue(this);
                onWaitChange.run();
                return false;
            }
            recharge(cost());
            growth = LEAST_GROWTH_BYTES;
        }
        // This read stops at the end of the charged frame, or stays within the uncharged quota.
        int most = charge > 0 ? frameBytes() : FrameMemory.FREE_BYTES;
        return readFrames(takeRoom(most), most);
    }

    boolean readAtAnyCost() throws IOException {
        stopWaiting();
        ByteBuffer rest = diverted;
        if (rest == null) {
            return readFrames(takeRoom(Math.max(ChunkPool.BULK_BYTES, frameBytes())), Integer.MAX_VALUE);
        }
        if ((rest.isDirect() ? readInto(rest) : readIntoHeap(rest)) == 0) {
            return false;
        }
        handler().onFramesEnd();
        if (!rest.hasRemaining() && !closed) {
            diverted = null;
            readFrames(pool.take(PEEK_BYTES), Integer.MAX_VALUE);
        }
        return true;
    }

    void discardDiverted() {
        if (diverted != null) {
            diverted = ByteBuffer.allocate(diverted.remaining());
        }
    }

    boolean isWaiting() {
        return waiting;
    }

    /** Ends the wait for memory, and returns the bytes to charge. */
    int admit() {
        charge = cost();
        growth = LEAST_GROWTH_BYTES;
        waiting = false;
        onWaitChange.run();
        return charge;
    }

    /** Returns whether the frame grows too slowly to keep memory that others wait for. Call it once per heartbeat. */
    boolean isHoldingOthersUp() {
        boolean slow = growth < LEAST_GROWTH_BYTES;
        growth = 0;
        return slow && charge > 0 && share.isWanted();
    }

    private void stopWaiting() {
        if (waiting) {
            waiting = false;
            share.withdraw(this);
            onWaitChange.run();
        }
    }

    private int readInto(ByteBuffer into) throws IOException {
        int count = source.read(into);
        if (count < 0) {
            throw new EOFException("the peer closed the connection");
        }
        return count;
    }

    private int readIntoHeap(ByteBuffer into) throws IOException {
        int most = Math.min(into.remaining(), ChunkPool.BULK_BYTES);
        Chunk through = pool.take(most);
        try {
            ByteBuffer view = through.view(0, most);
            int count = readInto(view);
            into.put(view.flip());
            return count;
        } finally {
            pool.release(through);
        }
    }

    private boolean readFrames(Chunk chunk, int most) throws IOException {
        try {
            int count = readInto(chunk.view(chunk.end, Math.min(most, chunk.capacity())));
            chunk.end += count;
            int consumed = count == 0 ? 0 : handOver(chunk);
            if (!handler().isEstablished() && isTlsAlert(chunk)) {
                throw new ProtocolViolation(SPEAKS_TLS);
            }
            if (!closed && consumed < chunk.end) {
                partial = remainder(chunk, consumed);
            }
            boolean sameFrame = charge > 0 && consumed == 0;
            growth = sameFrame ? growth + count : LEAST_GROWTH_BYTES;
            recharge(partial != null && (sameFrame || partial.end > FrameMemory.FREE_BYTES) ? cost() : 0);
            return count > 0;
        } finally {
            if (partial != chunk) {
                pool.release(chunk);
            }
        }
    }

    /** Returns the memory that the incomplete frame will have taken by its end. */
    private int cost() {
        return Math.max(Objects.requireNonNull(partial).capacity(), ChunkPool.nextSize(null, frameBytes()));
    }

    private void recharge(int bytes) {
        int more = bytes - charge;
        charge = bytes;
        share.change(more);
    }

    /** Returns the size of the incomplete frame, or 0 until its header is whole. */
    private int frameBytes() {
        return partial == null || partial.end < Header.BYTES ? 0 : Header.frameBytes(partial.bytes, 0);
    }

    /** Returns the bytes missing from the current frame's header: all of them between frames. */
    int headerRemaining() {
        return diverted != null ? 0 : Math.max(0, Header.BYTES - (partial == null ? 0 : partial.end));
    }

    /** Returns the bytes missing from the current frame's payload, or 0 until its header is whole. */
    int dataRemaining() {
        if (diverted != null) {
            return diverted.remaining();
        }
        return partial == null ? 0 : Math.max(0, frameBytes() - partial.end);
    }

    /** Frees what is held. A handler may call it during {@link #read}, which then hands over nothing more. */
    void close() {
        if (closed) {
            return;
        }
        closed = true;
        share.withdraw(this);
        recharge(0);
        share.leave();
        diverted = null;
        if (partial != null) {
            pool.release(partial);
            partial = null;
        }
    }

    private Chunk takeRoom(int size) {
        Chunk held = partial;
        if (held == null) {
            return pool.take(size);
        }
        Chunk larger = held;
        if (held.capacity() < size) {
            larger = copy(held, 0, pool.take(size));
            pool.release(held);
        }
        partial = null;
        return larger;
    }

    private int handOver(Chunk chunk) throws ProtocolViolation {
        ByteBuffer bytes = chunk.bytes;
        int at = 0;
        try {
            while (!closed && chunk.end - at >= Header.BYTES) {
                check(bytes, at);
                int size = Header.frameBytes(bytes, at);
                int present = chunk.end - at;
                if (present < size) {
                    diverted = size - present < LEAST_DIVERTED_BYTES
                            ? null
                            : handler().divert(bytes, at, present);
                    return diverted == null ? at : chunk.end;
                }
                handler().onFrame(bytes, at);
                at += size;
            }
        } finally {
            if (!closed) {
                handler().onFramesEnd();
            }
        }
        return at;
    }

    private static boolean isTlsAlert(Chunk chunk) {
        return chunk.end == 7 && chunk.bytes.getInt(0) == TLS_ALERT;
    }

    private void check(ByteBuffer bytes, int at) throws ProtocolViolation {
        try {
            Header.check(bytes, at);
        } catch (ProtocolViolation violation) {
            boolean tls = !handler().isEstablished() && bytes.getChar(at) == TLS_HANDSHAKE;
            throw tls ? new ProtocolViolation(SPEAKS_TLS) : violation;
        }
    }

    private Chunk remainder(Chunk chunk, int from) {
        int size = chunk.end - from;
        if (size <= SMALL_REMAINDER_BYTES) {
            return copy(chunk, from, pool.take(size));
        }
        return from == 0 ? chunk : copy(chunk, from, chunk);
    }

    private static Chunk copy(Chunk source, int from, Chunk target) {
        int size = source.end - from;
        target.bytes.put(0, source.bytes, from, size);
        target.end = size;
        return target;
    }
}
