package io.rds4j.decode.model;

import io.rds4j.ib.packet.DropReason;

/** What can be wrong with a packet. */
public enum Finding {
    BAD_ICRC("bad ICRC", true),
    BAD_VCRC("bad VCRC", true),
    BAD_IP_CHECKSUM("bad IP checksum", true),
    BAD_UDP_CHECKSUM("bad UDP checksum", true),
    BAD_TCP_CHECKSUM("bad TCP checksum", true),
    BAD_RDS_CHECKSUM("bad RDS checksum", true),
    /** An InfiniBand packet is so damaged that no ICRC can be found where its headers say. */
    NO_ICRC("no ICRC to be found", true),
    TRUNCATED("truncated", false),
    BAD_LENGTH("bad length", false),
    MALFORMED_RDS("malformed RDS frame", false),
    MALFORMED_RPC("malformed RPC-over-RDMA header", false),
    UNSUPPORTED_VERSION("unsupported version", false),
    UNSUPPORTED_OPCODE("unsupported opcode", false),
    UNSUPPORTED_HEADER("unsupported header", false),
    UNSUPPORTED_LINK("unsupported link type", false),
    SNAPPED("cut by the snap length", false);

    private final String text;
    private final boolean corruption;

    Finding(String text, boolean corruption) {
        this.text = text;
        this.corruption = corruption;
    }

    /** The finding for a packet that does not parse. */
    public static Finding of(DropReason drop) {
        return switch (drop) {
            case TRUNCATED -> TRUNCATED;
            case BAD_LENGTH -> BAD_LENGTH;
            case BAD_VERSION -> UNSUPPORTED_VERSION;
            case UNSUPPORTED_OPCODE -> UNSUPPORTED_OPCODE;
            case UNSUPPORTED_HEADER -> UNSUPPORTED_HEADER;
            default -> throw new IllegalArgumentException(drop + " is no result of parsing");
        };
    }

    public String text() {
        return text;
    }

    /** Whether it means that a CRC or a checksum is wrong. */
    public boolean isCorruption() {
        return corruption;
    }
}
