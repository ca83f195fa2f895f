package io.rds4j.rpc.metrics;

import io.micrometer.core.instrument.Clock;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.rds4j.rpc.Interceptor;
import io.rds4j.rpc.RpcException.Reason;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.LongStream;

/**
 * All the meters of calls in one registry. Its interceptors share them, since a registry would ignore a second gauge of the same name,
 * and so that the limit on procedures holds for the registry. Thread-safe.
 */
final class CallMeters {
    /** Two for each power of ten, from a call on one machine to the default timeout. */
    private static final Duration[] BUCKETS = LongStream.of(
                    30,
                    100,
                    300,
                    1_000,
                    3_000,
                    10_000,
                    30_000,
                    100_000,
                    300_000,
                    1_000_000,
                    3_000_000,
                    10_000_000,
                    30_000_000)
            .mapToObj(micros -> Duration.of(micros, ChronoUnit.MICROS))
            .toArray(Duration[]::new);

    /** The values are weak because they refer to their keys. Their gauges keep them for as long as the registry lives. */
    private static final Map<MeterRegistry, WeakReference<CallMeters>> SHARED = new WeakHashMap<>();

    final PerProcedure<OneEnd> clients = new PerProcedure<>(procedure -> new OneEnd("client", procedure));
    final PerProcedure<OneEnd> servers = new PerProcedure<>(this::newServerEnd);

    private final MeterRegistry registry;
    private final Clock clock;

    private CallMeters(MeterRegistry registry) {
        this.registry = registry;
        clock = registry.config().clock();
    }

    static synchronized CallMeters of(MeterRegistry registry) {
        WeakReference<CallMeters> known = SHARED.get(registry);
        CallMeters meters = known == null ? null : known.get();
        if (meters == null) {
            meters = new CallMeters(registry);
            SHARED.put(registry, new WeakReference<>(meters));
        }
        return meters;
    }

    /** Prometheus sees no increase in a series' first value, so those that tell of overload begin at zero. */
    private OneEnd newServerEnd(String procedure) {
        OneEnd end = new OneEnd("server", procedure);
        end.rejected(Reason.BUSY);
        end.rejected(Reason.TIMEOUT);
        return end;
    }

    /** One procedure's meters, in clients or in servers. Threads that race to register a meter get the same one. */
    final class OneEnd {
        private final String prefix;
        private final String procedure;
        private final AtomicInteger inFlight = new AtomicInteger();
        private final AtomicReferenceArray<Timer> timers = new AtomicReferenceArray<>(CallOutcomes.NAMES.size());
        private final AtomicReferenceArray<Counter> rejections = new AtomicReferenceArray<>(CallOutcomes.NAMES.size());

        private OneEnd(String side, String procedure) {
            prefix = "rds4j.rpc." + side + ".calls";
            this.procedure = procedure;
            Gauge.builder(prefix + ".in.flight", this, end -> end.inFlight.get())
                    .description("Calls that have begun and not ended")
                    .tag(PerProcedure.TAG, procedure)
                    .strongReference(true)
                    .register(registry);
            timer(CallOutcomes.OK);
        }

        Interceptor.Listener begin() {
            long start = clock.monotonicTime();
            Interceptor.Listener listener = (result, failure) -> {
                long nanos = clock.monotonicTime() - start;
                inFlight.decrementAndGet();
                timer(CallOutcomes.of(failure)).record(nanos, TimeUnit.NANOSECONDS);
            };
            inFlight.incrementAndGet();
            return listener;
        }

        Counter rejected(Reason reason) {
            int outcome = CallOutcomes.of(reason);
            Counter counter = rejections.get(outcome);
            if (counter == null) {
                counter = Counter.builder(prefix + ".rejected")
                        .description("Calls that ended before their handler")
                        .tags(PerProcedure.TAG, procedure, "reason", CallOutcomes.NAMES.get(outcome))
                        .register(registry);
                rejections.set(outcome, counter);
            }
            return counter;
        }

        private Timer timer(int outcome) {
            Timer timer = timers.get(outcome);
            if (timer == null) {
                timer = Timer.builder(prefix)
                        .description("Calls that have ended, and how long they took")
                        .tags(PerProcedure.TAG, procedure, CallOutcomes.TAG, CallOutcomes.NAMES.get(outcome))
                        .serviceLevelObjectives(BUCKETS)
                        .register(registry);
                timers.set(outcome, timer);
            }
            return timer;
        }
    }
}
