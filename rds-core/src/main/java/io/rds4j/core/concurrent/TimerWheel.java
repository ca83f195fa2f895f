package io.rds4j.core.concurrent;

import org.jspecify.annotations.Nullable;

/**
 * A hierarchical timing wheel with nanosecond deadlines. Setting and cancelling take constant time and never allocate, so
 * they work on a full heap. Timers expire in deadline order, equal deadlines in the order they were set, and never early.
 * The caller passes the time in, from a clock that may start anywhere and jump any distance. Not thread-safe.
 *
 * <p>Times are read as 16 hexadecimal digits. A timer's level is the highest digit in which its deadline differs from the
 * cursor, and its slot in that level is the digit's value. So the first occupied slot holds the earliest timer. When that
 * slot is due, the cursor moves into it and its timers cascade to lower levels, each at most 15 times in all.
 *
 * @param <T> what an expired timer stands for
 */
@SuppressWarnings("ReferenceEquality") // List nodes are compared by identity.
public final class TimerWheel<T> {
    /** 146 years. Longer delays are cut to it, so that deadlines cannot overflow. */
    private static final long MAX_DELAY_NANOS = 1L << 62;

    private static final int DIGIT_BITS = 4;
    private static final int SLOTS_PER_LEVEL = 1 << DIGIT_BITS;
    private static final int SLOTS = SLOTS_PER_LEVEL * (Long.SIZE / DIGIT_BITS);
    private static final int NO_SLOT = -1;

    /** A reusable timer. It holds its own links, and belongs to one wheel while it is set. */
    public static final class Timer<T> {
        private final T owner;
        private int slot = NO_SLOT;
        private long deadline;

        /** In a slot's first timer: the earliest deadline that the slot has held since it was last empty. */
        private long slotDeadline;

        private Timer<T> next = this;
        private Timer<T> previous = this;

        public Timer(T owner) {
            this.owner = owner;
        }

        public boolean isSet() {
            return slot != NO_SLOT;
        }
    }

    /** The first timer of each slot's circular list. */
    @SuppressWarnings("unchecked")
    private final @Nullable Timer<T>[] slots = (Timer<T>[]) new Timer<?>[SLOTS];

    /** One bit for each slot that holds a timer. */
    private final long[] occupied = new long[SLOTS / Long.SIZE];

    /** The clock reading from which the cursor and all deadlines are counted. */
    private long origin;

    /** No deadline is earlier than this. */
    private long cursor;

    private int size;

    /** Sets a timer to expire after a delay, replacing its earlier deadline if it has one. A negative delay counts as 0. */
    public void set(Timer<T> timer, long nowNanos, long delayNanos) {
        cancel(timer);
        if (size++ == 0) {
            origin = nowNanos;
            cursor = 0;
        }
        timer.deadline = Math.max(cursor, nowNanos - origin + Math.min(Math.max(delayNanos, 0), MAX_DELAY_NANOS));
        link(timer);
    }

    /** Unsets a timer, and returns whether it was set. */
    public boolean cancel(Timer<T> timer) {
        int slot = timer.slot;
        if (slot == NO_SLOT) {
            return false;
        }
        if (timer.next == timer) {
            clearSlot(slot);
        } else if (slots[slot] == timer) {
            timer.next.slotDeadline = timer.slotDeadline;
            slots[slot] = timer.next;
        }
        unlink(timer);
        timer.slot = NO_SLOT;
        size--;
        return true;
    }

    /** Unsets the earliest timer that is due and returns its owner, or returns null if none is due. */
    public @Nullable T poll(long nowNanos) {
        Timer<T> first;
        while ((first = first()) != null && first.slotDeadline <= nowNanos - origin) {
            // All timers in a slot of the lowest level have the same deadline.
            if (first.slot < SLOTS_PER_LEVEL) {
                cancel(first);
                return first.owner;
            }
            cascade(first);
        }
        return null;
    }

    /** Unsets some timer, due or not, and returns its owner. Returns null if none is set. */
    public @Nullable T removeAny() {
        Timer<T> first = first();
        return first != null && cancel(first) ? first.owner : null;
    }

    /**
     * Returns how long the caller may block before it calls {@link #poll}, in constant time: 0 if a timer is due, and
     * {@link Deadlines#FOREVER} if none is set. The result is the time to the earliest deadline. That can be a deadline
     * which was cancelled or replaced, so each cancellation causes at most one needless wake-up.
     */
    public long nanosToNext(long nowNanos) {
        Timer<T> first = first();
        return first == null ? Deadlines.FOREVER : Math.max(0, first.slotDeadline - (nowNanos - origin));
    }

    private @Nullable Timer<T> first() {
        for (int word = 0; size > 0 && word < occupied.length; word++) {
            if (occupied[word] != 0) {
                return slots[word * Long.SIZE + Long.numberOfTrailingZeros(occupied[word])];
            }
        }
        return null;
    }

    private void cascade(Timer<T> first) {
        cursor = first.slotDeadline;
        clearSlot(first.slot);
        Timer<T> rest = first;
        Timer<T> timer;
        do {
            timer = rest;
            rest = timer.next;
            unlink(timer);
            link(timer);
        } while (timer != rest);
    }

    private void link(Timer<T> timer) {
        int level = (Long.SIZE - 1 - Long.numberOfLeadingZeros((timer.deadline ^ cursor) | 1)) / DIGIT_BITS;
        int slot = level * SLOTS_PER_LEVEL + (int) ((timer.deadline >>> (level * DIGIT_BITS)) & (SLOTS_PER_LEVEL - 1));
        timer.slot = slot;
        Timer<T> first = slots[slot];
        if (first == null) {
            timer.slotDeadline = timer.deadline;
            slots[slot] = timer;
            occupied[slot / Long.SIZE] |= 1L << (slot % Long.SIZE);
        } else {
            first.slotDeadline = Math.min(first.slotDeadline, timer.deadline);
            timer.next = first;
            timer.previous = first.previous;
            first.previous.next = timer;
            first.previous = timer;
        }
    }

    private void unlink(Timer<T> timer) {
        timer.previous.next = timer.next;
        timer.next.previous = timer.previous;
        timer.next = timer.previous = timer;
    }

    private void clearSlot(int slot) {
        slots[slot] = null;
        occupied[slot / Long.SIZE] &= ~(1L << (slot % Long.SIZE));
    }
}
