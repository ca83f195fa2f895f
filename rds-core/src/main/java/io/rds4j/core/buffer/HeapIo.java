package io.rds4j.core.buffer;

import io.rds4j.core.concurrent.BriefLock;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes heap buffers on non-blocking channels, through one direct buffer that is set aside early. The JDK
 * would allocate a temporary one for each thread, and our chunks are on the heap just when that would fail. Thread-safe.
 */
public final class HeapIo {
    private static final int BYTES = 32 << 10;
    private static final BriefLock LOCK = new BriefLock();

    private static volatile @Nullable ByteBuffer direct;

    private HeapIo() {}

    /** Sets the direct buffer aside, if that is still to be done and there is room. */
    public static void prepare() {
        if (direct == null) {
            LOCK.run(() -> direct = direct != null ? direct : DirectMemory.tryAllocateUrgently(BYTES));
        }
    }

    /** Reads as {@link ByteChannel#read} does. */
    public static int read(ByteChannel channel, ByteBuffer into) throws IOException {
        ByteBuffer through = through();
        int total = 0;
        int count;
        LOCK.lock();
        try {
            do {
                count = channel.read(through.clear().limit(Math.min(BYTES, into.remaining())));
                into.put(through.flip());
                total += Math.max(0, count);
            } while (count == BYTES && into.hasRemaining());
        } catch (IOException failure) {
            if (total == 0) {
                throw failure;
            }
            return total; // What came before the failure counts. The next read finds the stream ended.
        } finally {
            LOCK.unlock();
        }
        return total > 0 ? total : count;
    }

    /** Writes as much as the channel takes. */
    public static void write(ByteChannel channel, ByteBuffer from) throws IOException {
        ByteBuffer through = through();
        LOCK.lock();
        try {
            do {
                int size = Math.min(BYTES, from.remaining());
                through.clear().put(0, from, from.position(), size).limit(size);
                from.position(from.position() + channel.write(through));
            } while (from.hasRemaining() && !through.hasRemaining());
        } finally {
            LOCK.unlock();
        }
    }

    private static ByteBuffer through() throws IOException {
        prepare();
        ByteBuffer through = direct;
        if (through == null) {
            throw new IOException("the JVM has no direct memory left; raise -XX:MaxDirectMemorySize");
        }
        return through;
    }
}
