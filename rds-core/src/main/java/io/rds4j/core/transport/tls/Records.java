package io.rds4j.core.transport.tls;

import io.rds4j.core.buffer.Chunk;
import io.rds4j.core.buffer.ChunkSource;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.transport.stream.ByteStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Supplier;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;

/** Moves TLS records between an engine and a stream. Any thread may write. Reading needs the lock of the stream's loop. */
final class Records {
    /** More than the longest record of TLS 1.3, which has 16,645 bytes, and than any engine's buffer size. */
    private static final int RECORD_BYTES = 17 << 10;

    private static final int BATCH_BYTES = 128 << 10;

    final SSLEngine engine;
    private final ByteStream raw;
    private final Supplier<ChunkSource> pool;
    private final CarryOverBuffer undecrypted;
    private final CarryOverBuffer unread;
    private final BriefLock writeLock = new BriefLock();
    private final CarryOverBuffer unsent;
    private boolean ended;

    /** Whether decrypting stopped early, so that {@link #undecrypted} may hold a whole record. */
    private boolean interrupted;

    Records(SSLEngine engine, ByteStream raw, Supplier<ChunkSource> pool) {
        this.engine = engine;
        this.raw = raw;
        this.pool = pool;
        undecrypted = new CarryOverBuffer(pool);
        unread = new CarryOverBuffer(pool);
        unsent = new CarryOverBuffer(pool);
    }

    /** Returns whether a read would get further with nothing new from the stream. */
    boolean hasBacklog() {
        return !unread.isEmpty() || interrupted || ended;
    }

    boolean hasEnded() {
        return ended && unread.isEmpty();
    }

    /** Returns how many bytes of plain text it put in the buffer. */
    int read(ByteBuffer into) throws IOException {
        if (unread.isEmpty()) {
            if (into.remaining() >= RECORD_BYTES) {
                int before = into.position();
                decrypt(into);
                return into.position() - before;
            }
            readAhead();
        }
        return unread.moveTo(into);
    }

    /** Decrypts records and buffers their plain text. Returns whether there were any. */
    boolean readAhead() throws IOException {
        Chunk spare = pool.get().take(RECORD_BYTES);
        try {
            ByteBuffer plain = spare.view(0, RECORD_BYTES);
            boolean any = decrypt(plain);
            unread.keep(plain.flip());
            return any;
        } finally {
            pool.get().release(spare);
        }
    }

    /** Reads no more than the buffer could hold, so that only a TLS control message leaves over a record behind. */
    private boolean decrypt(ByteBuffer into) throws IOException {
        Chunk batch = pool.get().take(BATCH_BYTES);
        try {
            ByteBuffer wire =
                    batch.view(0, Math.max(undecrypted.bytes().remaining(), Math.min(BATCH_BYTES, into.remaining())));
            undecrypted.moveTo(wire);
            boolean atEnd = raw.read(wire) < 0;
            wire.flip();
            interrupted = false;
            while (wire.hasRemaining() && !interrupted && !ended) {
                SSLEngineResult result = engine.unwrap(wire, into);
                if (result.getStatus() == Status.BUFFER_UNDERFLOW) {
                    break;
                }
                ended = result.getStatus() == Status.CLOSED;
                HandshakeStatus next = result.getHandshakeStatus();
                interrupted = result.getStatus() == Status.BUFFER_OVERFLOW
                        || (next != HandshakeStatus.NOT_HANDSHAKING && next != HandshakeStatus.NEED_UNWRAP);
            }
            if (wire.remaining() >= RECORD_BYTES && wire.position() == 0) {
                throw new SSLException("a TLS record is too long");
            }
            ended |= atEnd && !interrupted;
            boolean any = wire.position() > 0;
            undecrypted.keep(wire);
            return any;
        } finally {
            pool.get().release(batch);
        }
    }

    /** Takes plain text until the stream is full. */
    void write(ByteBuffer from) throws SSLException {
        writeLock.lock();
        try {
            while (flush() && from.hasRemaining()) {
                encrypt(from);
            }
        } finally {
            writeLock.unlock();
        }
    }

    /** Sends the engine's own handshake or alert messages, behind any unsent records. */
    void sendEngineMessages() throws SSLException {
        writeLock.lock();
        try {
            if (unsent.bytes().remaining() > BATCH_BYTES - RECORD_BYTES) {
                throw new SSLException("the peer asks for TLS messages that it does not read");
            }
            encrypt(ByteBuffer.allocate(0));
        } finally {
            writeLock.unlock();
        }
    }

    /** Returns whether the stream has taken every record. */
    boolean flush() {
        writeLock.lock();
        try {
            if (!unsent.isEmpty()) {
                raw.write(unsent.bytes());
                unsent.trim();
            }
            return unsent.isEmpty();
        } finally {
            writeLock.unlock();
        }
    }

    /** Fills half a batch, which leaves room for {@link #sendEngineMessages} if the stream takes none of it. */
    private void encrypt(ByteBuffer from) throws SSLException {
        Chunk batch = pool.get().take(BATCH_BYTES);
        try {
            ByteBuffer wire = batch.view(0, BATCH_BYTES);
            unsent.moveTo(wire);
            SSLEngineResult result;
            do {
                result = engine.wrap(from, wire);
                if (result.bytesProduced() == 0 && from.hasRemaining()) {
                    throw new SSLException("the TLS session takes no more data: " + result.getStatus());
                }
            } while (from.hasRemaining() && wire.position() < BATCH_BYTES / 2);
            raw.write(wire.flip());
            unsent.keep(wire);
        } finally {
            pool.get().release(batch);
        }
    }

    void release() {
        undecrypted.clear();
        unread.clear();
        writeLock.run(unsent::clear);
    }
}
