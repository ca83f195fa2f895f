package io.rds4j.decode;

import io.rds4j.decode.model.Line;
import io.rds4j.decode.model.Span;
import io.rds4j.decode.rds.RdsOverTcp;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;

/**
 * Puts one direction of a TCP connection in order. A segment after a hole waits, and holds its line, until the hole is
 * filled or proves to be a gap in the capture. So the decoder's limit on waiting lines bounds what is kept here.
 */
final class TcpStream {
    /**
     * No TCP window is this large. A segment further behind means that an earlier stray segment moved our position
     * wrongly.
     */
    private static final int MAX_BEHIND_BYTES = 1 << 27;

    private final RdsOverTcp reader;
    private final Queue<Segment> early = new PriorityQueue<>(Comparator.comparingLong(Segment::offset));
    private boolean started;

    /** The sequence number of offset 0. */
    private int origin;

    /** The offset of the first byte that the reader has not had. */
    private long next;

    TcpStream(RdsOverTcp reader) {
        this.reader = reader;
    }

    /** Whether a SYN belongs to this connection, and not to a new one between the same ports. */
    boolean mayOpenWith(int synSequence) {
        return !started || origin == synSequence + 1;
    }

    void open(int synSequence) {
        if (started) return;
        started = true;
        origin = synSequence + 1;
        reader.expectFirstFrame();
    }

    void add(int sequence, Span data, Line line) {
        if (!started) origin = sequence;
        started = true;
        if (offsetOf(sequence) < next - MAX_BEHIND_BYTES) {
            giveUpHolesBefore(Long.MAX_VALUE);
            next = offsetOf(sequence);
            reader.skip(Long.MAX_VALUE);
        }
        long offset = offsetOf(sequence);
        line.field("offset", Long.toString(offset)).number("len", data.length());
        early.add(new Segment(offset, data, line));
        line.hold(() -> giveUpHolesBefore(offset));
        readInOrder();
    }

    /** What the peer has acknowledged will not be sent again, so a hole there is a gap in the capture. */
    void acknowledge(int sequence) {
        giveUpHolesBefore(offsetOf(sequence));
    }

    private long offsetOf(int sequence) {
        return next + (long) (sequence - (origin + (int) next));
    }

    private void giveUpHolesBefore(long offset) {
        while (!early.isEmpty() && early.element().offset <= offset) {
            Segment first = early.element();
            first.line.word("(" + (first.offset - next) + " bytes before it not captured)");
            reader.skip(first.offset - next);
            next = first.offset;
            readInOrder();
        }
    }

    private void readInOrder() {
        while (!early.isEmpty() && early.element().offset <= next) {
            Segment segment = early.remove();
            segment.line.release();
            long seen = next - segment.offset;
            if (seen >= segment.data.length()) {
                segment.line.word("(resent)");
                continue;
            }
            segment.line.flag("(partly resent)", seen > 0);
            next = segment.offset + segment.data.length();
            reader.read(segment.data.from((int) seen), segment.line);
        }
    }

    private record Segment(long offset, Span data, Line line) {}
}
