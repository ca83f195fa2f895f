package io.rds4j.core.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class TimerHeapTest {
    @Test
    void theFirstIsTheEarliestAndAmongEqualsTheOldest() {
        SplittableRandom random = new SplittableRandom(1);
        long origin = Long.MAX_VALUE - 20; // The clock wraps.
        TimerHeap<Integer> heap = new TimerHeap<>();
        List<TimerHeap.Timer<Integer>> set = new ArrayList<>();
        List<TimerHeap.Timer<Integer>> unset = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            unset.add(new TimerHeap.Timer<>(i));
        }
        for (int step = 0; step < 20_000; step++) {
            if (set.isEmpty() || (!unset.isEmpty() && random.nextBoolean())) {
                TimerHeap.Timer<Integer> timer = unset.remove(random.nextInt(unset.size()));
                heap.add(timer, origin + random.nextInt(40));
                set.add(timer);
                set.sort(Comparator.comparingLong(each -> each.due - origin));
            } else {
                TimerHeap.Timer<Integer> timer = set.remove(random.nextBoolean() ? 0 : random.nextInt(set.size()));
                heap.remove(timer);
                unset.add(timer);
            }
            assertThat(heap.first()).isSameAs(set.isEmpty() ? null : set.get(0));
        }
    }
}
