package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.Padding;
import io.rds4j.rpc.chunk.RdmaChunk;
import io.rds4j.rpc.chunk.ReadSegment;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.chunk.TransportHeader.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A call's read chunks, grouped and checked.
 *
 * @param call the position-zero chunk, which holds a long call
 * @param reads the other read chunks, by rising position
 * @param messageLength the bytes of the call with every chunk inline and padded
 */
record ChunkLists(@Nullable RdmaChunk call, List<RdmaChunk> reads, int messageLength) {

    static ChunkLists parse(TransportHeader header, int bodyLength, int maxMessage) throws ChunkException {
        int xid = header.xid();
        List<RdmaChunk> reads = header.reads().isEmpty() ? List.of() : group(header, maxMessage);
        RdmaChunk call = null;
        if (!reads.isEmpty() && reads.get(0).position() == 0) {
            call = reads.get(0);
            reads = reads.subList(1, reads.size());
        }
        if ((call != null) != (header.kind() == Kind.NOMSG)) {
            throw ChunkException.badChunk(
                    xid, call == null ? "a NOMSG call has no chunk at position 0" : "MSG has a chunk at position 0");
        }
        int base = call == null ? bodyLength : call.length();
        if (base < 4) {
            throw ChunkException.badChunk(xid, "the call is too short to have an xid");
        }
        long moved = 0;
        long end = 0;
        for (int i = 0; i < reads.size(); i++) {
            RdmaChunk chunk = reads.get(i);
            if (chunk.position() < end) {
                throw ChunkException.badChunk(xid, "the chunk at " + chunk.position() + " overlaps the one before");
            }
            if (chunk.position() - moved > base) {
                throw ChunkException.badChunk(xid, "position " + chunk.position() + " is past the end of the call");
            }
            long padded = Padding.padded(chunk.length());
            moved += padded;
            end = chunk.position() + padded;
        }
        checkLength(xid, base + moved, maxMessage);
        return new ChunkLists(call, reads, (int) (base + moved));
    }

    private static List<RdmaChunk> group(TransportHeader header, int maxMessage) throws ChunkException {
        Map<Integer, List<Segment>> groups = new TreeMap<>();
        long total = 0;
        for (ReadSegment read : header.reads()) {
            total += read.segment().length();
            groups.computeIfAbsent(read.position(), position -> new ArrayList<>())
                    .add(read.segment());
        }
        checkLength(header.xid(), total, maxMessage);
        if (groups.size() > ChunkLimits.MAX_CHUNKS) {
            throw ChunkException.badChunk(header.xid(), "over " + ChunkLimits.MAX_CHUNKS + " read chunks");
        }
        List<RdmaChunk> chunks = new ArrayList<>(groups.size());
        groups.forEach((position, segments) -> chunks.add(new RdmaChunk(position, segments)));
        return chunks;
    }

    private static void checkLength(int xid, long length, int maxMessage) throws ChunkException {
        if (length > maxMessage) {
            throw ChunkException.badChunk(xid, "a call of " + length + " bytes exceeds the limit of " + maxMessage);
        }
    }
}
