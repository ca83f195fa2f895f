package io.rds4j.rpc.xdr;

/**
 * Upper bounds on the encodings of a type. A client offers memory for a reply by them. Sums stop at their type's largest
 * value, which means "no bound".
 *
 * @param whole bytes, with everything in the stream
 * @param inline bytes, with every {@linkplain Xdr#bulk bulk} item in a chunk
 * @param bulkItems how many bulk items there are
 * @param bulkLength the bytes of the longest one
 */
public record XdrSize(long whole, long inline, int bulkItems, int bulkLength) {
    /** The size of a type that states none. */
    public static final XdrSize UNBOUNDED = of(Long.MAX_VALUE);

    public XdrSize {
        if (inline < 0 || whole < inline || bulkItems < 0 || bulkLength < 0) {
            throw new IllegalArgumentException("sizes must not be negative, nor inline more than whole");
        }
    }

    /** Returns the size of a type with no bulk item. */
    public static XdrSize of(long bytes) {
        return new XdrSize(bytes, bytes, 0, 0);
    }

    /** Returns the size of this type followed by another. */
    public XdrSize plus(XdrSize next) {
        return new XdrSize(
                sum(whole, next.whole),
                sum(inline, next.inline),
                (int) Math.min(Integer.MAX_VALUE, (long) bulkItems + next.bulkItems),
                Math.max(bulkLength, next.bulkLength));
    }

    /** Returns the size of either this type or another. */
    public XdrSize or(XdrSize other) {
        return new XdrSize(
                Math.max(whole, other.whole),
                Math.max(inline, other.inline),
                Math.max(bulkItems, other.bulkItems),
                Math.max(bulkLength, other.bulkLength));
    }

    /** A recursive type never is. */
    boolean isBounded() {
        return whole != Long.MAX_VALUE;
    }

    XdrSize times(int count) {
        int items = (int) Math.min(Integer.MAX_VALUE, (long) bulkItems * count);
        return new XdrSize(product(whole, count), product(inline, count), items, bulkLength);
    }

    private static long sum(long a, long b) {
        return a + b < 0 ? Long.MAX_VALUE : a + b;
    }

    private static long product(long bytes, int count) {
        return count != 0 && bytes > Long.MAX_VALUE / count ? Long.MAX_VALUE : bytes * count;
    }
}
