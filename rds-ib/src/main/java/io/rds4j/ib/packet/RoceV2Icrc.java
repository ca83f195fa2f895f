package io.rds4j.ib.packet;

import java.nio.ByteBuffer;

/**
 * The ICRC of RoCEv2 for a socket, which sees only the UDP payload. That lies at [0, length) of a big-endian buffer,
 * within its limit, and ends with the ICRC. Addresses are both 4 or both 16 bytes long. The buffer's position and limit
 * are restored. For one thread at a time.
 */
public final class RoceV2Icrc {

    private static final int MIN_BYTES = TransportHeaders.BTH_BYTES + TransportHeaders.ICRC_BYTES;
    private static final int UDP_BYTES = 8;
    private static final int IPV4_BYTES = 20;

    private final Icrc icrc = new Icrc();

    public RoceV2Icrc() {}

    /** Fills in the ICRC. Over IPv4 it is right for a datagram that leaves with id 0 and "don't fragment". */
    public void seal(
            ByteBuffer udpPayload,
            int length,
            byte[] sourceIp,
            int sourcePort,
            byte[] destinationIp,
            int destinationPort) {
        int value = compute(udpPayload, length, sourceIp, sourcePort, destinationIp, destinationPort);
        Icrc.store(udpPayload, length - TransportHeaders.ICRC_BYTES, value);
    }

    /**
     * Whether the ICRC is right. A socket does not show the IPv4 id, so any id will do, which leaves 16 of the 32 check
     * bits. False for a datagram that is too short to hold a BTH and an ICRC.
     */
    public boolean check(
            ByteBuffer udpPayload,
            int length,
            byte[] sourceIp,
            int sourcePort,
            byte[] destinationIp,
            int destinationPort) {
        if (length < MIN_BYTES) return false;
        int difference = compute(udpPayload, length, sourceIp, sourcePort, destinationIp, destinationPort)
                ^ Icrc.load(udpPayload, length - TransportHeaders.ICRC_BYTES);
        return difference == 0
                || (sourceIp.length == 4 && IpIdRecovery.idDifference(difference, length) != IpIdRecovery.NONE);
    }

    private int compute(
            ByteBuffer udpPayload,
            int length,
            byte[] sourceIp,
            int sourcePort,
            byte[] destinationIp,
            int destinationPort) {
        if (sourceIp.length != destinationIp.length) {
            throw new IllegalArgumentException("the source and the destination are of different IP versions");
        }
        int udpLength = UDP_BYTES + length;
        ByteBuffer masked = icrc.begin().putLong(Icrc.MASKED_LRH);
        if (sourceIp.length == 4) {
            masked.putInt(0x45FF_0000 | (IPV4_BYTES + udpLength)).putLong(0x0000_4000_FF11_FFFFL);
        } else {
            masked.putInt(0x6FFF_FFFF).putInt((udpLength << 16) | 0x11FF);
        }
        masked.put(sourceIp).put(destinationIp);
        masked.putInt((sourcePort << 16) | destinationPort).putInt((udpLength << 16) | 0xFFFF);
        return icrc.finish(udpPayload, 0, length - TransportHeaders.ICRC_BYTES);
    }
}
