package io.rds4j.core.transport;

/** A change to one 64-bit word, as a function of its old value. */
public sealed interface Atomic {
    long apply(long old);

    /** Returns whether it has no mask, so that any device with atomics can do it in one step. */
    boolean isPlain();

    /** An addition that discards the carry out of each bit in the mask. */
    record Add(long addend, long noCarryMask) implements Atomic {
        @Override
        public long apply(long old) {
            return ((old & ~noCarryMask) + (addend & ~noCarryMask)) ^ ((old ^ addend) & noCarryMask);
        }

        @Override
        public boolean isPlain() {
            return noCarryMask == 0;
        }
    }

    /** Replaces the bits in {@code swapMask} if the bits in {@code compareMask} are as expected. */
    record Swap(long expected, long value, long compareMask, long swapMask) implements Atomic {
        @Override
        public long apply(long old) {
            return ((old ^ expected) & compareMask) != 0 ? old : (old & ~swapMask) | (value & swapMask);
        }

        @Override
        public boolean isPlain() {
            return (compareMask & swapMask) == -1;
        }
    }
}
