package io.rds4j.decode.packet;

import java.nio.ByteBuffer;

/** The variant CRC that ends each packet on an InfiniBand link. It covers the LRH through the ICRC, with no mask. */
public final class Vcrc {
    public static final int BYTES = 2;

    /** 0x100B, low bit first. */
    private static final int POLYNOMIAL = 0xD008;

    private static final char[] TABLE = new char[256];

    static {
        for (int i = 0; i < TABLE.length; i++) {
            int crc = i;
            for (int bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (POLYNOMIAL & -(crc & 1));
            TABLE[i] = (char) crc;
        }
    }

    private Vcrc() {}

    /** Whether the VCRC at {@code vcrcAt} is that of the bytes from {@code at} up to it. */
    public static boolean isRight(ByteBuffer packet, int at, int vcrcAt) {
        return packet.getChar(vcrcAt) == stored(packet, at, vcrcAt);
    }

    static void seal(ByteBuffer packet, int at, int vcrcAt) {
        packet.putChar(vcrcAt, stored(packet, at, vcrcAt));
    }

    private static char stored(ByteBuffer packet, int at, int vcrcAt) {
        int crc = 0xFFFF;
        for (int i = at; i < vcrcAt; i++) crc = (crc >>> 8) ^ TABLE[(crc ^ packet.get(i)) & 0xFF];
        return Character.reverseBytes((char) ~crc);
    }
}
