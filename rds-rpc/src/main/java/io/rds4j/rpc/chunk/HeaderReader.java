package io.rds4j.rpc.chunk;

import io.rds4j.rpc.chunk.TransportHeader.Kind;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Parses a header from a peer. What it allocates is in proportion to the bytes that it has read. */
final class HeaderReader {
    private HeaderReader() {}

    static TransportHeader read(ByteBuffer in) throws ChunkException {
        int length = in.remaining();
        if (length < TransportHeader.MIN_BYTES && !isErrChunk(in)) {
            throw ChunkException.drop("a message of " + length + " bytes is shorter than a header")
                    .cutShort();
        }
        int xid = in.getInt();
        int version = in.getInt();
        int credits = in.getInt();
        int procedure = in.getInt();
        if (version != TransportHeader.VERSION) {
            throw ChunkException.badVersion(xid, version);
        }
        return switch (procedure) {
            case TransportHeader.PROC_MSG -> lists(in, xid, credits, Kind.MSG);
            case TransportHeader.PROC_NOMSG -> lists(in, xid, credits, Kind.NOMSG);
            case TransportHeader.PROC_ERROR -> error(in, xid, credits);
            case TransportHeader.PROC_DONE -> throw ChunkException.drop("DONE is retired");
            default ->
                throw ChunkException.badChunk(
                        xid, "unknown or retired procedure " + Integer.toUnsignedString(procedure));
        };
    }

    private static boolean isErrChunk(ByteBuffer in) {
        int at = in.position();
        return in.remaining() >= TransportHeader.ERR_CHUNK_BYTES
                && in.getInt(at + 4) == TransportHeader.VERSION
                && in.getInt(at + 12) == TransportHeader.PROC_ERROR
                && in.getInt(at + 16) == TransportHeader.CODE_CHUNK;
    }

    private static TransportHeader error(ByteBuffer in, int xid, int credits) throws ChunkException {
        int version = TransportHeader.VERSION;
        int code = in.getInt();
        return switch (code) {
            case TransportHeader.CODE_CHUNK -> TransportHeader.error(xid, version, credits, Kind.ERR_CHUNK);
            case TransportHeader.CODE_VERS ->
                new TransportHeader(
                        xid, version, credits, Kind.ERR_VERS, List.of(), List.of(), null, in.getInt(), in.getInt());
            default -> throw ChunkException.drop("unknown error " + Integer.toUnsignedString(code));
        };
    }

    private static TransportHeader lists(ByteBuffer in, int xid, int credits, Kind kind) throws ChunkException {
        List<ReadSegment> reads = more(in, xid) ? reads(in, xid) : List.of();
        List<RdmaChunk> writes = more(in, xid) ? writes(in, xid) : List.of();
        RdmaChunk reply = more(in, xid) ? chunk(in, xid) : null;
        if (kind == Kind.NOMSG && reads.isEmpty() && reply == null) {
            throw ChunkException.badChunk(xid, "NOMSG has no chunk to hold its message");
        }
        return TransportHeader.message(xid, credits, kind, reads, writes, reply);
    }

    private static List<ReadSegment> reads(ByteBuffer in, int xid) throws ChunkException {
        List<ReadSegment> reads = new ArrayList<>();
        do {
            if (reads.size() == ChunkLimits.MAX_SEGMENTS) {
                throw ChunkException.badChunk(xid, "over " + ChunkLimits.MAX_SEGMENTS + " read segments");
            }
            need(in, 4 + Segment.BYTES, xid);
            int position = in.getInt();
            if (position < 0 || position % 4 != 0) {
                throw ChunkException.badChunk(
                        xid, "position " + Integer.toUnsignedString(position) + " is unaligned or too large");
            }
            reads.add(new ReadSegment(position, segment(in, xid)));
        } while (more(in, xid));
        return reads;
    }

    private static List<RdmaChunk> writes(ByteBuffer in, int xid) throws ChunkException {
        List<RdmaChunk> writes = new ArrayList<>();
        do {
            if (writes.size() == ChunkLimits.MAX_CHUNKS) {
                throw ChunkException.badChunk(xid, "over " + ChunkLimits.MAX_CHUNKS + " write chunks");
            }
            writes.add(chunk(in, xid));
        } while (more(in, xid));
        return writes;
    }

    private static RdmaChunk chunk(ByteBuffer in, int xid) throws ChunkException {
        need(in, 4, xid);
        long count = Integer.toUnsignedLong(in.getInt());
        if (count > ChunkLimits.MAX_SEGMENTS) {
            throw ChunkException.badChunk(xid, count + " segments exceed the limit of " + ChunkLimits.MAX_SEGMENTS);
        }
        need(in, count * Segment.BYTES, xid);
        List<Segment> segments = new ArrayList<>((int) count);
        long total = 0;
        for (int i = 0; i < count; i++) {
            Segment segment = segment(in, xid);
            total += segment.length();
            segments.add(segment);
        }
        if (total > Integer.MAX_VALUE) {
            throw ChunkException.badChunk(xid, "a chunk of " + total + " bytes is too long");
        }
        return new RdmaChunk(0, segments);
    }

    private static Segment segment(ByteBuffer in, int xid) throws ChunkException {
        int handle = in.getInt();
        int length = in.getInt();
        long offset = in.getLong();
        if (length < 0) {
            throw ChunkException.badChunk(
                    xid, "a segment of " + Integer.toUnsignedString(length) + " bytes is too long");
        }
        if (Long.compareUnsigned(offset + length, offset) < 0) {
            throw ChunkException.badChunk(xid, "a segment wraps around the address space");
        }
        return new Segment(handle, length, offset);
    }

    private static boolean more(ByteBuffer in, int xid) throws ChunkException {
        need(in, 4, xid);
        int marker = in.getInt();
        if (marker >>> 1 != 0) {
            throw ChunkException.badChunk(xid, "a list marker is " + Integer.toUnsignedString(marker));
        }
        return marker == 1;
    }

    private static void need(ByteBuffer in, long bytes, int xid) throws ChunkException {
        if (bytes > in.remaining()) {
            throw ChunkException.badChunk(xid, "the message ends inside its chunk lists")
                    .cutShort();
        }
    }
}
