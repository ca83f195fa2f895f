package io.rds4j.decode;

import io.rds4j.decode.model.Finding;
import io.rds4j.decode.model.Line;
import io.rds4j.decode.model.PacketEnds;
import io.rds4j.decode.model.Span;
import io.rds4j.decode.model.UpperProtocol;
import io.rds4j.decode.packet.GlobalRouteHeader;
import io.rds4j.decode.packet.IbPacket;
import io.rds4j.decode.packet.LocalRouteHeader;
import io.rds4j.decode.packet.PacketFraming;
import io.rds4j.decode.packet.Vcrc;
import io.rds4j.ib.packet.CmMessage;
import io.rds4j.ib.packet.DropReason;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.packet.UdRules;
import java.nio.ByteBuffer;
import java.util.List;

/** The route headers and the CRCs of InfiniBand packets, on any link. */
final class InfiniBandDescriber {
    /** The most that a GRH or an IP header can announce. */
    private static final int MAX_PACKET_BYTES = GlobalRouteHeader.BYTES + 0xFFFF;

    private final IbPacket packet = new IbPacket();
    private final Connections connections;
    private final CmDescriber cm;

    InfiniBandDescriber(List<UpperProtocol> protocols) {
        connections = new Connections(protocols);
        cm = new CmDescriber(connections);
    }

    void describeNative(Span bytes, Line line) {
        boolean global = (bytes.require(LocalRouteHeader.BYTES).u8(1) & 3) == 3;
        ByteBuffer buffer = bytes.require(LocalRouteHeader.BYTES + (global ? GlobalRouteHeader.BYTES : 0))
                .padded(MAX_PACKET_BYTES);
        DropReason drop = packet.readRoute(PacketFraming.INFINIBAND, buffer, 0, buffer.limit());
        LocalRouteHeader local = packet.local;
        PacketEnds flow = new PacketEnds("lid:" + local.sourceLid, "lid:" + local.destinationLid);
        line.word(flow + " InfiniBand").number("vl", local.virtualLane).number("sl", local.serviceLevel);
        if (drop == null && global) {
            line.field("sgid", PacketEnds.address(packet.global.sourceGid));
            line.field("dgid", PacketEnds.address(packet.global.destinationGid));
            describeGlobalRoute(line);
        }
        if (drop == null) {
            describeTransport(flow, bytes, buffer, line);
            return;
        }
        reportUnreadable(drop, line);
        // Even a raw packet ends with a VCRC, which distinguishes a damaged header from an unknown one.
        if (bytes.isWhole() && !Vcrc.isRight(buffer, 0, buffer.limit() - Vcrc.BYTES)) line.report(Finding.BAD_VCRC);
    }

    void describeRoceV1(Span bytes, Line line) {
        PacketEnds flow = new PacketEnds(PacketEnds.address(bytes.copy(8, 16)), PacketEnds.address(bytes.copy(24, 16)));
        line.word(flow + " RoCEv1");
        ByteBuffer buffer = bytes.padded(MAX_PACKET_BYTES);
        DropReason drop = packet.readRoute(PacketFraming.ROCE_V1, buffer, 0, buffer.limit());
        if (drop != null) {
            line.report(Finding.of(drop)).report(Finding.NO_ICRC);
            return;
        }
        describeGlobalRoute(line);
        describeTransport(flow, bytes, buffer, line);
    }

    /** Takes a packet from its IP header on, with at least the UDP ports captured. */
    void describeRoceV2(PacketEnds flow, PacketFraming framing, Span bytes, Line line) {
        line.word("RoCEv2");
        ByteBuffer buffer = bytes.require(udpPayloadAt(framing)).padded(MAX_PACKET_BYTES);
        DropReason drop = packet.readRoute(framing, buffer, 0, buffer.limit());
        if (drop != null) {
            reportUnreadable(drop, line);
            return;
        }
        describeTransport(flow, bytes, buffer, line);
    }

    /**
     * Returns whether a UDP packet has a valid ICRC or a plausible BTH. Other traffic would have to match about 35
     * bits.
     */
    boolean looksLikeRoceV2(PacketFraming framing, Span bytes) {
        int at = udpPayloadAt(framing);
        if (bytes.captured() < at + TransportHeaders.BTH_BYTES) return false;
        ByteBuffer buffer = bytes.padded(MAX_PACKET_BYTES);
        if (packet.readRoute(framing, buffer, 0, buffer.limit()) != null) return false;
        if (packet.hasRightIcrc(buffer) || packet.hasRightIcrcForIdZero(buffer)) return true;
        boolean reservedAreZero = (bytes.u8(at + 4) & 0x3F) == 0 && (bytes.u8(at + 8) & 0x7F) == 0;
        return reservedAreZero
                && packet.readTransport(buffer) == null
                && UdRules.isInDefaultPartition(packet.transport);
    }

    private static int udpPayloadAt(PacketFraming framing) {
        return framing == PacketFraming.ROCE_V2_IPV4 ? 28 : 48;
    }

    private static void reportUnreadable(DropReason drop, Line line) {
        line.report(Finding.of(drop));
        if (drop == DropReason.TRUNCATED || drop == DropReason.BAD_LENGTH) line.report(Finding.NO_ICRC);
    }

    private void describeGlobalRoute(Line line) {
        GlobalRouteHeader global = packet.global;
        if (global.trafficClass != 0) line.number("class", global.trafficClass);
        if (global.flowLabel != 0) line.hex("flow", global.flowLabel);
        line.number("hops", global.hopLimit);
    }

    private void describeTransport(PacketEnds flow, Span bytes, ByteBuffer buffer, Line line) {
        boolean idZero = false;
        if (bytes.captured() < packet.end()) {
            line.report(Finding.SNAPPED);
        } else {
            if (!packet.hasRightVcrc(buffer)) line.report(Finding.BAD_VCRC);
            if (!packet.hasRightIcrc(buffer)) {
                idZero = packet.hasRightIcrcForIdZero(buffer);
                if (!idZero) line.report(Finding.BAD_ICRC);
            }
        }
        bytes.require(packet.bthAt() + TransportHeaders.BTH_BYTES);
        DropReason drop = packet.readTransport(buffer);
        TransportHeaders headers = packet.transport;
        TransportText.describeBase(headers, line);
        if (drop != null) {
            line.report(Finding.of(drop));
            return;
        }
        Span payload = bytes.require(headers.payloadAt).slice(headers.payloadAt, headers.payloadLength);
        TransportText.describeExtensions(headers, line);
        line.flag("(ICRC right only for IP id 0)", idZero);
        describePayload(flow, headers, payload, line);
    }

    private void describePayload(PacketEnds flow, TransportHeaders headers, Span payload, Line line) {
        // A receiver drops a packet whose ICRC is wrong, so nothing is learnt from one.
        if (line.findings().contains(Finding.BAD_ICRC)) return;
        if (Opcode.isReliable(headers.opcode) && !Opcode.isResponse(headers.opcode)) {
            connections.describeRequest(flow, headers, payload, line);
        } else if (Opcode.isDatagram(headers.opcode) && headers.destinationQp <= UdRules.GSI_QP) {
            describeManagement(flow, payload, line);
        }
    }

    private void describeManagement(PacketEnds flow, Span mad, Line line) {
        CmMessage message = CmMessage.parse(mad.bytes(), 0, mad.captured());
        if (message != null) {
            cm.describe(flow, message, line);
        } else {
            int attribute = mad.u16(16);
            line.part("MAD").hex("class", mad.u8(1)).hex("method", mad.u8(3)).hex("attribute", attribute);
        }
    }
}
