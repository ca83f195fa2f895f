package io.rds4j.decode.packet;

import java.nio.ByteBuffer;

/**
 * The global route header (GRH), or the IP header that takes its place on RoCEv2. A GRH is laid out as IPv6 is. Over
 * IPv4 the GIDs are {@code ::ffff:a.b.c.d}, the traffic class is the TOS and the hop limit is the TTL.
 */
public final class GlobalRouteHeader {
    public static final int BYTES = 40;
    public static final int GID_BYTES = 16;

    static final int IPV4_BYTES = 20;
    static final int NEXT_BTH = 0x1B;
    static final int NEXT_UDP = 17;

    private static final int IPV4_IN_GID = 12;
    private static final int DONT_FRAGMENT = 0x4000;
    private static final int FRAGMENT = 0x3FFF;

    public int trafficClass;
    public int flowLabel;
    public int hopLimit;
    public final byte[] sourceGid = new byte[GID_BYTES];
    public final byte[] destinationGid = new byte[GID_BYTES];

    // IPv4 alone
    public int ipId;
    public boolean dontFragment = true;

    GlobalRouteHeader() {}

    private static byte ipv4Prefix(int index) {
        return (byte) (index < 10 ? 0 : 0xFF);
    }

    static int version(ByteBuffer packet, int at) {
        return (packet.get(at) >> 4) & 0x0F;
    }

    static int nextHeader(ByteBuffer packet, int at) {
        return packet.get(at + 6) & 0xFF;
    }

    /** From the end of a GRH or an IPv6 header through the ICRC. */
    static int payloadBytes(ByteBuffer packet, int at) {
        return packet.getChar(at + 4);
    }

    void read(ByteBuffer packet, int at) {
        int first = packet.getInt(at);
        trafficClass = (first >>> 20) & 0xFF;
        flowLabel = first & 0xF_FFFF;
        hopLimit = packet.get(at + 7) & 0xFF;
        packet.get(at + 8, sourceGid).get(at + 24, destinationGid);
    }

    void write(ByteBuffer packet, int at, int nextHeader, int payloadBytes) {
        packet.putInt(at, (6 << 28) | ((trafficClass & 0xFF) << 20) | (flowLabel & 0xF_FFFF));
        packet.putInt(at + 4, (payloadBytes << 16) | (nextHeader << 8) | (hopLimit & 0xFF));
        packet.put(at + 8, sourceGid).put(at + 24, destinationGid);
    }

    /** Appends a GRH or an IPv6 header as the ICRC sees it. */
    static void mask(ByteBuffer packet, int at, ByteBuffer masked) {
        masked.putLong(packet.getLong(at) | 0x0FFF_FFFF_0000_00FFL);
        for (int i = Long.BYTES; i < BYTES; i += Long.BYTES) masked.putLong(packet.getLong(at + i));
    }

    /** Whether an IPv4 header has no options and starts a whole UDP datagram. */
    static boolean isPlainUdpOverIpv4(ByteBuffer packet, int at) {
        return packet.get(at) == 0x45 && (packet.getChar(at + 6) & FRAGMENT) == 0 && packet.get(at + 9) == NEXT_UDP;
    }

    /** From the start of an IPv4 header through the ICRC. */
    static int ipv4PacketBytes(ByteBuffer packet, int at) {
        return packet.getChar(at + 2);
    }

    void readIpv4(ByteBuffer packet, int at) {
        trafficClass = packet.get(at + 1) & 0xFF;
        flowLabel = 0;
        ipId = packet.getChar(at + 4);
        dontFragment = (packet.getChar(at + 6) & DONT_FRAGMENT) != 0;
        hopLimit = packet.get(at + 8) & 0xFF;
        for (int i = 0; i < IPV4_IN_GID; i++) {
            sourceGid[i] = ipv4Prefix(i);
            destinationGid[i] = ipv4Prefix(i);
        }
        packet.get(at + 12, sourceGid, IPV4_IN_GID, 4).get(at + 16, destinationGid, IPV4_IN_GID, 4);
    }

    void writeIpv4(ByteBuffer packet, int at, int packetBytes) {
        packet.putInt(at, 0x4500_0000 | ((trafficClass & 0xFF) << 16) | packetBytes);
        packet.putInt(at + 4, (ipId << 16) | (dontFragment ? DONT_FRAGMENT : 0));
        packet.putInt(at + 8, (hopLimit << 24) | (NEXT_UDP << 16));
        packet.put(at + 12, sourceGid, IPV4_IN_GID, 4).put(at + 16, destinationGid, IPV4_IN_GID, 4);
        packet.putChar(at + 10, (char) ~InternetChecksum.sum(packet, at, IPV4_BYTES, 0));
    }

    /** Appends an IPv4 header as the ICRC sees it, or as a socket that cannot learn the id and the flags assumes it. */
    static void maskIpv4(ByteBuffer packet, int at, ByteBuffer masked, boolean assumeIdZero) {
        masked.putInt(packet.getInt(at) | 0x00FF_0000);
        masked.putInt(assumeIdZero ? DONT_FRAGMENT : packet.getInt(at + 4));
        masked.putInt(packet.getInt(at + 8) | 0xFF00_FFFF).putLong(packet.getLong(at + 12));
    }
}
