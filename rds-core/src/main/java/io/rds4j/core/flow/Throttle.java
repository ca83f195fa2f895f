package io.rds4j.core.flow;

import io.rds4j.Counter;
import io.rds4j.core.concurrent.BriefLock;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Stops taking peers' datagrams when the receive queues reach the node's hard limit. The first peers to stop are those
 * with more than their share unread, counted from the high-water mark. A quarter above the limit, all stop.
 *
 * <p>Thread-safe. Below the high-water mark a reader does not take the throttle's lock.
 */
public final class Throttle {
    private record Port(LocalCongestion owner, int number) {}

    private final BriefLock lock = new BriefLock();
    private final NodeMemory memory;
    private final Counters counters;
    private final Set<Valve> linked = new LinkedHashSet<>();
    // Kept across links, or a peer could get past the limit by reconnecting.
    private final Map<Port, Map<Valve, Long>> unread = new HashMap<>();
    private final Map<Valve, Long> loads = new HashMap<>();
    private final Set<Valve> stopped = new LinkedHashSet<>();

    public Throttle(NodeMemory memory, Counters counters) {
        this.counters = counters;
        this.memory = memory;
    }

    /** Says whether one peer's datagrams are taken. All its lanes share it. */
    public final class Valve {
        private final Runnable onChange;
        private volatile boolean open = true;

        /** Starts open. {@code onChange} runs on any thread under the throttle's lock, and should only queue work. */
        public Valve(Runnable onChange) {
            this.onChange = onChange;
        }

        public boolean isOpen() {
            return open;
        }

        /** Counts bytes that the peer has put in a port's queue. */
        public void onQueued(LocalCongestion owner, int port, long bytes) {
            if (memory.isHigh()) {
                lock.run(() -> {
                    unread.computeIfAbsent(new Port(owner, port), key -> new HashMap<>())
                            .merge(this, bytes, Long::sum);
                    loads.merge(this, bytes, Long::sum);
                });
            }
        }

        /** Called after a read. At the hard limit, closes the valve of a heavy peer, and above the ceiling all. */
        public void onRead() {
            if (memory.isFull() && open) {
                lock.run(() -> {
                    if (isOverCeiling()) {
                        linked.forEach(Valve::close);
                    } else if (memory.isFull() && isHeavy(this)) {
                        close();
                    }
                });
            }
        }

        public void onPeerUp() {
            lock.run(() -> {
                linked.add(this);
                if (isOverCeiling()) {
                    close();
                }
            });
        }

        public void onPeerDown() {
            lock.run(() -> linked.remove(this));
        }

        public void onPeerForgotten() {
            lock.run(() -> {
                stopped.remove(this);
                if (loads.remove(this) != null) {
                    unread.values().forEach(senders -> senders.remove(this));
                }
            });
        }

        private void close() {
            if (stopped.add(this)) {
                counters.increment(Counter.PEERS_THROTTLED);
                set(false);
            }
        }

        private void set(boolean opened) {
            open = opened;
            onChange.run();
        }
    }

    /** Opens valves again after a change of the memory's level, or of a port's congestion. */
    public void review() {
        lock.run(() -> {
            if (memory.isHigh()) {
                settleEmptyPorts();
            } else {
                unread.clear();
                loads.clear();
            }
            if (!stopped.isEmpty() && !isOverCeiling()) {
                for (Valve valve : List.copyOf(stopped)) {
                    if (!memory.isFull() || !isHeavy(valve)) {
                        stopped.remove(valve);
                        valve.set(true);
                    }
                }
            }
        });
    }

    /** Stops charging peers for ports that have emptied. Above the high-water mark, those are the uncongested ones. */
    private void settleEmptyPorts() {
        unread.entrySet().removeIf(entry -> {
            boolean empty = !entry.getKey().owner.isCongested(entry.getKey().number);
            if (empty) {
                entry.getValue().forEach((sender, bytes) -> loads.merge(sender, -bytes, Long::sum));
            }
            return empty;
        });
    }

    private boolean isHeavy(Valve valve) {
        return loads.getOrDefault(valve, 0L) >= quarter() / Math.max(1, linked.size());
    }

    private boolean isOverCeiling() {
        return memory.isFull() && memory.receiving().used() >= 5 * quarter();
    }

    private long quarter() {
        return memory.receiving().currentLimit() / 4;
    }
}
