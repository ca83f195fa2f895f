package io.rds4j.decode.packet;

import java.nio.ByteBuffer;

/** The local route header (LRH), which only native InfiniBand has. Its length and next header follow from the packet. */
public final class LocalRouteHeader {
    public static final int BYTES = 8;

    static final int NEXT_BTH = 2;
    static final int NEXT_GRH = 3;

    private static final int MAX_WORDS = 0x7FF;
    static final int MAX_PACKET_BYTES = 4 * MAX_WORDS;

    public int virtualLane;
    public int serviceLevel;
    public int destinationLid;
    public int sourceLid;

    LocalRouteHeader() {}

    static int version(ByteBuffer packet, int at) {
        return packet.get(at) & 0x0F;
    }

    static int nextHeader(ByteBuffer packet, int at) {
        return packet.get(at + 1) & 3;
    }

    /** From the LRH through the ICRC. */
    static int packetBytes(ByteBuffer packet, int at) {
        return 4 * (packet.getChar(at + 4) & MAX_WORDS);
    }

    /** The header as the ICRC sees it when no GRH follows. */
    static long masked(ByteBuffer packet, int at) {
        return packet.getLong(at) | (0xFL << 60);
    }

    void read(ByteBuffer packet, int at) {
        virtualLane = (packet.get(at) >> 4) & 0x0F;
        serviceLevel = (packet.get(at + 1) >> 4) & 0x0F;
        destinationLid = packet.getChar(at + 2);
        sourceLid = packet.getChar(at + 6);
    }

    void write(ByteBuffer packet, int at, int nextHeader, int packetBytes) {
        packet.put(at, (byte) (virtualLane << 4)).put(at + 1, (byte) ((serviceLevel << 4) | nextHeader));
        packet.putChar(at + 2, (char) destinationLid);
        packet.putChar(at + 4, (char) (packetBytes / 4)).putChar(at + 6, (char) sourceLid);
    }
}
