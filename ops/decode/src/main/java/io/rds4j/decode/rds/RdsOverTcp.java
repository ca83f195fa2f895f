package io.rds4j.decode.rds;

import io.rds4j.core.wire.Header;
import io.rds4j.decode.model.Line;
import io.rds4j.decode.model.Span;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the RDS frames in one direction of a TCP connection. Each is described on the line of the segment that ends its
 * header. Nothing marks a frame's start, so where the capture begins late or has a gap, it is guessed by shape.
 */
public final class RdsOverTcp {
    /** Whether the connection carries RDS, shared by both directions. */
    public static final class Verdict {
        public boolean isRds;
    }

    private enum Sync {
        /** No frame boundary is known. */
        LOST,
        /** At the stream's first byte, which says whether it is RDS. */
        FIRST,
        /** The boundary is a guess, which the next header must confirm before any fault is reported. */
        GUESSED,
        SURE,
        NOT_RDS
    }

    /** A guessed message lies no further than this from the last one that was seen. */
    private static final long MAX_SEQUENCE_JUMP = 1 << 24;

    private final Verdict verdict;
    private final ByteBuffer header = ByteBuffer.allocate(Header.BYTES);
    private Sync sync = Sync.LOST;
    private @Nullable RdsFrame frame;

    /** Of the last message, or 0. */
    private long lastSequence;

    public RdsOverTcp(Verdict verdict) {
        this.verdict = verdict;
    }

    public void expectFirstFrame() {
        sync = Sync.FIRST;
    }

    /** Passes over bytes that the capture lacks. */
    public void skip(long count) {
        if (count == 0 || sync == Sync.NOT_RDS) return;
        if (frame != null && count <= frame.remaining()) {
            frame.skip((int) count);
            if (frame.remaining() == 0) frame = null;
        } else {
            loseSync();
        }
    }

    public void read(Span data, Line line) {
        if (sync == Sync.NOT_RDS) return;
        int at = 0;
        if (frame != null) {
            at = addPayload(frame, data);
            line.part("RDS continued");
            describeProgress(frame, line);
        }
        while (at < data.captured() && sync != Sync.NOT_RDS) {
            at = sync == Sync.LOST ? readGuessed(data, at, line) : readHeader(data, at, line);
        }
        skip(data.length() - at);
    }

    private int readHeader(Span data, int from, Line line) {
        int count = Math.min(header.remaining(), data.captured() - from);
        header.put(data.bytes().slice(from, count));
        int at = from + count;
        if (header.hasRemaining()) {
            if (verdict.isRds) line.part("RDS header begins");
            return at;
        }
        header.clear();
        if (sync == Sync.FIRST && !verdict.isRds && !isPlausible(header, 0)) {
            sync = Sync.NOT_RDS;
            return at;
        }
        if (sync == Sync.GUESSED && !isConvincing(header, 0)) {
            loseSync();
            return from;
        }
        if (!RdsHeaders.hasLegalLength(header, 0)) {
            RdsText.describeHeader(header, line);
            loseSync();
            return at;
        }
        // A wrong checksum casts doubt on the length.
        sync = RdsHeaders.passesChecksum(header, 0) ? Sync.SURE : Sync.GUESSED;
        return at + beginFrame(header, data.from(at), line);
    }

    private int readGuessed(Span data, int from, Line line) {
        for (int at = from; at <= data.captured() - Header.BYTES; at++) {
            if (isFrameStart(data, at)) {
                if (at > from) line.part("RDS skipped").number("bytes", at - from);
                sync = Sync.GUESSED;
                int payloadAt = at + Header.BYTES;
                return payloadAt + beginFrame(data.bytes().slice(at, Header.BYTES), data.from(payloadAt), line);
            }
        }
        if (verdict.isRds) line.part("RDS skipped").number("bytes", data.length() - from);
        return data.length();
    }

    private boolean isFrameStart(Span data, int at) {
        ByteBuffer bytes = data.bytes();
        if (!isConvincing(bytes, at)) return false;
        int end = at + Header.frameBytes(bytes, at);
        if (end <= data.captured() - Header.BYTES) return isConvincing(bytes, end);
        // There is no second header to check. Unless the stream is known to be RDS, the frame must start or end at a
        // segment boundary.
        return verdict.isRds || at == 0 || end == data.length();
    }

    private boolean isConvincing(ByteBuffer bytes, int at) {
        if (!isPlausible(bytes, at) || !RdsHeaders.passesChecksum(bytes, at)) return false;
        long sequence = Header.sequence(bytes, at);
        return sequence == 0 || lastSequence == 0 || Math.abs(sequence - lastSequence) <= MAX_SEQUENCE_JUMP;
    }

    private static boolean isPlausible(ByteBuffer bytes, int at) {
        return bytes.get(at + RdsHeaders.CREDIT_AT) == 0 && RdsHeaders.isPlausible(bytes, at);
    }

    /** Returns how much of {@code rest} belongs to the frame. */
    private int beginFrame(ByteBuffer frameHeader, Span rest, Line line) {
        verdict.isRds = true;
        if (sync == Sync.SURE && !RdsHeaders.isUnsequenced(frameHeader, 0)) {
            lastSequence = Header.sequence(frameHeader, 0);
        }
        RdsFrame begun = new RdsFrame(frameHeader);
        int count = addPayload(begun, rest);
        RdsText.describeHeader(begun.bytes(), line);
        describeProgress(begun, line);
        return count;
    }

    private static int addPayload(RdsFrame current, Span data) {
        int count = Math.min(current.remaining(), data.length());
        current.add(data.slice(0, count));
        return count;
    }

    private void describeProgress(RdsFrame current, Line line) {
        current.describeBody(line);
        if (current.remaining() > 0) line.number("to-come", current.remaining());
        frame = current.remaining() > 0 ? current : null;
    }

    private void loseSync() {
        sync = Sync.LOST;
        frame = null;
        header.clear();
    }
}
