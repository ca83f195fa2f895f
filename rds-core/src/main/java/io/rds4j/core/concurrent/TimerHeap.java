package io.rds4j.core.concurrent;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Timers by due time, in a pairing heap. They hold their own links, so that setting one never allocates and works on a
 * full heap. Removing any timer takes amortized logarithmic time. Not thread-safe.
 */
final class TimerHeap<T> {
    static final class Timer<T> {
        final T owner;
        long due;

        /** Orders timers that are due at the same time. */
        private long serial;

        private @Nullable Timer<T> child;
        private @Nullable Timer<T> sibling;

        /** The sibling before it, or the parent of a first child. */
        private @Nullable Timer<T> previous;

        Timer(T owner) {
            this.owner = owner;
        }
    }

    private @Nullable Timer<T> root;
    private long serials;

    @Nullable
    Timer<T> first() {
        return root;
    }

    void add(Timer<T> timer, long due) {
        timer.due = due;
        timer.serial = serials++;
        root = meld(timer, root);
    }

    /** Removes a timer that is in the heap. */
    void remove(Timer<T> timer) {
        Timer<T> before = timer.previous;
        if (before == null) {
            root = null;
        } else if (before.child == timer) {
            before.child = timer.sibling;
        } else {
            before.sibling = timer.sibling;
        }
        if (timer.sibling != null) {
            timer.sibling.previous = before;
        }
        Timer<T> children = meldSiblings(timer.child);
        timer.child = timer.sibling = timer.previous = null;
        root = children == null ? root : meld(children, root);
    }

    /** Melds them in pairs from the left, and then the pairs from the right. */
    private @Nullable Timer<T> meldSiblings(@Nullable Timer<T> first) {
        Timer<T> pairs = null;
        for (Timer<T> left = first; left != null; ) {
            Timer<T> right = left.sibling;
            Timer<T> rest = right == null ? null : right.sibling;
            Timer<T> pair = meld(left, right);
            pair.sibling = pairs;
            pairs = pair;
            left = rest;
        }
        Timer<T> all = null;
        while (pairs != null) {
            Timer<T> rest = pairs.sibling;
            all = meld(pairs, all);
            pairs = rest;
        }
        return all;
    }

    private Timer<T> meld(Timer<T> one, @Nullable Timer<T> other) {
        Timer<T> parent = other == null || isEarlier(one, other) ? one : other;
        if (other != null) {
            Timer<T> child = Objects.equals(parent, one) ? other : one;
            child.previous = parent;
            child.sibling = parent.child;
            if (parent.child != null) {
                parent.child.previous = child;
            }
            parent.child = child;
        }
        parent.sibling = parent.previous = null;
        return parent;
    }

    private boolean isEarlier(Timer<T> one, Timer<T> other) {
        return one.due == other.due ? one.serial < other.serial : one.due - other.due < 0;
    }
}
