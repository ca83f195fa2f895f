package io.rds4j.core.send;

import io.rds4j.core.concurrent.IntMap;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.flow.SendShares;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** A send queue's flows, and their deferred datagrams. Public methods take the queue's lock, and the others need it. */
public final class FlowTable {
    private final SendQueue queue;
    private final SendShares shares;
    private final IntMap<Flow> byKey = new IntMap<>();

    /** Oldest first, so that datagrams which pass to another queue keep about the order in which they were sent. */
    private final Ring<Flow> inOrder = new Ring<>();

    FlowTable(SendQueue queue, SendShares shares) {
        this.queue = queue;
        this.shares = shares;
    }

    /** Returns the flow between two ports, if there is one. */
    public @Nullable Flow find(int key) {
        return queue.lock.<@Nullable Flow>get(() -> get(key));
    }

    @Nullable
    Flow get(int key) {
        return byKey.get(key);
    }

    public Flow findOrAdd(SendAccount account, int port) {
        return queue.lock.get(() -> {
            Flow flow = byKey.get(Flow.key(account.port(), port));
            if (flow == null) {
                flow = new Flow(queue, account, queue.ports.open(port));
                byKey.put(flow.key(), flow);
                inOrder.add(flow.inLane);
            }
            account.add(flow); // Each time, since a full heap may have cut the last call short.
            return flow;
        });
    }

    List<Flow> all() {
        return inOrder.toList();
    }

    /** Visits each flow, with no allocation. */
    void forEach(Consumer<Flow> action) {
        byKey.forEach(action);
    }

    List<Flow> deferring() {
        return queue.deferredChunks.bytes() == 0
                ? List.of()
                : all().stream().filter(flow -> flow.deferredBytes > 0).toList();
    }

    /** Returns an amount of the flow between two ports, or 0 if there is none. It takes the lock. */
    long measure(int key, ToLongFunction<Flow> amount) {
        return queue.lock.get(() -> {
            Flow flow = byKey.get(key);
            return flow == null ? 0L : amount.applyAsLong(flow);
        });
    }

    public boolean isIdle(Flow flow) {
        return queue.lock.get(flow::isIdle);
    }

    /** Retires a flow unless it holds something, or a sender may be waiting for its port to clear. */
    public void retireIfIdle(Flow flow) {
        queue.lock.run(() -> {
            if (flow.pendingBytes == 0
                    && (flow.account.isClosed() || (flow.operations == 0 && !flow.port.isCongested()))) {
                retire(flow);
            }
        });
    }

    /** Makes senders ask for their routes again. What the flows hold stays. */
    public void retireRoutes() {
        queue.lock.run(() -> {
            for (Flow flow : all()) {
                flow.retireRoutes();
                if (flow.isIdle()) {
                    retire(flow);
                }
            }
        });
    }

    /** Takes a flow out of use. Whoever waits on it wakes and asks for a new route. It allocates nothing. */
    void retire(Flow flow) {
        if (flow.inLane.isLinked()) {
            flow.retire();
            byKey.remove(flow.key());
            flow.inLane.unlink();
            flow.blocked.unlink();
            shares.forRoom.remove(flow.forRoom);
            shares.forStalledRoom.remove(flow.forStalledRoom);
            queue.ports.close(flow.port);
            flow.account.remove(flow);
        }
    }

    /**
     * Makes the flows that will take over another table's, and returns that table's. What they have deferred must go ahead of that
     * queue's send log.
     */
    Flow[] prepareToAbsorb(FlowTable other) {
        Flow[] taken = other.all().toArray(Flow[]::new);
        for (Flow old : taken) {
            Flow flow = findOrAdd(old.account, old.port.number);
            flow.inheritRoutes(old);
            if (old.pendingBytes > old.deferredBytes) {
                queue.releaseAll(flow);
            }
        }
        return taken;
    }

    /** Takes over another table's flows, whose send log has just been appended to this queue's. */
    void absorb(FlowTable other, Flow[] taken) {
        for (Flow old : taken) {
            Flow flow = successor(old);
            long logged = old.pendingBytes - old.deferredBytes;
            if (queue.isStalled()) {
                flow.setStalled(true);
            }
            flow.add(logged, false);
            flow.port.credit -= logged;
            old.add(-logged, false);
        }
        for (Flow old : taken) { // Only now what may run out of heap.
            Flow flow = successor(old);
            while (old.deferredBytes > 0) {
                long charge = old.deferredLog().moveOldestTo(flow.deferredLog(), Long.MAX_VALUE);
                flow.add(charge, true);
                old.add(-charge, true);
            }
            queue.ports.review(flow.port);
            other.retire(old);
        }
    }

    /** Returns the flow that {@link #prepareToAbsorb} made for another table's. */
    Flow successor(Flow old) {
        return Objects.requireNonNull(byKey.get(old.key()));
    }
}
