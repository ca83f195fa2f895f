package io.rds4j.core.transport.stream;

import io.rds4j.core.loop.IoLoop;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.security.cert.X509Certificate;
import org.jspecify.annotations.Nullable;

/** A non-blocking, two-way stream of bytes. The threading rules are those of {@link io.rds4j.core.transport.Link}. */
public interface ByteStream {
    /** Sets the listener, from the next poll on. */
    void setListener(Listener listener);

    /** Returns the loop that it belongs to. Any thread may call this. */
    IoLoop loop();

    /** See {@link io.rds4j.core.transport.Link#moveTo}. */
    boolean moveTo(IoLoop loop);

    InetSocketAddress local();

    InetSocketAddress remote();

    /** Returns how many bytes it put in the buffer, perhaps none, or -1 at the end. */
    int read(ByteBuffer into) throws IOException;

    /** Writes what it can. If bytes are left, the listener will get {@code onWritable} or {@code onFailed}. */
    void write(ByteBuffer bytes);

    /** Writes from two buffers in one system call, or does nothing and returns false. */
    default boolean tryGather(ByteBuffer head, ByteBuffer tail) {
        return false;
    }

    /** Turns {@code onReadable} calls on or off. They are on at first. */
    void setReading(boolean reading);

    /** Makes a poll report it as readable soon, even with no data. Any thread may call this, even after close. */
    void schedule();

    /** Marks outgoing packets, if it can. */
    default void setTypeOfService(int typeOfService) {}

    /** Returns the certificate whose key the peer has proved to hold, if the stream is encrypted. */
    default @Nullable X509Certificate peerCertificate() {
        return null;
    }

    void shutdownOutput();

    /** Frees the stream. The listener gets no more calls. */
    void close(boolean graceful);

    /** Gets a stream's events during a poll. Whatever a method throws is passed to {@link #onFailed}. */
    interface Listener {
        void onConnected() throws IOException;

        void onReadable() throws IOException;

        void onWritable() throws IOException;

        void onFailed(IOException cause);
    }
}
