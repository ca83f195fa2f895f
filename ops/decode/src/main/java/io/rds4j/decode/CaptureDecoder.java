package io.rds4j.decode;

import io.rds4j.decode.file.CaptureReader;
import io.rds4j.decode.file.CaptureReader.Captured;
import io.rds4j.decode.model.Finding;
import io.rds4j.decode.model.Line;
import io.rds4j.decode.model.Span;
import io.rds4j.decode.model.UpperProtocol;
import io.rds4j.decode.rds.RdsOverVerbs;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.Queue;
import java.util.stream.Stream;

/**
 * Turns one capture into one line per packet, in order. A TCP segment that comes after a hole cannot be read until the
 * hole is filled, so its line waits, with all later ones, up to a limit. Memory does not grow with the capture.
 */
public final class CaptureDecoder {
    static final int MAX_WAITING_PACKETS = 1 << 14;
    static final int MAX_WAITING_BYTES = 16 << 20;

    /** Receives each line, which is printable and has no line terminator. */
    public interface Output {
        void println(String line) throws IOException;
    }

    private final Output output;
    private final LinkDescriber links;
    private final Queue<Waiting> waiting = new ArrayDeque<>();
    private final Map<Finding, Long> findings = new EnumMap<>(Finding.class);
    private int waitingBytes;
    private long packets;
    private long corrupt;
    private long firstNanos = Captured.NO_TIME;
    private boolean cutOff;

    /** The decoder tries RDS first, and then the other protocols in order. */
    public CaptureDecoder(Output output, UpperProtocol... others) {
        this.output = output;
        links = new LinkDescriber(
                Stream.concat(Stream.of(new RdsOverVerbs()), Stream.of(others)).toList());
    }

    /**
     * Reads to the end of the input, or to where it is cut off.
     *
     * @throws CaptureException if it is not a capture or is damaged; the packets before the damage have been printed
     */
    public void decode(InputStream in) throws IOException {
        try {
            CaptureReader reader = CaptureReader.open(in);
            for (Captured packet = reader.next(); packet != null; packet = reader.next()) describe(packet);
        } catch (EOFException cut) {
            cutOff = true;
        } finally {
            while (!waiting.isEmpty()) printOldest();
        }
    }

    /** Covers the packets so far, however {@link #decode} ended. */
    public Summary summary() {
        return new Summary(packets, corrupt, Collections.unmodifiableMap(new EnumMap<>(findings)), cutOff);
    }

    private void describe(Captured packet) throws IOException {
        Line line = new Line(++packets + " " + time(packet.nanos()));
        Span bytes = packet.bytes();
        try {
            links.describe(packet.linkType(), bytes, line);
        } catch (Span.Missing missing) {
            line.report(missing.snapped ? Finding.SNAPPED : Finding.TRUNCATED);
        }
        waiting.add(new Waiting(line, bytes.captured()));
        waitingBytes += bytes.captured();
        while (!waiting.isEmpty() && (!waiting.element().line.isHeld() || isOverLimit())) printOldest();
    }

    private boolean isOverLimit() {
        return waiting.size() > MAX_WAITING_PACKETS || waitingBytes > MAX_WAITING_BYTES;
    }

    private void printOldest() throws IOException {
        Waiting oldest = waiting.remove();
        waitingBytes -= oldest.bytes;
        String text = oldest.line.finish();
        boolean isCorrupt = false;
        for (Finding finding : oldest.line.findings()) {
            findings.merge(finding, 1L, Long::sum);
            isCorrupt |= finding.isCorruption();
        }
        if (isCorrupt) corrupt++;
        output.println(text);
    }

    /** Seconds since the first packet. */
    private String time(long nanos) {
        if (nanos == Captured.NO_TIME) return "-";
        if (firstNanos == Captured.NO_TIME) firstNanos = nanos;
        return BigDecimal.valueOf((nanos - firstNanos) / 1_000, 6).toPlainString();
    }

    private record Waiting(Line line, int bytes) {}
}
