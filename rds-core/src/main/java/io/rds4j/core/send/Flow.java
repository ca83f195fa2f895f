package io.rds4j.core.send;

import io.rds4j.Delivery;
import io.rds4j.NodeAddress;
import io.rds4j.RdmaOutcome;
import io.rds4j.SendStatus;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.wire.Bundle;
import io.rds4j.core.wire.Header;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one socket has pending for one port of one peer. Its older datagrams are in the lane's send log. The newer ones may be
 * deferred: they wait in a log of its own for a link or for credit, where they hold up no other flow. Under the queue's lock.
 */
public final class Flow {
    private static final FlowRoute[] NO_ROUTES = {};

    public final SendQueue queue;
    final SendAccount account;
    final RemotePort port;

    // Its places among its lane's and its port's flows, and among those that wait for the node's memory.
    final Ring.Link<Flow> inLane = new Ring.Link<>(this);
    private final Ring.Link<Flow> deferring = new Ring.Link<>(this);
    private final Ring.Link<Flow> notStalled = new Ring.Link<>(this);
    final Ring.Link<Flow> blocked = new Ring.Link<>(this);
    final Ring.Link<Runnable> forRoom;
    final Ring.Link<Runnable> forStalledRoom;

    /** Made when it is first needed. */
    private @Nullable SendLog deferred;

    /** Payloads and overheads, in both logs. */
    long pendingBytes;

    long deferredBytes;

    /** RDMA operations that have not ended. */
    int operations;

    /** Those that have not started. */
    final Ring<Operation> waitingOperations = new Ring<>();

    boolean retired;

    /** Whether its bytes count as stalled in its socket. */
    private boolean stalled;

    /** One for each address at which its socket has used it: one, unless its peer has several. */
    private volatile FlowRoute[] routes = NO_ROUTES;

    Flow(SendQueue queue, SendAccount account, RemotePort port) {
        this.queue = queue;
        this.account = account;
        this.port = port;
        Runnable wake = this::wakeSenders;
        forRoom = new Ring.Link<>(wake);
        forStalledRoom = new Ring.Link<>(wake);
    }

    /** Returns both ports as {@link Header#ports} gives them. */
    public static int key(int sourcePort, int destinationPort) {
        return sourcePort << Character.SIZE | destinationPort;
    }

    public int key() {
        return key(account.port(), port.number);
    }

    /** Queues a datagram of the node's own, such as a pong. It returns what {@link Route#offer} does, and takes the lock. */
    public @Nullable SendStatus offer(ByteBuffer payload) {
        return queue.offer(this, null, Payload.SINGLE, payload, payload.remaining(), Envelope.PLAIN);
    }

    /** Returns a destination's route through this flow. It takes the lock, and needs the control lock. */
    public Route route(Destination destination) {
        return queue.lock.get(() -> add(new FlowRoute(this, destination)));
    }

    /** Returns the addresses at which it has been used. Any thread may call this. */
    public List<NodeAddress> addresses() {
        return Stream.of(routes).map(route -> route.destination.address.node()).toList();
    }

    /** As {@link SocketServices#editUnsent}. It takes the lock. */
    public boolean editUnsent(Predicate<ByteBuffer> editor) {
        return queue.lock.get(() -> (pendingBytes > deferredBytes && editUnsent(queue.log, editor))
                || (deferredBytes > 0 && editUnsent(deferredLog(), editor)));
    }

    private boolean editUnsent(SendLog log, Predicate<ByteBuffer> editor) {
        boolean[] edited = {false};
        log.visit(false, (bytes, at) -> {
            edited[0] = Header.ports(bytes, at) == key()
                    && Header.sequence(bytes, at) > log.begun()
                    && !Bundle.visit(bytes, at, (sequence, from, length) -> !editor.test(bytes.slice(from, length)));
            return !edited[0];
        });
        return edited[0];
    }

    /** Cancels its operations that have not started. Needs the control lock. */
    public void cancelOperations() {
        queue.operations.cancel(operation -> equals(operation.flow()), RdmaOutcome.CANCELLED);
    }

    SendLog deferredLog() {
        if (deferred == null) {
            deferred = new SendLog(queue.deferredChunks, new OutcomeTracker(key -> this, true), 1);
        }
        if (deferred.isBundling() != queue.log.isBundling()) {
            deferred.setBundling(queue.log.isBundling());
        }
        return deferred;
    }

    boolean isIdle() {
        return pendingBytes == 0 && operations == 0;
    }

    void setStalled(boolean now) {
        if (stalled != now) {
            stalled = now;
            account.addStalled(now ? pendingBytes : -pendingBytes);
            relink();
        }
    }

    /** Counts bytes that have come to one of its logs, or with a negative count, that have left. */
    void add(long bytes, boolean inDeferred) {
        pendingBytes += bytes;
        if (inDeferred) {
            deferredBytes += bytes;
            port.deferredBytes += bytes;
            relink();
        } else {
            port.inFlight += bytes;
            queue.inFlight += bytes;
        }
        if (stalled) {
            account.addStalled(bytes);
        }
    }

    /** Counts deferred bytes that have moved to the send log. */
    void onReleased(long bytes) {
        deferredBytes -= bytes;
        port.deferredBytes -= bytes;
        port.inFlight += bytes;
        port.credit -= bytes;
        queue.inFlight += bytes;
        deferring.unlink(); // Its next turn comes after the others'.
        relink();
    }

    private void relink() {
        if (deferredBytes == 0) {
            deferring.unlink();
        } else {
            port.deferring.add(deferring);
        }
        if (deferredBytes == 0 || stalled) {
            notStalled.unlink();
        } else {
            port.notStalled.add(notStalled);
        }
    }

    /** Gives datagrams their outcome. End with {@link #onSettled}. */
    void settle(int count, long bytes, boolean inDeferred, Delivery outcome, @Nullable Consumer<Delivery> receipt) {
        add(-bytes, inDeferred);
        if (!outcome.isSuccess()) {
            for (FlowRoute route : routes) {
                route.destination.onOutcome(outcome);
            }
        }
        account.settle(count, bytes, outcome, receipt);
    }

    void onSettled(boolean acknowledged) {
        if (port.isCongested()) {
            port.blocked.add(blocked); // The monitor needs to hear when it clears.
        } else if (acknowledged) {
            setStalled(false);
        }
        wakeSenders();
        account.wakeCrowdedOut();
    }

    /** Any thread may call this, with any locks. */
    void wakeSenders() {
        for (FlowRoute route : routes) {
            route.destination.wake();
        }
    }

    void wakeEverySender() {
        for (FlowRoute route : routes) {
            route.destination.wakeAll();
        }
    }

    /** Takes no more datagrams. Its routes end with it, or a refused sender would come straight back to it. */
    void retire() {
        retired = true;
        retireRoutes();
    }

    /** Makes its socket ask for its route again before the next send. */
    void retireRoutes() {
        for (FlowRoute route : routes) {
            route.retire();
        }
    }

    /** Takes on the addresses of a flow whose datagrams it has taken over, so that their senders hear of their outcomes. */
    void inheritRoutes(Flow old) {
        for (FlowRoute route : old.routes) {
            if (!addresses().contains(route.destination.address.node())) {
                add(new FlowRoute(this, route.destination)).retire();
            }
        }
    }

    private FlowRoute add(FlowRoute added) {
        FlowRoute[] all = routes;
        int at = 0;
        while (at < all.length && !all[at].destination.address.equals(added.destination.address)) {
            at++;
        }
        all = Arrays.copyOf(all, Math.max(all.length, at + 1));
        all[at] = added;
        routes = all;
        return added;
    }
}
