package io.rds4j.core.concurrent;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A first-in, first-out queue whose elements hold their own links, so that adding never allocates and works on a full
 * heap. Any thread may add, and one at a time may poll. An element may be added again once it has been polled.
 */
public final class LinkedQueue<T extends LinkedQueue.Node<T>> {
    /** An element. It can be in only one queue at a time. */
    public abstract static class Node<T> {
        @Nullable
        T next;

        protected Node() {}
    }

    /** The elements that the consumer has not seen, newest first. */
    private final AtomicReference<@Nullable T> added = new AtomicReference<>();

    /** The consumer's elements, oldest first. */
    private @Nullable T oldest;

    /** Makes an empty queue. */
    public LinkedQueue() {}

    public void add(T element) {
        Node<T> node = element;
        T newest;
        do {
            newest = added.get();
            node.next = newest;
        } while (!added.compareAndSet(newest, element));
    }

    public @Nullable T poll() {
        if (oldest == null && added.get() != null) {
            for (T element = added.getAndSet(null); element != null; ) {
                Node<T> node = element;
                T older = node.next;
                node.next = oldest;
                oldest = element;
                element = older;
            }
        }
        T first = oldest;
        if (first != null) {
            Node<T> node = first;
            oldest = node.next;
            node.next = null;
        }
        return first;
    }

    /** Only the consumer may call this. */
    public boolean isEmpty() {
        return oldest == null && added.get() == null;
    }
}
