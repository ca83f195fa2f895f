package io.rds4j.ib.disni;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One handle's view of a device's asynchronous events. librdmacm gives the whole process one context per device, and so
 * one stream. Whichever handle reads an event passes it to all of them.
 */
final class AsyncEvents {
    static final int QP_FATAL = 1;
    static final int QP_REQUEST_ERROR = 2;
    static final int QP_ACCESS_ERROR = 3;
    static final int COMMUNICATION_ESTABLISHED = 4;
    static final int DEVICE_FATAL = 8;
    static final int PORT_ERROR = 10;

    private static final Logger LOG = LoggerFactory.getLogger(AsyncEvents.class);
    private static final int CAPACITY = 1024;
    private static final List<AsyncEvents> SUBSCRIBERS = new CopyOnWriteArrayList<>();

    private final long context;
    private final Runnable wakeup;
    private final Queue<Event> pending = new ArrayBlockingQueue<>(CAPACITY);

    private AsyncEvents(long context, Runnable wakeup) {
        this.context = context;
        this.wakeup = wakeup;
    }

    static AsyncEvents subscribe(long context, Runnable wakeup) {
        AsyncEvents events = new AsyncEvents(context, wakeup);
        SUBSCRIBERS.add(events);
        return events;
    }

    /** Moves what the device has raised into every subscriber's queue. */
    void read() {
        long raw;
        for (int i = 0; i < CAPACITY && (raw = Natives.nextAsyncEvent(context)) >= 0; i++) {
            Event event = new Event((int) (raw >>> Integer.SIZE), (int) raw);
            for (AsyncEvents subscriber : SUBSCRIBERS) {
                if (subscriber.context == context) {
                    subscriber.offer(event);
                }
            }
        }
    }

    private void offer(Event event) {
        // A lost event only delays a failure, which the next work request finds.
        if (!pending.offer(event)) {
            LOG.debug("Dropped {}: a node has {} unread device events", event, CAPACITY);
        }
        wakeup.run();
    }

    @Nullable
    Event next() {
        return pending.poll();
    }

    void close() {
        SUBSCRIBERS.remove(this);
    }

    /** An event, with the number of the queue pair or port that it is about. */
    record Event(int type, int subject) {}
}
