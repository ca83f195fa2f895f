package io.rds4j.core.node;

import io.rds4j.Counter;
import io.rds4j.PeerEvent;
import io.rds4j.core.concurrent.CallbackExecutor;
import io.rds4j.core.concurrent.Task;
import io.rds4j.core.flow.Counters;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Gives peer events to listeners. Each hears them in order and one at a time, and waits for no other. Thread-safe. */
final class Events {
    private static final int MAX_QUEUED_PER_LISTENER = 1 << 16;

    private final List<Mailbox> mailboxes = new CopyOnWriteArrayList<>();
    private final CallbackExecutor callbacks;
    private final Counters counters;

    Events(CallbackExecutor callbacks, Counters counters) {
        this.callbacks = callbacks;
        this.counters = counters;
    }

    /** A listener that is added twice hears each event twice, from one mailbox. */
    synchronized void addListener(Consumer<PeerEvent> listener) {
        mailboxes.add(find(listener).orElseGet(() -> new Mailbox(listener)));
    }

    synchronized void removeListener(Consumer<PeerEvent> listener) {
        find(listener).ifPresent(mailbox -> {
            mailboxes.remove(mailbox);
            mailbox.removed = !mailboxes.contains(mailbox);
        });
    }

    private Optional<Mailbox> find(Consumer<PeerEvent> listener) {
        return mailboxes.stream()
                .filter(mailbox -> mailbox.listener.equals(listener))
                .findFirst();
    }

    /** Queues an event for the listeners that are registered now. Under the control lock. */
    void publish(Supplier<PeerEvent> maker) {
        if (!mailboxes.isEmpty()) {
            PeerEvent event = maker.get();
            mailboxes.forEach(mailbox -> mailbox.add(event));
        }
    }

    /** Each event has its own task, so that events and receipts keep their order while nothing blocks. */
    private final class Mailbox {
        final Consumer<PeerEvent> listener;
        volatile boolean removed;

        private final Queue<PeerEvent> events = new ConcurrentLinkedQueue<>();
        private final AtomicInteger queued = new AtomicInteger();
        private final Runnable deliver = callbacks.oneAtATime(this::deliverOldest);

        Mailbox(Consumer<PeerEvent> listener) {
            this.listener = listener;
        }

        void add(PeerEvent event) {
            if (queued.get() >= MAX_QUEUED_PER_LISTENER) {
                counters.increment(Counter.DROPPED_EVENTS);
                return;
            }
            Task task = Task.of(deliver); // First, so that a full heap leaves no event without its task.
            events.add(event);
            queued.incrementAndGet();
            callbacks.execute(task);
        }

        private void deliverOldest() {
            callbacks.awaitHeap();
            PeerEvent event = events.remove();
            queued.decrementAndGet();
            if (!removed) {
                listener.accept(event);
            }
        }
    }
}
