package io.rds4j.decode.rds;

import io.rds4j.core.wire.CongestionMap;
import io.rds4j.core.wire.Header;
import io.rds4j.decode.model.Line;
import io.rds4j.decode.model.Span;
import java.nio.ByteBuffer;

/**
 * A frame whose payload is still arriving. Only the payload of a map or control frame is kept, up to the size of a map.
 */
final class RdsFrame {
    private final ByteBuffer kept;
    private final int length;
    private int received;

    /** Whether {@link #kept} is collecting a whole map or control frame, whose body will be described. */
    private boolean collecting;

    /** Copies the header at index 0, whose length is legal. */
    RdsFrame(ByteBuffer header) {
        length = Header.length(header, 0);
        collecting = RdsHeaders.isUnsequenced(header, 0) && length <= CongestionMap.BYTES;
        kept = ByteBuffer.allocate(Header.BYTES + (collecting ? length : 0)).put(header.slice(0, Header.BYTES));
    }

    int received() {
        return received;
    }

    int remaining() {
        return length - received;
    }

    /** Whether the header at index 0 belongs to another fragment of this frame. */
    boolean matches(ByteBuffer header) {
        return Header.sequence(header, 0) == Header.sequence(kept, 0)
                && Header.length(header, 0) == length
                && Header.ports(header, 0) == Header.ports(kept, 0);
    }

    /** Takes the next bytes of the payload, which are no more than remain. */
    void add(Span part) {
        if (collecting) kept.put(part.bytes().duplicate());
        collecting &= part.isWhole();
        received += part.length();
    }

    /** Counts bytes that the capture lacks. */
    void skip(int count) {
        collecting &= count == 0;
        received += count;
    }

    /** The header, and as much of the payload as has been kept. */
    ByteBuffer bytes() {
        return kept.slice(0, kept.position());
    }

    /** Adds what a map or a control frame says, if this is one and all of it is here. */
    void describeBody(Line line) {
        if (collecting && remaining() == 0) RdsText.describeBody(kept, line);
    }
}
