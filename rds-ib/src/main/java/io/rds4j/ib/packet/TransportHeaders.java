package io.rds4j.ib.packet;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The base transport header (BTH) and the extension headers of one packet. One thread reuses one holder for packet
 * after packet. Only the fields that the opcode has are read or written; the others keep their old values.
 *
 * <p>Buffers are big-endian, indexes are absolute, and the buffer's limit must cover the packet. Its position and limit
 * stay as they are.
 */
public final class TransportHeaders {
    public static final int BTH_BYTES = 12;
    public static final int ICRC_BYTES = 4;

    /** No packet is longer than its payload by more than this, from the BTH through the ICRC. */
    public static final int MAX_OVERHEAD_BYTES = 44;

    public static final int DEFAULT_PARTITION_KEY = 0xFFFF;

    /** Queue pair numbers, PSNs and MSNs have 24 bits. Higher ones are left out on writing. */
    public static final int MASK_24 = 0xFFFFFF;

    private static final int SOLICITED = 0x80_0000;
    private static final int MIGRATED = 0x40_0000;
    private static final int PAD_SHIFT = 20;
    private static final int VERSION = 0x0F_0000;
    private static final int FORWARD_CONGESTION = 1 << 31;
    private static final int BACKWARD_CONGESTION = 1 << 30;
    private static final int ACK_REQUEST = 1 << 31;

    // BTH
    public int opcode;
    public boolean solicited;
    public boolean migrated;
    public int partitionKey = DEFAULT_PARTITION_KEY;
    public boolean forwardCongestion;
    public boolean backwardCongestion;
    public int destinationQp;
    public boolean ackRequest;
    public int psn;

    // DETH
    public int queueKey;
    public int sourceQp;

    // RETH and AtomicETH
    public long remoteAddress;
    public int remoteKey;

    /** RETH: the length of the whole transfer, unsigned. */
    public int transferLength;

    // AtomicETH
    public long swapOrAdd;
    public long compare;

    // AETH
    public int syndrome;
    public int msn;

    /** AtomicAckETH: the value before the operation. */
    public long original;

    public int immediate;
    public int invalidateKey;

    /** Without the pad. It counts as 0 for an opcode that has no payload. */
    public int payloadLength;

    /** The index of the payload in the packet that was last read. */
    public int payloadAt;

    public TransportHeaders() {}

    /**
     * Parses from the BTH at {@code at} up to the ICRC, which is not checked here. After a failure the BTH's fields are
     * set if there was room for one.
     *
     * @return why the packet must be dropped, or null if it is good
     */
    public @Nullable DropReason read(ByteBuffer packet, int at, int icrcAt) {
        if (icrcAt - at < BTH_BYTES) return DropReason.TRUNCATED;
        int first = packet.getInt(at);
        int second = packet.getInt(at + 4);
        int third = packet.getInt(at + 8);
        opcode = first >>> 24;
        solicited = (first & SOLICITED) != 0;
        migrated = (first & MIGRATED) != 0;
        partitionKey = first & 0xFFFF;
        forwardCongestion = (second & FORWARD_CONGESTION) != 0;
        backwardCongestion = (second & BACKWARD_CONGESTION) != 0;
        destinationQp = second & MASK_24;
        ackRequest = (third & ACK_REQUEST) != 0;
        psn = third & MASK_24;

        if ((first & VERSION) != 0) return DropReason.BAD_VERSION;
        if (!Opcode.isSupported(opcode)) return DropReason.UNSUPPORTED_OPCODE;
        payloadAt = at + Opcode.headerBytes(opcode);
        int padded = icrcAt - payloadAt;
        int pad = (first >>> PAD_SHIFT) & 3;
        if (padded < pad) return DropReason.TRUNCATED;
        if ((padded & 3) != 0 || (padded != 0 && !Opcode.hasPayload(opcode))) return DropReason.BAD_LENGTH;
        payloadLength = padded - pad;
        if (payloadAt != at + BTH_BYTES) readExtensions(packet, at + BTH_BYTES);
        return null;
    }

