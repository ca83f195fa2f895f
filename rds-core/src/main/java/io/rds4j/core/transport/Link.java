package io.rds4j.core.transport;

import io.rds4j.TransportKind;
import io.rds4j.core.loop.IoLoop;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.security.cert.X509Certificate;
import org.jspecify.annotations.Nullable;

/**
 * One TCP stream or one queue pair. It moves frames in order until it breaks. Every method but {@link #write} runs
 * under the lock of the loop that the link belongs to, and none blocks. The handler is called only from that loop's polls and
 * from {@link #readRemaining}.
 */
public interface Link {
    TransportKind kind();

    InetAddress localAddress();

    InetAddress remoteAddress();

    /** Returns the certificate whose key the peer has proved to hold, or null without TLS. */
    default @Nullable X509Certificate peerCertificate() {
        return null;
    }

    /** Sends all further events to another handler. The current handler may call this during a run of frames. */
    void setHandler(LinkHandler next);

    /**
     * Gives the link, which is connected, to another loop. The caller holds the control lock and the locks of both loops, and
     * nobody is reading or writing.
     *
     * @return false if it cannot move now, and stays where it is
     */
    boolean moveTo(IoLoop loop);

    /** Describes the link, which is connected and not closed. */
    LinkDetails details();

    /**
     * Takes as many bytes as it can, and advances the position past them. If some are left, the handler will get
     * {@code onWritable} or {@code onClosed}. It never throws: a failure comes later as {@code onClosed}, after all
     * that can still be read.
     *
     * <p>The buffer holds whole frames, each a header and its whole payload, with checksums of 0. After a partial write
     * the next call begins with the next byte, perhaps in another buffer. A transport that fragments and checksums does
     * so itself.
     *
     * <p>One thread writes at a time, with or without the loop's lock, and it may be interrupted. No write comes before
     * {@code onConnected}, or during or after {@link #close}. A write may overlap a poll, and must neither wait for a
     * loop's lock nor call the handler.
     */
    void write(ByteBuffer frames);

    /** Writes frames whose last payload ends in a buffer of its own. */
    default void write(ByteBuffer frames, ByteBuffer tail) {
        if (frames.hasRemaining()) {
            write(frames);
        }
        if (!frames.hasRemaining()) {
            write(tail);
        }
    }

    /** Returns the type of service that the transport itself agreed with the peer, if it does that. */
    default int typeOfService() {
        return 0;
    }

    /** Called if the peer is an rds4j node, with the hellos' type of service. The link may then use our extensions. */
    void onRds4jPeer(int typeOfService);

    /** Half-closes the link, if it can, so that the peer closes it. Frames still arrive until then. */
    default void shutdownOutput() {}

    /** Returns the link's one-sided RDMA operations, or null if it has no device for them. */
    default @Nullable RdmaChannel rdma() {
        return null;
    }

    /** Discards the rest of a frame that is being {@linkplain LinkHandler#divert diverted}. A link that diverts must have it. */
    default void discardDiverted() {}

    /** Stops or resumes reading, so that the peer is held back. Frames that were already read may still come. */
    void setReading(boolean reading);

    /** Returns whether the link is being read. If not, the peer's silence means nothing. */
    default boolean isReading() {
        return true;
    }

    /** Called once per heartbeat interval, since a link has no clock. */
    default void onHeartbeat() {}

    /** Passes every frame that has reached this host to the handler now. Another link's handler may call this. */
    void readRemaining();

    /**
     * Ends the link, or the attempt, and frees it. The handler gets no more calls, even if it is the caller. It must be
     * called after {@code onClosed} too, and calling it again does nothing. It needs the control lock too.
     *
     * @param graceful whether to let what was written reach the peer, as far as that is possible without blocking
     */
    void close(boolean graceful);
}
