package io.rds4j.core.concurrent;

import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;

/** Up to 32 flags that any thread may change atomically. Every operation is a volatile access. Bits count from 0. */
public final class BitFlags {
    private final AtomicInteger word = new AtomicInteger();

    public void set(int bit) {
        testAndSet(bit);
    }

    public void clear(int bit) {
        testAndClear(bit);
    }

    public boolean test(int bit) {
        return (word.get() & mask(bit)) != 0;
    }

    /** Sets a flag, and returns whether it was set already. */
    public boolean testAndSet(int bit) {
        return change(mask(bit), mask(bit));
    }

    /** Clears a flag, and returns whether it was set. */
    public boolean testAndClear(int bit) {
        return change(mask(bit), 0);
    }

    /** Writes only if the flag changes, so that a redundant call leaves the cache line shared. */
    private boolean change(int mask, int value) {
        int old;
        do {
            old = word.get();
        } while ((old & mask) != value && !word.compareAndSet(old, (old & ~mask) | value));
        return (old & mask) != 0;
    }

    private static int mask(int bit) {
        return 1 << Objects.checkIndex(bit, Integer.SIZE);
    }
}
