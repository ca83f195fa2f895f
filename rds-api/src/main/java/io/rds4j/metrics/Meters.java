package io.rds4j.metrics;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Registers a group of meters that share tags, and remembers them for removal. */
final class Meters {
    private final MeterRegistry registry;
    private final Tags shared;
    private final Supplier<Sample> sampler;
    private final List<Meter> all = new ArrayList<>();

    /** A name after {@code rds4j.}, its unit unless it is a plain number or a time, and its help. */
    record Name(String suffix, @Nullable String unit, String help) {
        Name(String suffix, String help) {
            this(suffix, null, help);
        }

        String full() {
            return "rds4j." + suffix;
        }
    }

    Meters(MeterRegistry registry, Tags shared, Supplier<Sample> sampler) {
        this.registry = registry;
        this.shared = shared;
        this.sampler = sampler;
    }

    /** Returns an empty group with further tags. */
    Meters subgroup(String... tags) {
        return new Meters(registry, shared.and(tags), sampler);
    }

    private Sample sample() {
        return sampler.get();
    }

    // A registry holds a meter's object weakly but its function strongly, so the functions hold the sampler.

    void counter(Name name, ToDoubleFunction<Sample> value, String... tags) {
        all.add(FunctionCounter.builder(name.full(), this, unused -> value.applyAsDouble(sample()))
                .baseUnit(name.unit())
                .description(name.help())
                .tags(shared.and(tags))
                .register(registry));
    }

    void gauge(Name name, ToDoubleFunction<Sample> value, String... tags) {
        all.add(Gauge.builder(name.full(), () -> value.applyAsDouble(sample()))
                .baseUnit(name.unit())
                .description(name.help())
                .tags(shared.and(tags))
                .register(registry));
    }

    /** Adds a time, which reads as NaN while there is none. */
    void time(Name name, Function<Sample, Optional<Duration>> value) {
        all.add(TimeGauge.builder(
                        name.full(),
                        () -> value.apply(sample())
                                .map(time -> (double) time.toNanos())
                                .orElse(Double.NaN),
                        TimeUnit.NANOSECONDS)
                .description(name.help())
                .tags(shared)
                .register(registry));
    }

    void remove() {
        all.forEach(registry::remove);
    }
}
