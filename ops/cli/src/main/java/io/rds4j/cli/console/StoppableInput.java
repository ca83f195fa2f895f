package io.rds4j.cli.console;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.LoggerFactory;

/**
 * Input that a signal can end early. Bytes that are already in a pipe are still read, since the writer considers them
 * accepted. One thread reads; any thread may call the other methods.
 */
public final class StoppableInput extends InputStream implements ReadableByteChannel {
    /** How it ended. */
    public enum End {
        NOT_YET,
        /** It reached the end of the stream. */
        WHOLE,
        /** It was stopped with no input waiting. */
        IDLE,
        /** It was stopped with input left unread. */
        CUT
    }

    private static final int PIPE_BYTES = 64 << 10;
    private static final int IDLE_MILLIS = 100;

    private final FileInputStream stream;
    private final FileChannel channel;
    private final long size;
    private final AtomicLong taken = new AtomicLong();

    /** Counts the starts and ends of reads, so it is odd during one. */
    private final AtomicLong steps = new AtomicLong();

    private volatile long allowed = Long.MAX_VALUE;
    private volatile End end = End.NOT_YET;

    public StoppableInput(FileInputStream stream) {
        this.stream = stream;
        channel = stream.getChannel();
        size = bytesLeft(channel);
    }

    public static StoppableInput standard() {
        return new StoppableInput(new FileInputStream(FileDescriptor.in));
    }

    private static long bytesLeft(FileChannel file) {
        try {
            return Math.max(0, file.size() - file.position());
        } catch (IOException notAFile) {
            return 0;
        }
    }

    /** Returns its length, or 0 if that is not known. */
    public long size() {
        return size;
    }

    public long taken() {
        return taken.get();
    }

    public End end() {
        // The signal may also have killed the pipe's writer, so an end of stream after it does not prove that the input
        // was complete.
        return end == End.WHOLE && size == 0 && allowed != Long.MAX_VALUE ? End.IDLE : end;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
        return read(ByteBuffer.wrap(bytes, offset, length));
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        if (end != End.NOT_YET) {
            return -1;
        }
        // Exactly at the limit, read once more to learn whether any input is left.
        if (taken.get() > allowed) {
            end = taken.get() == size ? End.WHOLE : End.CUT;
            return -1;
        }
        steps.incrementAndGet();
        try {
            int count = channel.read(into);
            if (count < 0) {
                end = End.WHOLE;
            }
            taken.addAndGet(Math.max(0, count));
            return count;
        } catch (ClosedChannelException stopped) {
            end = End.IDLE;
            return -1;
        } finally {
            steps.incrementAndGet();
        }
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    /** Makes the end come soon. It does not wait, and a second call does nothing. */
    public synchronized void stop() {
        if (allowed == Long.MAX_VALUE) {
            allowed = Math.min(waitingBytes(), PIPE_BYTES) + taken.get();
            Thread thread = new Thread(this::closeOnceIdle, "rds-input-stop");
            thread.setDaemon(true);
            thread.start();
        }
    }

    /** Closes the channel once it is idle, since nothing else ends a blocked read. */
    private void closeOnceIdle() {
        try {
            while (end == End.NOT_YET) {
                long before = steps.get();
                Thread.sleep(IDLE_MILLIS);
                if (before % 2 == 1 && waitingBytes() == 0 && steps.get() == before) {
                    channel.close();
                }
            }
        } catch (IOException | InterruptedException failure) {
            LoggerFactory.getLogger(StoppableInput.class).debug("cannot stop reading", failure);
        }
    }

    /** Returns how many bytes can be read without waiting. */
    public int waitingBytes() {
        try {
            return stream.available();
        } catch (IOException closed) {
            return 0;
        }
    }

    @Override
    public boolean isOpen() {
        return channel.isOpen();
    }

    @Override
    public void close() throws IOException {
        stream.close();
    }
}
