package io.rds4j.core.flow;

import io.rds4j.Counter;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** A node's counters. Any thread may add to them. */
public final class Counters {
    private final LongAdder[] values =
            Stream.generate(LongAdder::new).limit(Counter.values().length).toArray(LongAdder[]::new);

    public void add(Counter counter, long amount) {
        try {
            of(counter).add(amount);
        } catch (OutOfMemoryError full) {
            // A LongAdder allocates when first contended. Losing a count is better than failing the caller.
        }
    }

    public void increment(Counter counter) {
        add(counter, 1);
    }

    /** Counts a datagram that enters no send queue, which would count it. */
    public void countSent(int length) {
        increment(Counter.DATAGRAMS_SENT);
        add(Counter.BYTES_SENT, length);
    }

    public Map<Counter, Long> snapshot() {
        Map<Counter, Long> snapshot = new EnumMap<>(Counter.class);
        for (Counter counter : Counter.values()) {
            snapshot.put(counter, of(counter).sum());
        }
        return snapshot;
    }

    @SuppressWarnings("EnumOrdinal") // Only an index, never stored or sent.
    private LongAdder of(Counter counter) {
        return values[counter.ordinal()];
    }
}
