package io.rds4j.decode.packet;

/** What surrounds the transport headers. On RoCE a packet starts after the Ethernet header, which no CRC of ours covers. */
public enum PacketFraming {
    /** LRH, perhaps a GRH, and a VCRC after the ICRC. */
    INFINIBAND,
    /** A GRH, under Ethernet type 0x8915. */
    ROCE_V1,
    /** IPv4 without options, and UDP. */
    ROCE_V2_IPV4,
    /** IPv6 without extension headers, and UDP. */
    ROCE_V2_IPV6
}
