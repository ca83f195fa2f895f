package io.rds4j.decode.rds;

import io.rds4j.NodeAddress;
import io.rds4j.core.wire.Bundle;
import io.rds4j.core.wire.CongestionMap;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.Extensions;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.ProtocolViolation;
import io.rds4j.decode.model.Finding;
import io.rds4j.decode.model.Line;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.StringJoiner;

/** Formats an RDS frame, on either transport. The frame starts at index 0 of each buffer. */
final class RdsText {
    /** Congested ports and refused ranges past this many are only counted. */
    private static final int MAX_LISTED = 16;

    private static final int GENERATION = 6;

    /** On a heartbeat. Bit 0 asks the peer to drop the link when its own heartbeats go unanswered. */
    private static final int CAPABILITIES = 7;

    /** On a probe: the sender can put a path's index in its TCP source port. */
    private static final int SOURCE_PORT_INDEX = 8;

    /** A checksum of the payload (4), whether it is in use (1) and padding. */
    private static final int PAYLOAD_CHECKSUM = 9;

    private RdsText() {}

    /** Starts a part of the line. The limit of {@code frame} says how much of its payload is at hand. */
    static void describeHeader(ByteBuffer frame, Line line) {
        line.part("RDS").word(kind(frame));
        int flags = Header.flags(frame, 0);
        boolean sequenced = !RdsHeaders.isUnsequenced(frame, 0) && !RdsHeaders.isAckOnly(frame, 0);
        if (sequenced) {
            line.word(Header.sourcePort(frame, 0) + ">" + Header.destinationPort(frame, 0));
            line.number("seq", Header.sequence(frame, 0));
        }
        if (Header.ack(frame, 0) != 0) line.number("ack", Header.ack(frame, 0));
        int length = Header.length(frame, 0);
        if (sequenced || length != 0) line.number("len", Integer.toUnsignedLong(length));
        line.flag("ack-required", (flags & Header.ACK_REQUIRED) != 0);
        line.flag("retransmitted", (flags & Header.RETRANSMITTED) != 0);
        line.flag("more-extensions", (flags & Header.MORE_EXTENSIONS) != 0);
        if (sequenced && RdsHeaders.hasUnknownFlags(frame, 0)) line.hex("flags", flags);
        int credit = frame.get(RdsHeaders.CREDIT_AT) & 0xFF;
        if (credit != 0) line.number("credit", credit);
        describeExtensions(frame, line);
        if (!RdsHeaders.passesChecksum(frame, 0)) line.report(Finding.BAD_RDS_CHECKSUM);
        if (!RdsHeaders.hasLegalLength(frame, 0)) line.report(Finding.MALFORMED_RDS);
    }

    private static String kind(ByteBuffer frame) {
        if (CongestionMap.matches(frame, 0)) return "congestion-map";
        if (RdsHeaders.isAckOnly(frame, 0)) return "ack";
        if (RdsHeaders.isUnsequenced(frame, 0)) {
            boolean hasType = frame.limit() > Header.BYTES || Header.length(frame, 0) == 0;
            return hasType ? controlName(Control.type(frame, 0)) : "control";
        }
        int heartbeat = Header.heartbeat(frame, 0);
        if (heartbeat == Header.HEARTBEAT_PING) return "heartbeat-ping";
        if (heartbeat == Header.HEARTBEAT_PONG) return "heartbeat-pong";
        int source = Header.sourcePort(frame, 0);
        int destination = Header.destinationPort(frame, 0);
        if (destination == Header.PING_PORT) return source == Header.PROBE_PORT ? "probe" : "ping";
        if (source == Header.PING_PORT) return destination == Header.PROBE_PORT ? "probe-reply" : "pong";
        return Bundle.count(frame, 0) > 1 ? "bundle datagrams=" + Bundle.count(frame, 0) : "data";
    }

    private static String controlName(int type) {
        return switch (type) {
            case Control.ACK -> "ack";
            case Control.HELLO -> "hello";
            case Control.CONFIRM -> "confirm";
            case Control.REFUSED -> "refused";
            case Control.REFUSED_SEEN -> "refused-seen";
            case Control.CHALLENGE -> "challenge";
            case Control.ALIVE -> "alive";
            case Control.GOODBYE -> "goodbye";
            case Control.GOODBYE_SEEN -> "goodbye-seen";
            case Control.RESEND -> "resend";
            case Control.RESENDING -> "resending";
            case Control.READ -> "rdma-read";
            case Control.WRITE -> "rdma-write";
            case Control.ADD -> "rdma-add";
            case Control.SWAP -> "rdma-swap";
            case Control.DATA -> "rdma-data";
            case Control.RESULT -> "rdma-result";
            case Control.OPEN -> "open";
            case Control.CONGESTION -> "congestion";
            case Control.CREDIT -> "credit";
            case Control.CREDIT_REQUEST -> "credit-request";
            case Control.SECRET_CHALLENGE -> "secret-challenge";
            case Control.PROOF -> "proof";
            default -> "control type=" + type;
        };
    }

