package io.rds4j;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The arguments and results of {@link RdsSocket#recvmsg}. One thread may reuse it. */
public final class IncomingMessage {
    private final ByteBuffer[] buffers;
    private boolean peek;
    private @Nullable Duration timeout;
    private @Nullable RdsAddress source;
    private int length;
    private int copied;
    private List<ControlMessage.Incoming> controls = List.of();

    /** Makes a message that fills the remaining space of each buffer in turn. The array is kept, not copied. */
    public IncomingMessage(ByteBuffer... buffers) {
        this.buffers = buffers;
    }

    /** Sets whether to leave what is received in the queue. With no buffers, a peek gives just the length. */
    public IncomingMessage peek(boolean peek) {
        this.peek = peek;
        return this;
    }

    /** Returns whether this message peeks. */
    public boolean isPeek() {
        return peek;
    }

    /** Sets how long to wait. Zero does not wait; null, the default, uses the socket's receive timeout. */
    public IncomingMessage timeout(@Nullable Duration timeout) {
        this.timeout = timeout;
        return this;
    }

    /** Returns the timeout, or null for the socket's. */
    public @Nullable Duration timeout() {
        return timeout;
    }

    /** Returns the buffers. */
    public ByteBuffer[] buffers() {
        return buffers;
    }

    /** Returns whether the result is only {@link #controls}, with no datagram. */
    public boolean isNotification() {
        return source == null;
    }

    /**
     * Returns the datagram's sender.
     *
     * @throws IllegalStateException if the result is a notification
     */
    public RdsAddress source() {
        if (source == null) {
            throw new IllegalStateException("no datagram was received; check isNotification()");
        }
        return source;
    }

    /** Returns the datagram's whole length, even if the buffers were shorter. */
    public int length() {
        return length;
    }

    /** Returns whether the buffers took less than the whole datagram. */
    public boolean isTruncated() {
        return copied < length;
    }

    /** Returns the control messages that came. */
    public List<ControlMessage.Incoming> controls() {
        return controls;
    }

    /** Stores a result. A socket, or a test's fake of one, calls this. The source of a notification is null. */
    public void setResult(@Nullable RdsAddress source, int length, int copied, List<ControlMessage.Incoming> controls) {
        this.source = source;
        this.length = length;
        this.copied = copied;
        this.controls = controls;
    }
}
