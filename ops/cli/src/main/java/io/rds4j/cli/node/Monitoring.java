package io.rds4j.cli.node;

import io.rds4j.NodeAddress;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.metrics.MetricsEndpoint;
import io.rds4j.cli.settings.Setting;
import io.rds4j.cli.settings.Settings;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A command's one metrics endpoint, if the settings ask for it. It serves until the process ends. */
final class Monitoring {
    private final Settings settings;
    private final BooleanSupplier stopping;
    private @Nullable MetricsEndpoint endpoint;

    Monitoring(Settings settings, BooleanSupplier stopping) {
        this.settings = settings;
        this.stopping = stopping;
    }

    /** Returns the endpoint, and opens it on the first call. */
    Optional<MetricsEndpoint> endpoint() throws CommandFailure {
        Optional<InetSocketAddress> wanted = settings.get(Setting.METRICS).orElse(Optional.empty());
        if (endpoint == null && wanted.isPresent()) {
            endpoint = open(wanted.get());
        }
        return Optional.ofNullable(endpoint);
    }

    private MetricsEndpoint open(InetSocketAddress wanted) throws CommandFailure {
        NodeAddress host = new NodeAddress(wanted.getHostString(), NodeAddress.DEFAULT_NODE_PORT);
        try {
            MetricsEndpoint opened = MetricsEndpoint.open(
                    new InetSocketAddress(Destinations.lookUp(host).get(0), wanted.getPort()),
                    settings.get(Setting.METRICS_PEERS).orElse(0),
                    stopping);
            if (wanted.getPort() == 0) {
                System.err.println(
                        "metrics on http://" + host.port(opened.address().getPort()) + "/metrics");
            }
            return opened;
        } catch (IOException failure) {
            throw new CommandFailure(
                    "cannot serve metrics on " + host.port(wanted.getPort()) + ": " + failure.getMessage()
                            + settings.sources(Setting.METRICS),
                    failure);
        }
    }
}
