package io.rds4j.decode.packet;

import static io.rds4j.ib.packet.TransportHeaders.BTH_BYTES;
import static io.rds4j.ib.packet.TransportHeaders.ICRC_BYTES;

import io.rds4j.ib.packet.DropReason;
import io.rds4j.ib.packet.Icrc;
import io.rds4j.ib.packet.RoceV2Icrc;
import io.rds4j.ib.packet.TransportHeaders;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Builds and parses whole packets, from the first route header to the last CRC. One thread reuses one holder, and
 * nothing is allocated. Buffers are treated as {@link TransportHeaders} says.
 *
 * <p>To build, set the fields, call {@link #write}, put the payload where that says, and call {@link #seal}.
 */
public final class IbPacket {
    /** The UDP port that RoCEv2 adapters send to. */
    public static final int ROCE_PORT = 4791;

    private static final int UDP_BYTES = 8;
    private static final int MAX_16 = 0xFFFF;

    public PacketFraming framing = PacketFraming.INFINIBAND;

    /** On native InfiniBand, whether a GRH follows the LRH. Parsing RoCE sets it, and building RoCE ignores it. */
    public boolean hasGlobalRoute;

    public final LocalRouteHeader local = new LocalRouteHeader();
    public final GlobalRouteHeader global = new GlobalRouteHeader();
    public final TransportHeaders transport = new TransportHeaders();

    // RoCEv2 alone
    public int sourcePort = ROCE_PORT;
    public int destinationPort = ROCE_PORT;

    /** Adapters send none. Parsing leaves this checksum and that of IPv4 to the IP stack, and does not check them. */
    public boolean hasUdpChecksum;

    private final Icrc icrc = new Icrc();

    // Where the packet that was last read or written lies.
    private int start;
    private int bthAt;
    private int icrcAt;

    public IbPacket() {}

    /**
     * Parses and checks the packet at {@code at}. Bytes between its end and {@code end} are ignored, since links pad.
     *
     * @return why the packet must be dropped, or null if it is good
     */
    public @Nullable DropReason read(PacketFraming framing, ByteBuffer buffer, int at, int end) {
        DropReason drop = readRoute(framing, buffer, at, end);
        if (drop != null) return drop;
        if (!hasRightVcrc(buffer)) return DropReason.BAD_VCRC;
        if (!hasRightIcrc(buffer)) return DropReason.BAD_ICRC;
        return readTransport(buffer);
    }

    /**
     * The first step of {@link #read}: the headers before the BTH, and their lengths. If it returns null, the other
     * steps may be taken in any order, which lets a decoder show a damaged packet.
     */
    public @Nullable DropReason readRoute(PacketFraming framing, ByteBuffer buffer, int at, int end) {
        this.framing = framing;
        start = at;
        hasGlobalRoute = true;
        DropReason drop = switch (framing) {
            case INFINIBAND -> readLocal(buffer, end);
            case ROCE_V1 -> readGlobal(buffer, at, end, GlobalRouteHeader.NEXT_BTH);
            case ROCE_V2_IPV4 -> readIpv4(buffer, end);
            case ROCE_V2_IPV6 -> readGlobal(buffer, at, end, GlobalRouteHeader.NEXT_UDP);
        };
        if (drop != null) return drop;
        bthAt = at + routeBytes();
        if (icrcAt - bthAt < BTH_BYTES) return DropReason.TRUNCATED;
        return isOverUdp() ? readUdp(buffer, bthAt - UDP_BYTES) : null;
    }

    private @Nullable DropReason readLocal(ByteBuffer buffer, int end) {
        if (end - start < LocalRouteHeader.BYTES) return DropReason.TRUNCATED;
        local.read(buffer, start);
        if (LocalRouteHeader.version(buffer, start) != 0) return DropReason.BAD_VERSION;
        int next = LocalRouteHeader.nextHeader(buffer, start);
        if (next < LocalRouteHeader.NEXT_BTH) return DropReason.UNSUPPORTED_HEADER;
        int length = LocalRouteHeader.packetBytes(buffer, start);
        if (length + Vcrc.BYTES > end - start) return DropReason.TRUNCATED;
        hasGlobalRoute = next == LocalRouteHeader.NEXT_GRH;
        if (hasGlobalRoute) {
            int grhAt = start + LocalRouteHeader.BYTES;
            int rest = length - LocalRouteHeader.BYTES - GlobalRouteHeader.BYTES;
            if (rest >= 0 && GlobalRouteHeader.payloadBytes(buffer, grhAt) != rest) return DropReason.BAD_LENGTH;
            return readGlobal(buffer, grhAt, start + length, GlobalRouteHeader.NEXT_BTH);
        }
        icrcAt = start + length - ICRC_BYTES;
        return null;
    }

    private @Nullable DropReason readGlobal(ByteBuffer buffer, int at, int end, int nextHeader) {
        if (end - at < GlobalRouteHeader.BYTES) return DropReason.TRUNCATED;
        global.read(buffer, at);
        if (GlobalRouteHeader.version(buffer, at) != 6) return DropReason.BAD_VERSION;
        if (GlobalRouteHeader.nextHeader(buffer, at) != nextHeader) return DropReason.UNSUPPORTED_HEADER;
        return endAfter(at, GlobalRouteHeader.BYTES + GlobalRouteHeader.payloadBytes(buffer, at), end);
    }

    private @Nullable DropReason readIpv4(ByteBuffer buffer, int end) {
        if (end - start < GlobalRouteHeader.IPV4_BYTES) return DropReason.TRUNCATED;
        global.readIpv4(buffer, start);
        if (GlobalRouteHeader.version(buffer, start) != 4) return DropReason.BAD_VERSION;
        if (!GlobalRouteHeader.isPlainUdpOverIpv4(buffer, start)) return DropReason.UNSUPPORTED_HEADER;
        return endAfter(start, GlobalRouteHeader.ipv4PacketBytes(buffer, start), end);
    }

    private @Nullable DropReason endAfter(int at, int length, int end) {
        icrcAt = at + length - ICRC_BYTES;
        return length > end - at ? DropReason.TRUNCATED : null;
    }

    private @Nullable DropReason readUdp(ByteBuffer buffer, int at) {
        sourcePort = buffer.getChar(at);
        destinationPort = buffer.getChar(at + 2);
        hasUdpChecksum = buffer.getChar(at + 6) != 0;
        return buffer.getChar(at + 4) == icrcAt + ICRC_BYTES - at ? null : DropReason.BAD_LENGTH;
    }

    /** A step of {@link #read}: the BTH and the extension headers. */
    public @Nullable DropReason readTransport(ByteBuffer buffer) {
        return transport.read(buffer, bthAt, icrcAt);
    }

    /** A step of {@link #read}. It is true on RoCE, which has no VCRC. */
    public boolean hasRightVcrc(ByteBuffer buffer) {
        return framing != PacketFraming.INFINIBAND || Vcrc.isRight(buffer, start, icrcAt + ICRC_BYTES);
    }

    /** A step of {@link #read}. */
    public boolean hasRightIcrc(ByteBuffer buffer) {
        return computeIcrc(buffer, false) == Icrc.load(buffer, icrcAt);
    }

    /** Whether the ICRC is what {@link RoceV2Icrc#seal} gives, whatever IPv4 id the packet then left with. */
    public boolean hasRightIcrcForIdZero(ByteBuffer buffer) {
        return computeIcrc(buffer, true) == Icrc.load(buffer, icrcAt);
    }

    /** The index of the BTH in the packet that was last read or written. */
    public int bthAt() {
        return bthAt;
    }

    /** The index after the last CRC of the packet that was last read or written. */
    public int end() {
        return icrcAt + ICRC_BYTES + (framing == PacketFraming.INFINIBAND ? Vcrc.BYTES : 0);
    }

    /** The size of the packet that the fields describe, CRCs included. */
    public int length() {
        return routeBytes() + transport.length() + (framing == PacketFraming.INFINIBAND ? Vcrc.BYTES : 0);
    }

    /**
     * Writes every header at {@code at}, and the pad.
     *
     * @return the index where the payload goes
     * @throws IllegalArgumentException if the opcode is not supported, or a length field cannot hold the payload
     */
    public int write(ByteBuffer buffer, int at) {
        int length = routeBytes() + transport.length();
        if (transport.payloadLength < 0 || length < 0 || length > maxBytes()) {
            throw new IllegalArgumentException(
                    "a payload of " + transport.payloadLength + " bytes does not fit in a packet of " + framing);
        }
        start = at;
        bthAt = at + routeBytes();
        icrcAt = at + length - ICRC_BYTES;
        int payloadAt = transport.write(buffer, bthAt);
        switch (framing) {
            case INFINIBAND -> {
                local.write(buffer, at, hasGlobalRoute ? LocalRouteHeader.NEXT_GRH : LocalRouteHeader.NEXT_BTH, length);
                if (hasGlobalRoute)
                    global.write(buffer, at + LocalRouteHeader.BYTES, GlobalRouteHeader.NEXT_BTH, transport.length());
            }
            case ROCE_V1 -> global.write(buffer, at, GlobalRouteHeader.NEXT_BTH, transport.length());
            case ROCE_V2_IPV4 -> global.writeIpv4(buffer, at, length);
            case ROCE_V2_IPV6 -> global.write(buffer, at, GlobalRouteHeader.NEXT_UDP, length - GlobalRouteHeader.BYTES);
        }
        if (isOverUdp()) {
            buffer.putChar(bthAt - UDP_BYTES, (char) sourcePort).putChar(bthAt - 6, (char) destinationPort);
            buffer.putInt(bthAt - 4, (UDP_BYTES + transport.length()) << 16);
        }
        return payloadAt;
    }

    /** Fills in the CRCs of the packet that was last written, and returns the index after its end. */
    public int seal(ByteBuffer buffer) {
        Icrc.store(buffer, icrcAt, computeIcrc(buffer, false));
        if (isOverUdp() && hasUdpChecksum) sealUdp(buffer, bthAt - UDP_BYTES, end());
        if (framing == PacketFraming.INFINIBAND) Vcrc.seal(buffer, start, icrcAt + ICRC_BYTES);
        return end();
    }

    private void sealUdp(ByteBuffer buffer, int at, int end) {
        int pseudoHeader = InternetChecksum.pseudoHeader(buffer, start, GlobalRouteHeader.NEXT_UDP, end - at);
        int sum = InternetChecksum.sum(buffer.putChar(at + 6, (char) 0), at, end - at, pseudoHeader);
        // A checksum of 0 would mean none, so it goes as its other form, all ones.
        buffer.putChar(at + 6, (char) (sum == MAX_16 ? sum : ~sum));
    }

    private int computeIcrc(ByteBuffer buffer, boolean assumeIdZero) {
        ByteBuffer masked = icrc.begin();
        if (framing == PacketFraming.INFINIBAND && !hasGlobalRoute) {
            masked.putLong(LocalRouteHeader.masked(buffer, start));
        } else if (framing == PacketFraming.ROCE_V2_IPV4) {
            GlobalRouteHeader.maskIpv4(buffer, start, masked.putLong(Icrc.MASKED_LRH), assumeIdZero);
        } else {
            int grhAt = framing == PacketFraming.INFINIBAND ? start + LocalRouteHeader.BYTES : start;
            GlobalRouteHeader.mask(buffer, grhAt, masked.putLong(Icrc.MASKED_LRH));
        }
        if (isOverUdp()) masked.putLong(buffer.getLong(bthAt - UDP_BYTES) | MAX_16);
        return icrc.finish(buffer, bthAt, icrcAt);
    }

    private boolean isOverUdp() {
        return framing == PacketFraming.ROCE_V2_IPV4 || framing == PacketFraming.ROCE_V2_IPV6;
    }

    private int routeBytes() {
        return switch (framing) {
            case INFINIBAND -> LocalRouteHeader.BYTES + (hasGlobalRoute ? GlobalRouteHeader.BYTES : 0);
            case ROCE_V1 -> GlobalRouteHeader.BYTES;
            case ROCE_V2_IPV4 -> GlobalRouteHeader.IPV4_BYTES + UDP_BYTES;
            case ROCE_V2_IPV6 -> GlobalRouteHeader.BYTES + UDP_BYTES;
        };
    }

    /** The most that the length fields can say, through the ICRC. */
    private int maxBytes() {
        return switch (framing) {
            case INFINIBAND -> LocalRouteHeader.MAX_PACKET_BYTES;
            case ROCE_V2_IPV4 -> MAX_16;
            case ROCE_V1, ROCE_V2_IPV6 -> GlobalRouteHeader.BYTES + MAX_16;
        };
    }
}
