package io.rds4j.core.concurrent;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A doubly linked list whose elements bring their own links. Adding and removing take constant time and never allocate, so
 * they work on a full heap. Not thread-safe.
 */
@SuppressWarnings("ReferenceEquality") // Links are compared by identity.
public final class Ring<T> {
    /** An element's place in one list at a time. */
    public static final class Link<T> {
        private final T element;
        private @Nullable Ring<T> ring;
        private Link<T> next = this;
        private Link<T> previous = this;

        public Link(T element) {
            this.element = element;
        }

        public boolean isLinked() {
            return ring != null;
        }

        /** Leaves its list, if it is in one. */
        public void unlink() {
            if (ring != null) {
                if (ring.first == this) {
                    ring.first = next == this ? null : next;
                }
                ring.size--;
                ring = null;
                previous.next = next;
                next.previous = previous;
                next = previous = this;
            }
        }
    }

    private @Nullable Link<T> first;
    private int size;

    /** Makes an empty list. */
    public Ring() {}

    public int size() {
        return size;
    }

    public boolean isEmpty() {
        return first == null;
    }

    /** Appends an element, unless it is here already. */
    public void add(Link<T> link) {
        if (link.ring != this) {
            moveToEnd(link);
        }
    }

    /** Inserts an element that is in no list after another, or at the front if that is null or not here. */
    public void addAfter(@Nullable Link<T> previous, Link<T> link) {
        Link<T> front = first;
        boolean leads = previous == null || previous.ring != this;
        if (previous != null && !leads) {
            first = previous.next; // The ring is turned, so that its end is the place.
        }
        moveToEnd(link);
        first = leads ? link : front;
    }

    /** Makes an element the last, wherever it was. */
    public void moveToEnd(Link<T> link) {
        link.unlink();
        link.ring = this;
        size++;
        if (first == null) {
            first = link;
        } else {
            link.next = first;
            link.previous = first.previous;
            first.previous.next = link;
            first.previous = link;
        }
    }

    /** Makes an element the first, wherever it was. */
    public void moveToFront(Link<T> link) {
        moveToEnd(link);
        first = link;
    }

    public boolean contains(Link<T> link) {
        return link.ring == this;
    }

    public @Nullable T first() {
        return first == null ? null : first.element;
    }

    public @Nullable T last() {
        return first == null ? null : first.previous.element;
    }

    /** Returns the element before one that is here, or null for the first. */
    public @Nullable T before(Link<T> link) {
        return link == first ? null : link.previous.element;
    }

    /** Returns the element after one that is here, or null for the last. */
    public @Nullable T after(Link<T> link) {
        return link.next == first ? null : link.next.element;
    }

    /** Returns a copy of the elements, in order. */
    public List<T> toList() {
        List<T> all = new ArrayList<>(size);
        for (Link<T> link = first; link != null && all.size() < size; link = link.next) {
            all.add(link.element);
        }
        return all;
    }

    /** Removes the first element and returns it, or returns null if there is none. */
    public @Nullable T poll() {
        Link<T> taken = first;
        if (taken == null) {
            return null;
        }
        taken.unlink();
        return taken.element;
    }
}
