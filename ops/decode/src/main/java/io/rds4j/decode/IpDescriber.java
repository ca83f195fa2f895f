package io.rds4j.decode;

import io.rds4j.decode.model.Finding;
import io.rds4j.decode.model.Line;
import io.rds4j.decode.model.PacketEnds;
import io.rds4j.decode.model.Span;
import io.rds4j.decode.packet.IbPacket;
import io.rds4j.decode.packet.InternetChecksum;
import io.rds4j.decode.packet.PacketFraming;

/** IPv4 and IPv6, the checksums of UDP and TCP, and which UDP flows are RoCEv2. */
final class IpDescriber {
    private static final int HOP_BY_HOP = 0;
    private static final int TCP = 6;
    private static final int UDP = 17;
    private static final int IPV6_FRAGMENT = 44;
    private static final int DESTINATION_OPTIONS = 60;

    private static final int IPV4_BYTES = 20;
    private static final int IPV6_BYTES = 40;
    private static final int UDP_BYTES = 8;

    private final InfiniBandDescriber infiniBand;
    private final TcpDescriber tcp = new TcpDescriber();
    private final LruMap<PacketEnds, Boolean> roceFlows = new LruMap<>();

    IpDescriber(InfiniBandDescriber infiniBand) {
        this.infiniBand = infiniBand;
    }

    void describe(Span packet, Line line) {
        int version = packet.u8(0) >> 4;
        switch (version) {
            case 4 -> describeIpv4(packet, line);
            case 6 -> describeIpv6(packet, line);
            default -> line.word("IP").number("version", version).report(Finding.UNSUPPORTED_VERSION);
        }
    }

    private void describeIpv4(Span packet, Line line) {
        PacketEnds hosts =
                new PacketEnds(PacketEnds.address(packet.copy(12, 4)), PacketEnds.address(packet.copy(16, 4)));
        int headerBytes = 4 * (packet.u8(0) & 0x0F);
        int summed = Math.max(headerBytes, IPV4_BYTES);
        // A checksum or a length of 0 was left for the device to fill in.
        if (packet.u16(10) != 0
                && InternetChecksum.sum(packet.require(summed).bytes(), 0, summed, 0) != InternetChecksum.RIGHT) {
            line.report(Finding.BAD_IP_CHECKSUM);
        }
        int length = packet.u16(2) == 0 ? packet.length() : packet.u16(2);
        if (headerBytes < IPV4_BYTES || length < headerBytes) {
            line.word(hosts + " IP").report(Finding.BAD_LENGTH);
        } else if ((packet.u16(6) & 0x3FFF) != 0) {
            line.word(hosts + " IP fragment").number("offset", 8L * (packet.u16(6) & 0x1FFF));
        } else {
            describePayload(
                    new Datagram(hosts, PacketFraming.ROCE_V2_IPV4, packet, length, headerBytes), packet.u8(9), line);
        }
    }

    private void describeIpv6(Span packet, Line line) {
        PacketEnds hosts =
                new PacketEnds(PacketEnds.address(packet.copy(8, 16)), PacketEnds.address(packet.copy(24, 16)));
        int length = packet.u16(4) == 0 ? packet.length() : IPV6_BYTES + packet.u16(4);
        int protocol = packet.u8(6);
        int at = IPV6_BYTES;
        while (protocol == HOP_BY_HOP || protocol == DESTINATION_OPTIONS) {
            protocol = packet.u8(at);
            at += 8 * (packet.u8(at + 1) + 1);
        }
        if (protocol == IPV6_FRAGMENT) {
            line.word(hosts + " IP fragment").number("offset", packet.u16(at + 2) & ~7);
        } else {
            describePayload(new Datagram(hosts, PacketFraming.ROCE_V2_IPV6, packet, length, at), protocol, line);
        }
    }

    private void describePayload(Datagram datagram, int protocol, Line line) {
        Span rest = datagram.packet.from(datagram.payloadAt);
        if (protocol != UDP && protocol != TCP) {
            line.word(datagram.hosts + " IP").number("protocol", protocol);
            return;
        }
        PacketEnds flow = datagram.hosts.withPorts(rest.u16(0), rest.u16(2));
        line.word(flow.toString());
        if (protocol == UDP) {
            describeUdp(datagram, flow, line);
        } else {
            if (!datagram.hasRightChecksum(TCP, 16)) line.report(Finding.BAD_TCP_CHECKSUM);
            tcp.describe(flow, datagram.payload(), line);
        }
    }

    private void describeUdp(Datagram datagram, PacketEnds flow, Line line) {
        if (!datagram.hasRightChecksum(UDP, 6)) line.report(Finding.BAD_UDP_CHECKSUM);
        boolean roce = flow.destinationPort() == IbPacket.ROCE_PORT
                || roceFlows.get(flow.undirected()) != null
                || infiniBand.looksLikeRoceV2(datagram.framing, datagram.packet);
        if (roce) {
            roceFlows.put(flow.undirected(), true);
            infiniBand.describeRoceV2(flow, datagram.framing, datagram.packet, line);
        } else {
            line.word("UDP").number("len", datagram.payload().from(UDP_BYTES).length());
        }
    }

    /** {@code packet} runs from the IP header to the end of the frame, and {@code length} is what the header claims. */
    private record Datagram(PacketEnds hosts, PacketFraming framing, Span packet, int length, int payloadAt) {
        Span payload() {
            return packet.slice(payloadAt, length - payloadAt);
        }

        /**
         * A capture sees a packet before the device finishes its checksum, and loopback never does. The field then holds
         * 0, or the sum of the pseudo-header with or without the length. Those pass, as does a packet that is not all here.
         */
        boolean hasRightChecksum(int protocol, int checksumAt) {
            int count = length - payloadAt;
            if (length > packet.captured() || count < checksumAt + 2) return true;
            int field = packet.u16(payloadAt + checksumAt);
            int pseudoHeader = InternetChecksum.pseudoHeader(packet.bytes(), 0, protocol, count);
            return field == 0
                    || field == pseudoHeader
                    || field == InternetChecksum.pseudoHeader(packet.bytes(), 0, protocol, 0)
                    || InternetChecksum.sum(packet.bytes(), payloadAt, count, pseudoHeader) == InternetChecksum.RIGHT;
        }
    }
}
