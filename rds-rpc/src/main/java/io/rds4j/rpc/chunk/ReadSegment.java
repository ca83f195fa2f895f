package io.rds4j.rpc.chunk;

import java.util.List;

/** An entry of the read list. The position is an offset from the RPC xid, in the message with all its chunks inline. */
public record ReadSegment(int position, Segment segment) {
    /** Adds the entries of one chunk to a list. */
    public static void addAll(int position, List<Segment> segments, List<ReadSegment> reads) {
        segments.forEach(segment -> reads.add(new ReadSegment(position, segment)));
    }
}
