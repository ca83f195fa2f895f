package io.rds4j.cli.command;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.rds4j.samples.relay.Target;
import java.util.List;

/** Shows a relay's counts as metrics. They are read when scraped, so forwarding pays nothing. */
final class RelayMeters {
    private RelayMeters() {}

    static void bind(List<Target> targets, MeterRegistry registry) {
        for (Target target : targets) {
            FunctionCounter.builder("rds4j.relay.forwarded", target, Target::forwarded)
                    .description("Datagrams that the target has acknowledged")
                    .tag("target", target.address().toString())
                    .register(registry);
            FunctionCounter.builder("rds4j.relay.dropped", target, Target::dropped)
                    .description("Datagrams that the target will never acknowledge")
                    .tag("target", target.address().toString())
                    .register(registry);
        }
    }
}
