package io.rds4j.trials.fuzz;

import java.nio.ByteBuffer;

/** Reads an input as a series of choices. Past its end they are all 0. */
public final class Script {
    private final ByteBuffer input;

    public Script(byte[] input) {
        this.input = ByteBuffer.wrap(input);
    }

    public boolean hasMore() {
        return input.hasRemaining();
    }

    /** Returns one byte, unsigned. */
    public int next() {
        return input.hasRemaining() ? input.get() & 0xFF : 0;
    }

    public <T> T oneOf(T[] choices) {
        return choices[next() % choices.length];
    }

    public long number(int bytes) {
        long value = 0;
        for (int i = 0; i < bytes; i++) {
            value = value << 8 | next();
        }
        return value;
    }

    /** Returns any number, or one close to a known value, such as a key, that random input would never hit. */
    public long near(long... known) {
        int choice = next() % (known.length + 2);
        return choice == 0 ? next() : choice == 1 ? number(Long.BYTES) : known[choice - 2] + (byte) next();
    }

    /** Returns up to this many bytes. */
    public byte[] bytes(int most) {
        byte[] bytes = new byte[Math.min(most, input.remaining())];
        input.get(bytes);
        return bytes;
    }
}
