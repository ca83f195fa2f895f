package io.rds4j.ib.transport;

import io.rds4j.Counter;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** How often a transport has called its adapter on the data path. Thread-safe. */
final class CallCounts {
    final LongAdder posts = new LongAdder();
    final LongAdder polls = new LongAdder();

    void addTo(Map<Counter, Long> counts) {
        counts.put(Counter.VERBS_POSTS, posts.sum());
        counts.put(Counter.VERBS_POLLS, polls.sum());
    }
}
