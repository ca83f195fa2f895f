package io.rds4j.decode;

import io.rds4j.decode.model.Finding;
import io.rds4j.decode.model.Line;
import io.rds4j.decode.model.Span;
import io.rds4j.decode.model.UpperProtocol;
import java.util.List;

/** Strips the link's header, and passes the rest to IP or InfiniBand. */
final class LinkDescriber {
    // The link types of pcap and pcapng.
    private static final int BSD_LOOPBACK = 0;
    private static final int ETHERNET = 1;
    private static final int OLD_RAW_IP = 12;
    private static final int RAW_IP = 101;
    private static final int LINUX_COOKED = 113;
    private static final int ERF = 197;
    private static final int RAW_IPV4 = 228;
    private static final int RAW_IPV6 = 229;
    private static final int RAW_INFINIBAND = 247;
    private static final int LINUX_COOKED_V2 = 276;

    // Ethernet types.
    private static final int IPV4 = 0x0800;
    private static final int ARP = 0x0806;
    private static final int VLAN = 0x8100;
    private static final int IPV6 = 0x86DD;
    private static final int OUTER_VLAN = 0x88A8;
    private static final int ROCE_V1 = 0x8915;

    private static final int ERF_INFINIBAND = 21;
    private static final int ERF_MORE = 0x80;

    private final InfiniBandDescriber infiniBand;
    private final IpDescriber ip;

    LinkDescriber(List<UpperProtocol> protocols) {
        infiniBand = new InfiniBandDescriber(protocols);
        ip = new IpDescriber(infiniBand);
    }

    void describe(int linkType, Span frame, Line line) {
        switch (linkType) {
            case ETHERNET -> describeByType(frame.u16(12), frame.from(14), line);
            case LINUX_COOKED -> describeByType(frame.u16(14), frame.from(16), line);
            case LINUX_COOKED_V2 -> describeByType(frame.u16(0), frame.from(20), line);
            case RAW_IP, OLD_RAW_IP, RAW_IPV4, RAW_IPV6 -> ip.describe(frame, line);
            case BSD_LOOPBACK -> ip.describe(frame.from(4), line);
            case ERF -> describeErf(frame, line);
            case RAW_INFINIBAND -> infiniBand.describeNative(frame, line);
            default -> line.number("link-type", linkType).report(Finding.UNSUPPORTED_LINK);
        }
    }

    private void describeByType(int type, Span rest, Line line) {
        while (type == VLAN || type == OUTER_VLAN) {
            line.number("vlan", rest.u16(0) & 0xFFF);
            type = rest.u16(2);
            rest = rest.from(4);
        }
        switch (type) {
            case IPV4, IPV6 -> ip.describe(rest, line);
            case ROCE_V1 -> infiniBand.describeRoceV1(rest, line);
            case ARP -> line.word("ARP");
            default -> line.word("Ethernet").hex("type", type).number("len", rest.length());
        }
    }

    private void describeErf(Span record, Line line) {
        int type = record.u8(8) & ~ERF_MORE;
        if (type != ERF_INFINIBAND) {
            line.word("ERF").number("type", type).report(Finding.UNSUPPORTED_LINK);
            return;
        }
        int at = 16;
        for (int mark = record.u8(8); (mark & ERF_MORE) != 0; at += 8) mark = record.u8(at);
        // Only the wire length separates the packet from its padding. It may exceed the stored length.
        int wireLength = record.u16(14);
        Span stored = record.from(at);
        infiniBand.describeNative(
                new Span(stored.bytes().slice(0, Math.min(stored.captured(), wireLength)), wireLength), line);
    }
}
