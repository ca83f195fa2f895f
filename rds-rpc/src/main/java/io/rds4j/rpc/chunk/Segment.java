package io.rds4j.rpc.chunk;

/**
 * A range of a client's memory. On verbs the handle is a remote key and the offset an address.
 *
 * <p>An RDS cookie has 64 bits. Its low word is the handle, and its high word is the high word of the offset, which leaves
 * the low word for the offset in the region. Both carriers thus share one wire format.
 */
public record Segment(int handle, int length, long offset) {
    static final int BYTES = 16;

    private static final long LOW_WORD = 0xffff_ffffL;

    public static Segment ofCookie(long cookie, int regionOffset, int length) {
        return new Segment((int) cookie, length, (cookie & ~LOW_WORD) | regionOffset);
    }

    public long cookie() {
        return (offset & ~LOW_WORD) | (handle & LOW_WORD);
    }

    public long regionOffset() {
        return offset & LOW_WORD;
    }

    public Segment slice(int from, int count) {
        return from == 0 && count == length ? this : new Segment(handle, count, offset + from);
    }
}
