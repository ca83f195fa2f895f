package io.rds4j.decode.file;

import io.rds4j.decode.model.Span;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The packets of a pcap or pcapng file. */
public interface CaptureReader {
    /**
     * Returns null after the last packet.
     *
     * @throws java.io.EOFException if the file is cut off
     * @throws CaptureException if it is damaged
     */
    @Nullable
    Captured next() throws IOException;

    /** Detects the format from the first bytes. */
    static CaptureReader open(InputStream stream) throws IOException {
        CaptureInput in = new CaptureInput(stream);
        byte[] start = in.peek(Integer.BYTES);
        if (start.length == 0) throw new CaptureException("empty, and so not a pcap or pcapng capture");
        int magic = ByteBuffer.wrap(Arrays.copyOf(start, Integer.BYTES)).getInt();
        if (magic == PcapngReader.SECTION) return new PcapngReader(in);
        if (PcapReader.isMagic(magic) || PcapReader.isMagic(Integer.reverseBytes(magic))) return new PcapReader(in);
        if (magic >>> 16 == 0x1F8B) throw new CaptureException("compressed with gzip; pipe it through zcat");
        throw new CaptureException("not a pcap or pcapng capture");
    }

    /** One packet. {@code nanos} counts from 1970, and is {@link #NO_TIME} where the file gives none. */
    record Captured(int linkType, long nanos, Span bytes) {
        public static final long NO_TIME = Long.MIN_VALUE;
    }
}