    private void readExtensions(ByteBuffer packet, int at) {
        if (Opcode.isDatagram(opcode)) {
            queueKey = packet.getInt(at);
            sourceQp = packet.getInt(at + 4) & MASK_24;
        } else if (Opcode.hasReth(opcode)) {
            remoteAddress = packet.getLong(at);
            remoteKey = packet.getInt(at + 8);
            transferLength = packet.getInt(at + 12);
        } else if (Opcode.isAtomic(opcode)) {
            remoteAddress = packet.getLong(at);
            remoteKey = packet.getInt(at + 8);
            swapOrAdd = packet.getLong(at + 12);
            compare = packet.getLong(at + 20);
        } else if (Opcode.hasAeth(opcode)) {
            int word = packet.getInt(at);
            syndrome = word >>> 24;
            msn = word & MASK_24;
            if (opcode == Opcode.ATOMIC_ACKNOWLEDGE) original = packet.getLong(at + 4);
        }
        // These two always come last.
        if (Opcode.hasImmediate(opcode)) immediate = packet.getInt(payloadAt - 4);
        if (Opcode.hasInvalidate(opcode)) invalidateKey = packet.getInt(payloadAt - 4);
    }

    /**
     * Writes the BTH at {@code at}, then the opcode's extension headers, and zeroes the pad. The payload's bytes are
     * not touched, so it may be put in before or after.
     *
     * @return the index where the payload goes
     * @throws IllegalArgumentException if the opcode is not supported
     */
    public int write(ByteBuffer packet, int at) {
        if (!Opcode.isSupported(opcode)) throw new IllegalArgumentException("cannot build " + Opcode.name(opcode));
        int carried = carriedBytes();
        int pad = -carried & 3;
        int flags = (solicited ? SOLICITED : 0) | (migrated ? MIGRATED : 0) | (pad << PAD_SHIFT);
        int congestion = (forwardCongestion ? FORWARD_CONGESTION : 0) | (backwardCongestion ? BACKWARD_CONGESTION : 0);
        packet.putInt(at, (opcode << 24) | flags | (partitionKey & 0xFFFF));
        packet.putInt(at + 4, congestion | (destinationQp & MASK_24));
        packet.putInt(at + 8, (ackRequest ? ACK_REQUEST : 0) | (psn & MASK_24));
        int end = at + Opcode.headerBytes(opcode);
        if (end != at + BTH_BYTES) writeExtensions(packet, at + BTH_BYTES, end);
        for (int i = 0; i < pad; i++) packet.put(end + carried + i, (byte) 0);
        return end;
    }

    private void writeExtensions(ByteBuffer packet, int at, int end) {
        if (Opcode.isDatagram(opcode)) {
            packet.putInt(at, queueKey).putInt(at + 4, sourceQp & MASK_24);
        } else if (Opcode.hasReth(opcode)) {
            packet.putLong(at, remoteAddress).putInt(at + 8, remoteKey).putInt(at + 12, transferLength);
        } else if (Opcode.isAtomic(opcode)) {
            packet.putLong(at, remoteAddress).putInt(at + 8, remoteKey);
            packet.putLong(at + 12, swapOrAdd).putLong(at + 20, compare);
        } else if (Opcode.hasAeth(opcode)) {
            packet.putInt(at, (syndrome << 24) | (msn & MASK_24));
            if (opcode == Opcode.ATOMIC_ACKNOWLEDGE) packet.putLong(at + 4, original);
        } else if (opcode == Opcode.CONGESTION_NOTICE) {
            packet.putLong(at, 0).putLong(at + 8, 0);
        }
        if (Opcode.hasImmediate(opcode)) packet.putInt(end - 4, immediate);
        if (Opcode.hasInvalidate(opcode)) packet.putInt(end - 4, invalidateKey);
    }

    /** The size of headers, payload, pad and ICRC together. On RoCEv2 that is the UDP payload. */
    public int length() {
        return Opcode.headerBytes(opcode) + ((carriedBytes() + 3) & ~3) + ICRC_BYTES;
    }

    private int carriedBytes() {
        return Opcode.hasPayload(opcode) ? payloadLength : 0;
    }
}
