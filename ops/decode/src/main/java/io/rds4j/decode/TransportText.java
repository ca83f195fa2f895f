package io.rds4j.decode;

import io.rds4j.decode.model.Line;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.TransportHeaders;

/** Formats a BTH and its extension headers. Fields at their usual values are left out. */
final class TransportText {
    private static final int CODE = 0x1F;
    private static final int NO_CREDIT_LIMIT = 0x1F;

    private TransportText() {}

    static void describeBase(TransportHeaders headers, Line line) {
        line.word(Opcode.name(headers.opcode)).hex("qp", headers.destinationQp).number("psn", headers.psn);
        if (headers.partitionKey != TransportHeaders.DEFAULT_PARTITION_KEY) line.hex("pkey", headers.partitionKey);
        line.flag("ackreq", headers.ackRequest).flag("solicited", headers.solicited);
        line.flag("fecn", headers.forwardCongestion).flag("becn", headers.backwardCongestion);
    }

    static void describeExtensions(TransportHeaders headers, Line line) {
        int opcode = headers.opcode;
        if (Opcode.isDatagram(opcode)) line.hex("qkey", headers.queueKey).hex("from-qp", headers.sourceQp);
        if (Opcode.hasReth(opcode) || Opcode.isAtomic(opcode)) {
            line.hex("va", headers.remoteAddress).hex("rkey", headers.remoteKey);
        }
        if (Opcode.hasReth(opcode)) line.number("total", Integer.toUnsignedLong(headers.transferLength));
        if (opcode == Opcode.FETCH_AND_ADD) line.hex("add", headers.swapOrAdd);
        if (opcode == Opcode.COMPARE_AND_SWAP)
            line.hex("compare", headers.compare).hex("swap", headers.swapOrAdd);
        if (Opcode.hasAeth(opcode)) describeSyndrome(headers.syndrome, line).number("msn", headers.msn);
        if (opcode == Opcode.ATOMIC_ACKNOWLEDGE) line.hex("original", headers.original);
        if (Opcode.hasImmediate(opcode)) line.hex("immediate", headers.immediate);
        if (Opcode.hasInvalidate(opcode)) line.hex("invalidate", headers.invalidateKey);
        if (Opcode.hasPayload(opcode)) line.number("len", headers.payloadLength);
    }

    private static Line describeSyndrome(int syndrome, Line line) {
        int code = syndrome & CODE;
        return switch ((syndrome >> 5) & 3) {
            case 0 -> code == NO_CREDIT_LIMIT ? line : line.number("credit-code", code);
            case 1 -> line.word("RNR").number("timer-code", code);
            case 3 -> line.field("NAK", nak(code));
            default -> line.hex("syndrome", syndrome);
        };
    }

    private static String nak(int code) {
        return switch (code) {
            case 0 -> "sequence-error";
            case 1 -> "invalid-request";
            case 2 -> "access-error";
            case 3 -> "operational-error";
            default -> Integer.toString(code);
        };
    }
}
