package io.rds4j.ib.packet;

import java.nio.ByteBuffer;
import java.util.zip.CRC32;

/**
 * The invariant CRC: CRC-32 over a packet in which the fields that may change on the way count as all ones. The caller
 * lays out the masked headers that precede the BTH, and this adds the rest. For one thread at a time.
 */
public final class Icrc {
    /** What stands in for the LRH on RoCE, and wherever there is a GRH. */
    public static final long MASKED_LRH = -1L;

    /** An LRH, an IPv6 header, a UDP header and the start of a BTH. */
    private static final int MAX_PREFIX_BYTES = 8 + 40 + 8 + 8;

    private final CRC32 crc = new CRC32();
    private final byte[] prefixBytes = new byte[MAX_PREFIX_BYTES];
    private final ByteBuffer prefix = ByteBuffer.wrap(prefixBytes);

    /** Starts a packet. The caller appends the masked headers to the buffer that it gets. */
    public ByteBuffer begin() {
        return prefix.clear();
    }

    /** The ICRC of the headers given since {@link #begin} and the packet's bytes from the BTH up to the ICRC. */
    public int finish(ByteBuffer packet, int bthAt, int icrcAt) {
        prefix.putLong(packet.getLong(bthAt) | 0xFF00_0000L);
        crc.reset();
        crc.update(prefixBytes, 0, prefix.position());
        int position = packet.position();
        int limit = packet.limit();
        crc.update(packet.limit(icrcAt).position(bthAt + Long.BYTES));
        packet.limit(limit).position(position);
        return (int) crc.getValue();
    }

    /** Unlike every header field, the CRC is stored low byte first. */
    public static int load(ByteBuffer packet, int icrcAt) {
        return Integer.reverseBytes(packet.getInt(icrcAt));
    }

    public static void store(ByteBuffer packet, int icrcAt, int icrc) {
        packet.putInt(icrcAt, Integer.reverseBytes(icrc));
    }
}
