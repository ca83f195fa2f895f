package io.rds4j.rpc.xdr;

/** The checks of lengths and counts. The messages are made elsewhere, so that a check is small enough to inline. */
final class Lengths {
    private Lengths() {}

    static void requireNotNegative(int limit) {
        if (limit < 0) {
            throw new IllegalArgumentException("a length or count must not be negative: " + limit);
        }
    }

    /** Checks an unsigned length or count. */
    static int atMost(int max, int count, String unit) {
        if (count < 0 || count > max) {
            throw tooMany(max, count, unit);
        }
        return count;
    }

    static void exactly(int expected, int count, String unit) {
        if (count != expected) {
            throw new XdrException(count + " " + unit + " where the type has exactly " + expected);
        }
    }

    private static XdrException tooMany(int max, int count, String unit) {
        return new XdrException(Integer.toUnsignedString(count) + " " + unit + " exceed the limit of " + max);
    }
}
