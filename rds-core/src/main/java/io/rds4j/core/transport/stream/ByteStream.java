package io.rds4j.core.transport.stream;

import io.rds4j.core.loop.IoLoop;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.security.cert.X509Certificate;
import org.jspecify.annotations.Nullable;

/** Bytes both ways, without blocking. Threads are as for a {@link io.rds4j.core.transport.Link}. */
public interface ByteStream {
    /** Names who hears of this stream, from the next poll on. */
    void setListener(Listener listener);

    /** Returns the loop that it belongs to. Any thread may call this. */
    IoLoop loop();

    /** See {@link io.rds4j.core.transport.Link#moveTo}. */
    boolean moveTo(IoLoop loop);

    InetSocketAddress local();

    InetSocketAddress remote();

    /** Returns how many bytes it put in the buffer, perhaps none, or -1 at the end. */
    int read(ByteBuffer into) throws IOException;

    /** Takes what it can. If it leaves some, the listener will hear that it is writable or has failed. */
    void write(ByteBuffer bytes);

    /** Says whether arrivals should be reported. They are at first. */
    void setReading(boolean reading);

    /** Has a poll report it as readable soon, in any case. Any thread may call it, even after close. */
    void schedule();

    /** Marks outgoing packets, if it can. */
    default void setTypeOfService(int typeOfService) {}

    /** Returns the certificate whose key the peer has proved to hold, if the stream is encrypted. */
    default @Nullable X509Certificate peerCertificate() {
        return null;
    }

    void shutdownOutput();

    /** Frees it. The listener hears nothing more. */
    void close(boolean graceful);

    /** Hears of a stream during a poll. Whatever a method throws comes back to {@link #onFailed}. */
    interface Listener {
        void onConnected() throws IOException;

        void onReadable() throws IOException;

        void onWritable() throws IOException;

        void onFailed(IOException cause);
    }
}
