package io.rds4j.core.buffer;

/**
 * The rule for sharing a limited resource: a holder may hold no more than is still free. So the first holder gets about
 * half, the next half of the rest, and so on. Several holders that are stuck still leave some for the others.
 */
public final class FairShare {
    private FairShare() {}

    /** Returns whether a holder may take {@code wanted} more. {@code free} is what is free before it does. */
    public static boolean allows(long held, long wanted, long free) {
        return held + wanted <= free;
    }

    /** Returns whether a holder may take nothing more. */
    public static boolean isFull(long held, long free) {
        return !allows(held, 1, free);
    }

    /** Returns the amount at which a holder becomes full, if no other holder takes or releases any. */
    public static long limit(long held, long free) {
        return (held + free) / 2;
    }
}