    private static void describeExtensions(ByteBuffer frame, Line line) {
        int at = Header.EXTENSIONS;
        while (at < Header.BYTES && frame.get(at) != 0) {
            int type = frame.get(at++) & 0xFF;
            int size = Extensions.bodyBytes(type);
            if (size == 0 || at + size > Header.BYTES) {
                line.number("unknown-extension", type);
                return;
            }
            switch (type) {
                case Extensions.RDMA -> line.hex("rdma-rkey", frame.getInt(at));
                case Extensions.RDMA_DEST ->
                    line.hex("cookie-rkey", frame.getInt(at)).hex("cookie-offset", frame.getInt(at + 4));
                case Extensions.RDMA_BYTES ->
                    line.number(transferName(frame.get(at + 4)), Integer.toUnsignedLong(frame.getInt(at)));
                case CAPABILITIES -> line.hex("capabilities", frame.getInt(at));
                case SOURCE_PORT_INDEX -> line.word("source-port-index");
                case PAYLOAD_CHECKSUM -> line.hex("payload-checksum", frame.getInt(at));
                case Extensions.NPATHS -> line.number("paths", frame.getChar(at));
                case GENERATION -> line.hex("generation", frame.getInt(at));
                default -> line.hex("version", frame.getInt(at));
            }
            at += size;
        }
    }

    private static String transferName(int direction) {
        return switch (direction) {
            case 1 -> "rdma-written";
            case 2 -> "rdma-read";
            default -> "rdma-bytes";
        };
    }

    /** Adds what a whole map or control frame says. */
    static void describeBody(ByteBuffer frame, Line line) {
        if (CongestionMap.matches(frame, 0)) {
            describeMap(BitSet.valueOf(frame.slice(Header.BYTES, CongestionMap.BYTES)), line);
            return;
        }
        try {
            switch (Control.type(frame, 0)) {
                case Control.HELLO -> describeHello(frame, line);
                case Control.CONFIRM ->
                    line.hex("key", Control.field(frame, 0, 0)).hex("echo", Control.field(frame, 0, 1));
                case Control.REFUSED -> describeRefusals(frame, line);
                case Control.REFUSED_SEEN -> line.number("through", Control.field(frame, 0, 0));
                default -> {}
            }
        } catch (ProtocolViolation violation) {
            line.quoted("problem", String.valueOf(violation.getMessage())).report(Finding.MALFORMED_RDS);
        }
    }

    private static void describeMap(BitSet ports, Line line) {
        StringJoiner listed = new StringJoiner(",").setEmptyValue("none");
        ports.stream().limit(MAX_LISTED).forEach(port -> listed.add(Integer.toString(port)));
        line.field("congested", listed + more(ports.cardinality()));
    }

    private static void describeHello(ByteBuffer frame, Line line) throws ProtocolViolation {
        if (!Hello.matches(frame, 0)) throw new ProtocolViolation("a hello lacks the magic");
        Hello hello = Hello.read(frame, 0);
        line.quoted("name", hello.name());
        NodeAddress advertised = hello.advertised();
        if (advertised != null) line.quoted("address", advertised.toString());
        line.field("incarnation", hello.incarnation().toString());
        line.hex("epoch", hello.epoch())
                .hex("echo", hello.echo())
                .number("path", hello.lane().path());
        if (hello.lane().typeOfService() != 0) line.number("tos", hello.lane().typeOfService());
        if (hello.verdict() != Hello.ACCEPTED) line.quoted("refused", Hello.refusal(hello.verdict()));
    }

    private static void describeRefusals(ByteBuffer frame, Line line) throws ProtocolViolation {
        long count = Control.field(frame, 0, 0);
        StringJoiner listed = new StringJoiner(",").setEmptyValue("none");
        for (int i = 0; i < Math.min(count, MAX_LISTED); i++) {
            listed.add(Control.field(frame, 0, 1 + 2 * i) + "-" + Control.field(frame, 0, 2 + 2 * i));
        }
        line.field("seqs", listed + more(count));
    }

    private static String more(long count) {
        return count > MAX_LISTED ? ",+" + (count - MAX_LISTED) : "";
    }
}
