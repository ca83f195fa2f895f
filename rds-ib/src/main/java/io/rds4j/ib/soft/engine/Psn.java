package io.rds4j.ib.soft.engine;

import io.rds4j.ib.packet.TransportHeaders;

/** Packet sequence numbers. We count them in a {@code long}, and the wire has the low 24 bits. */
public final class Psn {
    public static final int MASK = TransportHeaders.MASK_24;

    private Psn() {}

    /** Returns the count nearest to {@code near} that ends in these bits. */
    public static long widen(int psn, long near) {
        return near + ((psn - (int) near) << Byte.SIZE >> Byte.SIZE);
    }
}
