package io.rds4j.cli.selftest.steps;

import io.rds4j.cli.console.Terminal;
import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.Random;

/** The bytes that both sides expect: windows on one random sequence, so that making and checking them costs little. */
final class Payloads {
    private static final int WINDOWS = 65_521;
    private static final int WINDOW_STEP = 257;
    private static final byte[] SEQUENCE = new byte[(1 << 20) + (2 << 16)];

    static {
        new Random(18_634).nextBytes(SEQUENCE);
    }

    private Payloads() {}

    /**
     * Returns a payload of up to 1 MiB and 64 KiB. Different numbers give different payloads. The caller must not
     * change it.
     */
    static ByteBuffer of(int number, int size) {
        return ByteBuffer.wrap(SEQUENCE, (int) ((long) number * WINDOW_STEP % WINDOWS), size)
                .slice();
    }

    /** Fills the start of a buffer with a payload. */
    static void fill(ByteBuffer memory, int number, int size) {
        memory.put(0, of(number, size), 0, size);
    }

    /** Checks a buffer that was {@linkplain #fill filled}, and then had a range replaced. */
    static void checkRange(String what, ByteBuffer memory, ByteBuffer before, int offset, ByteBuffer range)
            throws StepFailure {
        int end = offset + range.remaining();
        int rest = before.remaining() - end;
        check(what, range, memory.slice(offset, range.remaining()));
        check("the memory before " + what, before.slice(0, offset), memory.slice(0, offset));
        check("the memory after " + what, before.slice(end, rest), memory.slice(end, rest));
    }

    /** Compares two buffers whose positions are 0. */
    static void check(String what, ByteBuffer expected, ByteBuffer actual) throws StepFailure {
        if (actual.remaining() != expected.remaining()) {
            throw new StepFailure("wrong data in " + what + ": " + Terminal.number(actual.remaining())
                    + " bytes came, not " + Terminal.number(expected.remaining()));
        }
        int at = expected.mismatch(actual);
        if (at >= 0) {
            throw new StepFailure(String.format(
                    Locale.ROOT,
                    "wrong data in %s: byte %,d of %,d is 0x%02x, not 0x%02x",
                    what,
                    at,
                    expected.remaining(),
                    actual.get(at),
                    expected.get(at)));
        }
    }
}
