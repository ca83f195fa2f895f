package io.rds4j.cli;

import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "serve", description = "Run a node that answers pings, and echoes if asked to.")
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
            EchoService echo = null;
            if (echoPort != null) {
                RdsSocket socket = node.bind(echoPort.intValue());
                selector.register(socket, RdsSelector.Interest.READ);
                echo = new EchoService(socket, EchoService.Limits.standard());
            }
            stop.wakeWith(selector::wakeup);
            node.start();
            Terminal.ready(bind, false, node.address());
            while (!stop.isRequested()) {
                boolean backlog = echo != null && echo.hasBacklog();
                selector.select(backlog ? EchoService.RETRY_INTERVAL : LONG_WAIT, (ready, interests) -> {});
                if (echo != null) {
                    echo.runOnce();
                }
            }
            if (echo != null) {
                echo.reportDrops();
            }
        }
        return ExitCode.OK;
    }
}
