package io.rds4j.cli.command;

import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.Converters;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.console.Terminal;
import io.rds4j.cli.node.NodeOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "serve", description = "Run a node that answers pings, and echoes if asked to.", footer = """

        Examples:
          # Something for 'rds ping 127.0.0.1' to reach
          rds serve --bind 127.0.0.1
          # Echo port 7, with metrics for Prometheus
          rds serve --bind 10.0.0.2 --echo 7 --metrics 10.0.0.2:9464
          # In a container, whose peers know it by another address
          rds serve --bind 0.0.0.0@7000 --advertise 10.0.0.2@7000
          # As a service, with bind=10.0.0.2 and the rest in a file
          rds serve --config /etc/rds4j/rds4j.properties""")
@SuppressWarnings("NullAway.Init") // picocli sets the required options.
final class ServeCommand implements Callable<Integer> {
    private static final Duration LONG_WAIT = Duration.ofDays(1);

    @Option(
            names = "--bind",
            required = true,
            paramLabel = "HOST[@nodePort]",
            description = "Where to listen. Node port 0 picks a free one.")
    NodeAddress bind;

    @Option(names = "--echo", paramLabel = "PORT", description = "Return each datagram for this port to its sender.")
    @Nullable
    Long echoPort;

    @Mixin
    NodeOptions nodeOptions = new NodeOptions();

    private final StopSignal stop;

    ServeCommand(StopSignal stop) {
        this.stop = stop;
    }

    @Override
    public Integer call() throws IOException {
        if (echoPort != null) {
            Converters.inRange("--echo", echoPort, 2, 65_535);
        }
        try (RdsNode node = nodeOptions.build(bind);
                RdsSelector selector = node.openSelector()) {
            RdsSocket socket = echoPort == null ? null : node.bind(echoPort.intValue());
            stop.wakeWith(selector::wakeup);
            if (socket != null) {
                echo(node, selector, socket);
            } else {
                start(node);
                while (!stop.isRequested()) {
                    selector.select(LONG_WAIT, (ready, interests) -> {});
                }
            }
        }
        return ExitCode.OK;
    }

    private void start(RdsNode node) throws IOException {
        node.start();
        Terminal.ready(bind, false, node.address());
    }

    private void echo(RdsNode node, RdsSelector selector, RdsSocket socket) throws IOException {
        selector.register(socket, RdsSelector.Interest.READ);
        EchoService echo = new EchoService(socket, EchoService.Limits.standard(), selector::wakeup);
        start(node);
        while (!stop.isRequested()) {
            selector.select(LONG_WAIT, (ready, interests) -> {});
            echo.runOnce();
        }
        long lost = echo.drain(node, selector, nodeOptions.linger());
        echo.reportDrops();
        if (lost > 0) {
            throw new CommandFailure("stopped by a signal, and gave up the echo of " + Terminal.count(lost, "datagram")
                    + ", which no client took within " + Terminal.seconds(nodeOptions.linger()));
        }
    }
}
