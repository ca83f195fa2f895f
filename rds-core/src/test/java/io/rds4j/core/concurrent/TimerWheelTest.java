package io.rds4j.core.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.concurrent.TimerWheel.Timer;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimerWheelTest {
    private record Expected(int id, long deadline) {}

    private final TimerWheel<Integer> wheel = new TimerWheel<>();
    private final List<Timer<Integer>> timers =
            IntStream.range(0, 100).mapToObj(Timer::new).toList();

    /** Few bits of time give many equal deadlines. 46 bits give jumps of up to 19 hours. */
    @ParameterizedTest
    @CsvSource({"1, 0, 3", "2, -1000, 12", "3, 9223372036854775000, 24", "4, -9223372036854775808, 46", "5, 77, 46"})
    void matchesASortedList(long seed, long start, int timeBits) {
        SplittableRandom random = new SplittableRandom(seed);
        List<Expected> model = new ArrayList<>();
        Set<Long> withdrawn = new HashSet<>();
        long elapsed = 0;
        for (int step = 0; step < 20_000; step++) {
            int id = random.nextInt(timers.size());
            long span = random.nextLong(1L << random.nextInt(timeBits + 1));
            int action = random.nextInt(10);
            if (action < 7) {
                model.stream().filter(each -> each.id == id).forEach(each -> withdrawn.add(each.deadline));
                boolean wasSet = model.removeIf(each -> each.id == id);
                assertThat(timers.get(id).isSet()).isEqualTo(wasSet);
                if (action < 5) {
                    wheel.set(timers.get(id), start + elapsed, span);
                    model.add(new Expected(id, elapsed + span));
                    model.sort(Comparator.comparingLong(Expected::deadline));
                } else {
                    assertThat(wheel.cancel(timers.get(id))).isEqualTo(wasSet);
                }
            } else if (action == 7) {
                elapsed += span;
            } else {
                boolean due = !model.isEmpty() && model.get(0).deadline <= elapsed;
                assertThat(wheel.poll(start + elapsed)).isEqualTo(due ? model.remove(0).id : null);
                assertThat(due || wheel.nanosToNext(start + elapsed) > 0).isTrue();
            }
            long wait = wheel.nanosToNext(start + elapsed);
            long exact = model.isEmpty() ? Deadlines.FOREVER : Math.max(0, model.get(0).deadline - elapsed);
            assertThat(wait).isBetween(model.isEmpty() ? exact : 0, exact);
            assertThat(wait == exact || wait == 0 || withdrawn.contains(elapsed + wait))
                    .isTrue();
        }
    }

    @Test
    void anIdleCallerWakesOnceForEachDeadline() {
        long hour = TimeUnit.HOURS.toNanos(1);
        timers.forEach(timer -> wheel.set(timer, -5, hour + 1_000_003L * timers.indexOf(timer)));
        long now = -5;
        for (int id = 0; id < timers.size(); id++) {
            now += wheel.nanosToNext(now);
            assertThat(wheel.poll(now - 1)).isNull();
            assertThat(wheel.poll(now)).isEqualTo(id);
        }
        assertThat(wheel.nanosToNext(now)).isEqualTo(Deadlines.FOREVER);
    }

    /** A cancel that searched for its timer would take some 10^11 steps here, and exceed the suite's timeout. */
    @Test
    void aMillionTimersOfOneDeadlineCanBeCancelledFromTheMiddleOutwards() {
        int count = 1 << 20;
        List<Timer<Integer>> many =
                IntStream.range(0, count).mapToObj(Timer::new).toList();
        many.forEach(timer -> wheel.set(timer, 0, 1000));

        for (int step = 0; step < count / 2 - 1; step++) {
            wheel.cancel(many.get(count / 2 + step));
            wheel.cancel(many.get(count / 2 - step - 1));
        }

        assertThat(List.of(wheel.poll(1000), wheel.poll(1000))).containsExactlyInAnyOrder(0, count - 1);
        assertThat(wheel.poll(1000)).isNull();
    }

    @Test
    void extremeDelaysDoNotOverflow() {
        wheel.set(timers.get(0), 0, Long.MAX_VALUE);
        wheel.set(timers.get(1), 1000, Long.MAX_VALUE);
        wheel.set(timers.get(2), 1000, Long.MIN_VALUE);

        assertThat(wheel.poll(1000)).isEqualTo(2);
        assertThat(wheel.poll(TimeUnit.DAYS.toNanos(36_500))).isNull();
        assertThat(List.of(wheel.removeAny(), wheel.removeAny())).containsExactlyInAnyOrder(0, 1);
        assertThat(wheel.removeAny()).isNull();
    }

    @Test
    void settingCancellingAndPollingDoNotAllocate() {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        int rounds = 100_000;
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int now = 0; now < rounds; now++) {
            wheel.set(timers.get(now % 100), now, now % 977);
            wheel.cancel(timers.get(now % 7));
            wheel.poll(now);
        }
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(rounds);
    }
}
