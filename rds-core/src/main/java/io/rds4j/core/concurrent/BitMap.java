package io.rds4j.core.concurrent;

import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLongArray;

/** A fixed number of atomic bits. In its byte form, bit n is bit (n mod 8) of byte (n div 8): little-endian. */
public final class BitMap {
    private final AtomicLongArray words;

    /** Makes a clear map. The size must be a multiple of 64. */
    public BitMap(int bits) {
        if (bits <= 0 || bits % Long.SIZE != 0) {
            throw new IllegalArgumentException(bits + " bits is not a positive multiple of 64");
        }
        words = new AtomicLongArray(bits / Long.SIZE);
    }

    public void set(int bit) {
        words.accumulateAndGet(bit >> 6, 1L << bit, (word, mask) -> word | mask);
    }

    public void clear(int bit) {
        words.accumulateAndGet(bit >> 6, 1L << bit, (word, mask) -> word & ~mask);
    }

    public boolean test(int bit) {
        return (words.get(bit >> 6) & (1L << bit)) != 0;
    }

    /** Returns how many bits are set. */
    public int count() {
        int count = 0;
        for (int i = 0; i < words.length(); i++) {
            count += Long.bitCount(words.get(i));
        }
        return count;
    }

    /** Writes the byte form into a big-endian buffer. */
    public void writeTo(ByteBuffer buffer, int at) {
        for (int i = 0; i < words.length(); i++) {
            buffer.putLong(at + i * Long.BYTES, Long.reverseBytes(words.get(i)));
        }
    }

    /** Replaces every bit from the byte form in a big-endian buffer. */
    public void readFrom(ByteBuffer buffer, int at) {
        for (int i = 0; i < words.length(); i++) {
            long word = Long.reverseBytes(buffer.getLong(at + i * Long.BYTES));
            if (words.get(i) != word) {
                words.set(i, word);
            }
        }
    }
}
