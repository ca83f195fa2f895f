package io.rds4j.decode.model;

import java.nio.ByteBuffer;

/**
 * A stretch of a packet. A snap length may have kept only its first bytes.
 *
 * @param bytes what was captured, big-endian, from index 0 to the limit
 * @param length its size on the wire
 */
public record Span(ByteBuffer bytes, int length) {
    /** Ends the description of a packet that lacks the bytes which its headers call for. */
    public static final class Missing extends RuntimeException {
        private static final long serialVersionUID = 1L;

        /** The bytes were on the wire, and only the capture lacks them. */
        public final boolean snapped;

        Missing(boolean snapped) {
            super(null, null, false, false);
            this.snapped = snapped;
        }
    }

    public int captured() {
        return bytes.limit();
    }

    public boolean isWhole() {
        return captured() == length;
    }

    /** Throws {@link Missing} unless the first {@code count} bytes were captured. So do the getters. */
    public Span require(int count) {
        if (count > captured()) throw new Missing(count <= length);
        return this;
    }

    public int u8(int at) {
        return require(at + 1).bytes.get(at) & 0xFF;
    }

    public int u16(int at) {
        return require(at + 2).bytes.getChar(at);
    }

    public int i32(int at) {
        return require(at + 4).bytes.getInt(at);
    }

    public byte[] copy(int at, int count) {
        byte[] copy = new byte[count];
        require(at + count).bytes.get(at, copy);
        return copy;
    }

    public Span from(int at) {
        return slice(at, length - at);
    }

    /** Throws {@link Missing} unless the part was on the wire. It need not have been captured. */
    public Span slice(int at, int count) {
        if (count < 0 || count > length - at) throw new Missing(false);
        int start = Math.min(at, captured());
        return new Span(bytes.slice(start, Math.min(count, captured() - start)), count);
    }

    /** Its first {@code limit} bytes at most, with zeros for those that were not captured. */
    public ByteBuffer padded(int limit) {
        int size = Math.min(length, limit);
        return size <= captured()
                ? bytes.slice(0, size)
                : ByteBuffer.allocate(size).put(0, bytes, 0, captured());
    }
}
