package io.rds4j.rpc.chunk;

import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The header that starts every message, with its lists as they are on the wire.
 *
 * @param credits unsigned
 * @param lowVersion with {@code highVersion}, what the sender of an ERR_VERS supports, and otherwise 0
 */
public record TransportHeader(
        int xid,
        int version,
        int credits,
        Kind kind,
        List<ReadSegment> reads,
        List<RdmaChunk> writes,
        @Nullable RdmaChunk reply,
        int lowVersion,
        int highVersion) {
    public static final int VERSION = 1;

    /** The bytes of a header with no chunks. */
    public static final int MIN_BYTES = 28;

    static final int ERR_CHUNK_BYTES = 20;
    static final int READ_ENTRY_BYTES = 8 + Segment.BYTES;

    static final int PROC_MSG = 0;
    static final int PROC_NOMSG = 1;
    static final int PROC_DONE = 3;
    static final int PROC_ERROR = 4;
    static final int CODE_VERS = 1;
    static final int CODE_CHUNK = 2;

    public enum Kind {
        MSG,
        NOMSG,
        ERR_VERS,
        ERR_CHUNK;

        public boolean isError() {
            return this == ERR_VERS || this == ERR_CHUNK;
        }
    }

    public static TransportHeader message(
            int xid,
            int credits,
            Kind kind,
            List<ReadSegment> reads,
            List<RdmaChunk> writes,
            @Nullable RdmaChunk reply) {
        return new TransportHeader(xid, VERSION, credits, kind, reads, writes, reply, 0, 0);
    }

    public static TransportHeader error(int xid, int version, int credits, Kind kind) {
        int supported = kind == Kind.ERR_VERS ? VERSION : 0;
        return new TransportHeader(xid, version, credits, kind, List.of(), List.of(), null, supported, supported);
    }

    /** Reads a header and leaves the buffer at the RPC message. If it throws, the position stays. */
    public static TransportHeader read(ByteBuffer message) throws ChunkException {
        int start = message.position();
        try {
            return HeaderReader.read(message);
        } catch (ChunkException e) {
            message.position(start);
            throw e;
        }
    }

    /** Makes the message at index 0 a DONE, which is retired, and which a server drops with no answer. */
    public static void makeVoid(ByteBuffer message) {
        message.putInt(4, VERSION).putInt(12, PROC_DONE);
    }

    /** Returns whether an unvalidated message, at the buffer's position, has a read list. */
    public static boolean hasReads(ByteBuffer message) {
        return message.remaining() >= MIN_BYTES && message.getInt(message.position() + 16) != 0;
    }

    public static boolean isVoid(ByteBuffer message) {
        return message.limit() >= MIN_BYTES && message.getInt(4) == VERSION && message.getInt(12) == PROC_DONE;
    }

    /** Returns the bytes that {@link #write} puts. */
    public int length() {
        if (kind.isError()) {
            return kind == Kind.ERR_CHUNK ? ERR_CHUNK_BYTES : MIN_BYTES;
        }
        return length(reads.size(), writes, reply);
    }

    public static int length(int readSegments, List<RdmaChunk> writes, @Nullable RdmaChunk reply) {
        int length = MIN_BYTES + readSegments * READ_ENTRY_BYTES;
        for (int i = 0; i < writes.size(); i++) {
            length += 8 + writes.get(i).segments().size() * Segment.BYTES;
        }
        return reply == null ? length : length + 4 + reply.segments().size() * Segment.BYTES;
    }

    public void write(ByteBuffer out) {
        out.putInt(xid).putInt(version).putInt(credits);
        switch (kind) {
            case MSG -> writeLists(out.putInt(PROC_MSG));
            case NOMSG -> writeLists(out.putInt(PROC_NOMSG));
            case ERR_VERS ->
                out.putInt(PROC_ERROR).putInt(CODE_VERS).putInt(lowVersion).putInt(highVersion);
            case ERR_CHUNK -> out.putInt(PROC_ERROR).putInt(CODE_CHUNK);
        }
    }

    private void writeLists(ByteBuffer out) {
        for (int i = 0; i < reads.size(); i++) {
            ReadSegment read = reads.get(i);
            writeSegment(out.putInt(1).putInt(read.position()), read.segment());
        }
        out.putInt(0);
        for (int i = 0; i < writes.size(); i++) {
            writeChunk(out, writes.get(i));
        }
        out.putInt(0);
        if (reply == null) {
            out.putInt(0);
        } else {
            writeChunk(out, reply);
        }
    }

    private static void writeChunk(ByteBuffer out, RdmaChunk chunk) {
        out.putInt(1).putInt(chunk.segments().size());
        for (Segment segment : chunk.segments()) {
            writeSegment(out, segment);
        }
    }

    private static void writeSegment(ByteBuffer out, Segment segment) {
        out.putInt(segment.handle()).putInt(segment.length()).putLong(segment.offset());
    }
}
