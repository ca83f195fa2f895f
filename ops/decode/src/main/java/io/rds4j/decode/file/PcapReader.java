package io.rds4j.decode.file;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** The classic format: a header of 24 bytes, then 16 before each packet. */
final class PcapReader implements CaptureReader {
    private static final int MICROSECONDS = 0xA1B2C3D4;
    private static final int NANOSECONDS = 0xA1B23C4D;

    private final CaptureInput in;
    private final long nanosPerTick;
    private final int linkType;

    PcapReader(CaptureInput in) throws IOException {
        this.in = in;
        ByteBuffer header = in.fields(24);
        if (!isMagic(header.getInt(0))) header.order(ByteOrder.LITTLE_ENDIAN);
        in.order(header.order());
        int version = header.getChar(4);
        if (version != 2) throw new CaptureException("pcap version " + version + " is not supported");
        nanosPerTick = header.getInt(0) == MICROSECONDS ? 1_000 : 1;
        // The high half describes frame check sequences, which the packets' own lengths leave out anyway.
        linkType = header.getInt(20) & 0xFFFF;
    }

    static boolean isMagic(int magic) {
        return magic == MICROSECONDS || magic == NANOSECONDS;
    }

    @Override
    public @Nullable Captured next() throws IOException {
        if (in.isAtEnd()) return null;
        ByteBuffer header = in.fields(16);
        long nanos = Integer.toUnsignedLong(header.getInt(0)) * 1_000_000_000
                + Integer.toUnsignedLong(header.getInt(4)) * nanosPerTick;
        return new Captured(linkType, nanos, in.packet(header.getInt(8), header.getInt(12)));
    }
}
