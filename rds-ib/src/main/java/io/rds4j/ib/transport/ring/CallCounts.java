package io.rds4j.ib.transport.ring;

import io.rds4j.Counter;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** How often a transport has called its adapter on the data path. Thread-safe. */
public final class CallCounts {
    final LongAdder posts = new LongAdder();
    public final LongAdder polls = new LongAdder();

    public void addTo(Map<Counter, Long> counts) {
        counts.put(Counter.VERBS_POSTS, posts.sum());
        counts.put(Counter.VERBS_POLLS, polls.sum());
    }
}
