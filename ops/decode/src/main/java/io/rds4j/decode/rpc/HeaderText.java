package io.rds4j.decode.rpc;

import io.rds4j.decode.model.Line;
import io.rds4j.rpc.chunk.RdmaChunk;
import io.rds4j.rpc.chunk.ReadSegment;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.TransportHeader;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.StringJoiner;

/** Formats a transport header, and the start of the RPC message after it. */
final class HeaderText {
    static final String NAME = "RPC-over-RDMA";

    private static final int MAX_LISTED = 16;
    private static final int CALL = 0;
    private static final int REPLY = 1;

    private HeaderText() {}

    static void describe(TransportHeader header, ByteBuffer message, Line line) {
        line.part(NAME + " " + header.kind()).hex("xid", header.xid());
        unsigned("credits", header.credits(), line);
        describeReads(header.reads(), line);
        header.writes().forEach(chunk -> line.field("write", text(chunk)));
        RdmaChunk reply = header.reply();
        if (reply != null) {
            line.field("reply", text(reply));
        }
        if (header.kind() == TransportHeader.Kind.ERR_VERS) {
            unsigned("lowest", header.lowVersion(), line);
            unsigned("highest", header.highVersion(), line);
        } else if (header.kind() == TransportHeader.Kind.MSG) {
            describeMessage(message.slice(), line);
        }
    }

    /** For a header whose lists cannot be read. */
    static void describeStart(ByteBuffer send, Line line) {
        line.part(NAME);
        if (send.limit() >= 4) {
            line.hex("xid", send.getInt(0));
        }
    }

    private static void describeReads(List<ReadSegment> reads, Line line) {
        for (ReadSegment read : reads.subList(0, Math.min(reads.size(), MAX_LISTED))) {
            line.field("read[" + read.position() + "]", text(read.segment()));
        }
        if (reads.size() > MAX_LISTED) {
            line.number("more-reads", reads.size() - MAX_LISTED);
        }
    }

    private static void describeMessage(ByteBuffer rpc, Line line) {
        if (rpc.limit() >= 24 && rpc.getInt(4) == CALL) {
            unsigned("program", rpc.getInt(12), line.part("RPC call"));
            unsigned("version", rpc.getInt(16), line);
            unsigned("procedure", rpc.getInt(20), line);
        } else if (rpc.limit() >= 12 && rpc.getInt(4) == REPLY) {
            line.part("RPC reply").flag("denied", rpc.getInt(8) != 0);
        }
    }

    private static String text(RdmaChunk chunk) {
        List<Segment> segments = chunk.segments();
        StringJoiner text = new StringJoiner(",").setEmptyValue("empty");
        segments.stream().limit(MAX_LISTED).forEach(segment -> text.add(text(segment)));
        if (segments.size() > MAX_LISTED) {
            text.add("+" + (segments.size() - MAX_LISTED));
        }
        return text.toString();
    }

    private static String text(Segment segment) {
        return "0x" + Integer.toHexString(segment.handle()) + ":0x" + Long.toHexString(segment.offset()) + "+"
                + segment.length();
    }

    private static void unsigned(String name, int value, Line line) {
        line.number(name, Integer.toUnsignedLong(value));
    }
}
