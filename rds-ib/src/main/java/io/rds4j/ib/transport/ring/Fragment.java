package io.rds4j.ib.transport.ring;

import io.rds4j.core.wire.Header;

/** The size of one SEND: a frame's header, and then up to 4096 bytes of its payload. */
public final class Fragment {
    public static final int PAYLOAD_BYTES = 4096;
    public static final int MAX_BYTES = Header.BYTES + PAYLOAD_BYTES;

    /** Between our own nodes. With its header it fills whole packets at any MTU, where a kernel's spills into one more. */
    public static final int FITTED_PAYLOAD_BYTES = PAYLOAD_BYTES - Header.BYTES;

    private static final int CACHE_LINE_BYTES = 64;

    /** The room that the largest fragment takes in a block. */
    static final int SLOT_BYTES = align(MAX_BYTES);

    private Fragment() {}

    /** Rounds up to a cache line, so that the device and the processor never share one. */
    static int align(int bytes) {
        return (bytes + CACHE_LINE_BYTES - 1) & -CACHE_LINE_BYTES;
    }
}
