package io.rds4j;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The arguments of {@link RdsSocket#sendmsg}. One thread may change and reuse it. */
public final class OutgoingMessage {
    private ByteBuffer[] buffers;
    private @Nullable RdsAddress destination;
    private List<ControlMessage.Outgoing> controls = List.of();
    private @Nullable Duration timeout;
    private @Nullable Region region;
    private boolean sent;

    /** Makes a message whose payload is the remaining bytes of each buffer in turn. */
    public OutgoingMessage(ByteBuffer... buffers) {
        this.buffers = buffers;
    }

    /** Replaces the payload. The array is kept, not copied. */
    public OutgoingMessage payload(ByteBuffer... buffers) {
        this.buffers = buffers;
        return this;
    }

    /** Sets the destination. Without one the message goes to the {@linkplain RdsSocket#connect default}. */
    public OutgoingMessage to(@Nullable RdsAddress destination) {
        this.destination = destination;
        return this;
    }

    /**
     * Adds control messages. The first call after a {@link RdsSocket#sendmsg} of this message replaces them instead,
     * even if that send was refused or threw. So to retry, send the message as it is, or give it all its controls
     * again. A mix that is not allowed, such as two receipt requests, makes the send throw.
     */
    public OutgoingMessage with(ControlMessage.Outgoing... controls) {
        List<ControlMessage.Outgoing> added = List.of(controls);
        this.controls = sent || this.controls.isEmpty()
                ? added
                : Stream.concat(this.controls.stream(), added.stream()).toList();
        sent = false;
        return this;
    }

    /**
     * Sets how long to wait for send capacity. Zero does not wait; null, the default, uses the socket's send timeout.
     */
    public OutgoingMessage timeout(@Nullable Duration timeout) {
        this.timeout = timeout;
        return this;
    }

    /** Returns the timeout, or null for the socket's. */
    public @Nullable Duration timeout() {
        return timeout;
    }

    /** Returns the payload's buffers. */
    public ByteBuffer[] buffers() {
        return buffers;
    }

    /** Returns the destination, or null for the socket's default. */
    public @Nullable RdsAddress destination() {
        return destination;
    }

    /**
     * Returns the region that the last send made for a {@link ControlMessage.RdmaMap}.
     *
     * @throws IllegalStateException if it made none
     */
    public Region region() {
        if (region == null) {
            throw new IllegalStateException("the last send of this message queued no RdmaMap");
        }
        return region;
    }

    /**
     * Makes the next {@link #with} start afresh, and forgets the last send's region. A socket, or a test's fake of one, calls
     * this as each send begins.
     */
    public void markSent() {
        sent = true;
        region = null;
    }

    /** Stores what {@link #region} returns. A socket, or a test's fake of one, calls this. */
    public void setRegion(@Nullable Region region) {
        this.region = region;
    }

    /** Returns the control messages. */
    public List<ControlMessage.Outgoing> controls() {
        return controls;
    }
}
