package io.rds4j.rpc.server;

import io.rds4j.rpc.support.Pools;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * The places in which handlers run. Clients take turns, and none gets them all, so that one that has died with its arguments
 * unfetched does not stop the rest. Thread-safe.
 */
final class Workers {
    private static final class Client {
        final ArrayDeque<Exchange> waiting = new ArrayDeque<>(0);
        int running;
        boolean inLine;
    }

    private final ExecutorService threads = Pools.growing("rds4j-rpc-handler");
    private final Map<Object, Client> clients = new HashMap<>();

    /** Clients that have a call waiting and are below their share. While there are any, every place is taken. */
    private final ArrayDeque<Client> line = new ArrayDeque<>();

    private final int places;
    private final int share;
    private int running;

    Workers(int places) {
        this.places = places;
        share = places - places / 4;
    }

    /** Runs a call on another thread, when it has a place. */
    void submit(Exchange exchange) {
        if (enter(exchange)) {
            start(exchange);
        }
    }

    /** Runs a call on this thread if it has a place now, and else as {@link #submit} does. */
    void runHere(Exchange exchange) {
        if (enter(exchange)) {
            try {
                exchange.run();
            } finally {
                start(leave(exchange));
            }
        }
    }

    private void start(@Nullable Exchange first) {
        try {
            if (first != null) {
                threads.execute(() -> work(first));
            }
        } catch (RejectedExecutionException closed) {
            // The carrier is closed too, so there is no one to answer.
        }
    }

    private void work(Exchange first) {
        for (Exchange next = first; next != null && !threads.isShutdown(); next = leave(next)) {
            next.run();
            Thread.interrupted(); // A handler may leave the status set.
        }
    }

    private synchronized boolean enter(Exchange exchange) {
        Client client = clients.computeIfAbsent(exchange.client(), unused -> new Client());
        if (running < places && client.running < share) {
            running++;
            client.running++;
            return true;
        }
        client.waiting.add(exchange);
        lineUp(client);
        return false;
    }

    /** Returns the call that takes over the place, if one does. */
    private synchronized @Nullable Exchange leave(Exchange ended) {
        Client client = Objects.requireNonNull(clients.get(ended.client()));
        client.running--;
        if (client.running == 0 && client.waiting.isEmpty()) {
            clients.remove(ended.client());
        }
        lineUp(client);
        Client next = line.poll();
        if (next == null) {
            running--;
            return null;
        }
        next.inLine = false;
        next.running++;
        Exchange exchange = next.waiting.remove();
        lineUp(next);
        return exchange;
    }

    private void lineUp(Client client) {
        if (!client.inLine && !client.waiting.isEmpty() && client.running < share) {
            client.inLine = true;
            line.add(client);
        }
    }

    /** Interrupts the handlers. Calls that wait never run. */
    void close() {
        threads.shutdownNow();
    }
}
