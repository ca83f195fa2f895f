package io.rds4j.core.rdma;

import io.rds4j.RdmaCookie;

/** A cookie has a region's key in its low half, and the address of the region's first byte in its high half. */
public final class Cookies {
    private Cookies() {}

    public static RdmaCookie of(int key, int address) {
        return new RdmaCookie((long) address << Integer.SIZE | Integer.toUnsignedLong(key));
    }

    public static int key(RdmaCookie cookie) {
        return (int) cookie.value();
    }

    public static long address(RdmaCookie cookie) {
        return cookie.value() >>> Integer.SIZE;
    }
}
