package io.rds4j.rpc.chunk;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Segments that hold one run of bytes, in order. Only a read chunk has a position other than 0. */
public record RdmaChunk(int position, List<Segment> segments) {
    /** In a write list, this asks for the result to be sent inline. */
    public static final RdmaChunk EMPTY = new RdmaChunk(0, List.of());

    /** Returns the total length. For a chunk from the wire, it has been checked to fit in an int. */
    public int length() {
        int total = 0;
        for (Segment segment : segments) {
            total = Math.addExact(total, segment.length());
        }
        return total;
    }

    /** Returns this chunk as a reply echoes it, with the lengths cut to the bytes written. */
    public RdmaChunk filled(int bytes) {
        List<Segment> echo = new ArrayList<>(segments.size());
        int left = bytes;
        for (Segment segment : segments) {
            int count = Math.min(left, segment.length());
            echo.add(segment.slice(0, count));
            left -= count;
        }
        return new RdmaChunk(position, echo);
    }

    /** Checks that a reply echoes this offer, and returns the bytes that it says were written. */
    public int checkEcho(RdmaChunk echo) throws ChunkException {
        if (echo.segments.size() != segments.size()) {
            throw ChunkException.drop("the reply has " + echo.segments.size() + " segments for " + segments.size());
        }
        boolean ended = false;
        for (int i = 0; i < segments.size(); i++) {
            Segment offered = segments.get(i);
            Segment written = echo.segments.get(i);
            if (written.handle() != offered.handle() || written.offset() != offered.offset()) {
                throw ChunkException.drop("the reply names memory that was not offered");
            }
            if (written.length() > offered.length()) {
                throw ChunkException.drop("a segment grew from " + offered.length() + " to " + written.length());
            }
            if (ended && written.length() > 0) {
                throw ChunkException.drop("data follows a partly filled segment");
            }
            ended |= written.length() < offered.length();
        }
        return echo.length();
    }

    /** Adds the transfers between a buffer's remaining bytes and this chunk's bytes from an offset on. */
    public void addTransfers(int from, ByteBuffer local, List<Transfer> transfers) {
        int skip = from;
        int at = local.position();
        for (Segment segment : segments) {
            int start = Math.min(skip, segment.length());
            int count = Math.min(segment.length() - start, local.limit() - at);
            skip -= start;
            if (count > 0) {
                transfers.add(new Transfer(segment.slice(start, count), local.slice(at, count)));
                at += count;
            }
        }
        assert at == local.limit();
    }
}
