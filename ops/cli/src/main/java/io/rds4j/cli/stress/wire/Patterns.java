package io.rds4j.cli.stress.wire;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** What {@code -v} puts in messages and in RDMA buffers. */
public final class Patterns {
    public static final int FIRST_BYTE = 11;

    private static final String OVERRUN =
            "; the real rds-stress overruns its own buffers when -D is not a multiple of 8, so choose one that is";

    private Patterns() {}

    /** Writes the bytes that follow the header in every verified message. */
    public static void fillPayload(ByteBuffer payload) {
        int value = FIRST_BYTE;
        for (int i = 0; i < payload.capacity(); i++) {
            payload.put(i, (byte) value);
            value = (41 * (value + 3) + (i + 1) / 256) & 0xFF;
        }
    }

    /** Repeats a word over the start of a buffer, in this machine's byte order. */
    public static void fill(ByteBuffer buffer, int bytes, long word) {
        int whole = bytes & -Long.BYTES;
        if (whole > 0) {
            buffer.putLong(0, ByteOrder.nativeOrder() == buffer.order() ? word : Long.reverseBytes(word));
        }
        for (int done = Long.BYTES; done < whole; done *= 2) {
            buffer.put(done, buffer, 0, Math.min(done, whole - done));
        }
    }

    /** Fails if the first of an RDMA's buffers does not hold the word. */
    public static void check(ByteBuffer buffer, long word, Options options, String what) throws StressException {
        int bytes = options.get(Field.RDMA_BYTES);
        int wrong = firstWrongWord(buffer, bytes, word);
        if (wrong >= 0) {
            // The real tool fills whole words, and so spills into the start of the next slot's buffer.
            boolean overrun = wrong == 0 && bytes % Long.BYTES != 0 && options.get(Field.RDMA_BUFFERS) == 1;
            throw new StressException(what + " is wrong at byte " + wrong + (overrun ? OVERRUN : ""));
        }
    }

    /**
     * Returns the offset of the first word that is wrong, or -1. The peer's byte order is not known, so either will do. A
     * last part of a word is not checked.
     */
    public static int firstWrongWord(ByteBuffer buffer, int bytes, long word) {
        int rest = (bytes & -Long.BYTES) - Long.BYTES;
        if (rest < 0) {
            return -1;
        }
        if (buffer.getLong(0) != word && buffer.getLong(0) != Long.reverseBytes(word)) {
            return 0;
        }
        // Each word equals the one before it, which one bulk comparison shows.
        int wrong = buffer.slice(0, rest).mismatch(buffer.slice(Long.BYTES, rest));
        return wrong < 0 ? -1 : (wrong & -Long.BYTES) + Long.BYTES;
    }
}
