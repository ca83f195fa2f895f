package io.rds4j.ib.adapter;

import io.rds4j.ib.verbs.AsyncEvent;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The asynchronous events of one adapter, or of several on one device. It lives until the last of them closes. An event
 * wakes the contexts that it concerns, so a user polls here after each {@code dispatch}. Thread-safe.
 */
public final class EventDispatcher {
    public static final int MAX_QUEUE_LENGTH = 65_536;

    private final Queue<AsyncEvent> queue;
    private final AtomicLong lost = new AtomicLong();

    /** Lets a busy poller skip the queue's lock. It is set after each offer, and cleared before each poll. */
    private volatile boolean pending;

    EventDispatcher(int queueLength) {
        queue = new ArrayBlockingQueue<>(queueLength);
    }

    /** Returns whether {@link #poll} may find an event. */
    public boolean isPending() {
        return pending;
    }

    /** Returns the oldest event, or null if there is none. */
    public @Nullable AsyncEvent poll() {
        if (!pending) {
            return null;
        }
        pending = false;
        AsyncEvent event = queue.poll();
        if (event != null) {
            pending = true;
        }
        return event;
    }

    /** Returns how many events have found the queue full. When it grows, anything may have happened. */
    public long lost() {
        return lost.get();
    }

    /** Never waits for room: the caller is the device's reader, which serves other adapters too. */
    void offer(AsyncEvent event) {
        if (!queue.offer(event)) {
            lost.incrementAndGet();
        }
        pending = true;
    }
}
