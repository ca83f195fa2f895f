package io.rds4j.cli.command;

import io.rds4j.Counter;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import io.rds4j.RdsStatistics;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.Converters;
import io.rds4j.cli.console.Progress;
import io.rds4j.cli.console.Screen;
import io.rds4j.cli.console.StandardOutput;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.console.Terminal;
import io.rds4j.cli.console.TransferGauge;
import io.rds4j.cli.node.NodeOptions;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "recv", description = "Print the datagrams that arrive at a port.", footer = """

        Examples:
          # Print each datagram on a line, until Ctrl-C
          rds recv --bind 127.0.0.1:4000
          # Take one datagram, beside another process that has the default node port
          rds recv --bind 127.0.0.1@7001:4000 --count 1
          # Take a file from 'rds send --block'
          rds recv --bind 10.0.0.2:4000 --raw > copy""")
@SuppressWarnings("NullAway.Init") // picocli sets the required options.
final class RecvCommand implements Callable<Integer> {
    /** Kept small for slow readers: senders see no progress until half of the limit has been read. */
    private static final int RECEIVE_LIMIT_BYTES = 128 << 10;

    private static final Duration LONG_WAIT = Duration.ofDays(1);

    @Option(
            names = "--bind",
            required = true,
            paramLabel = "ADDR",
            description = "The local host[@nodePort]:port. A 0 picks a free port.")
    RdsAddress bind;

    @Option(names = "--count", paramLabel = "N", description = "Exit after this many datagrams.")
    @Nullable
    Long count;

    @Option(names = "--raw", description = "Print just the bytes, with no newline after each datagram.")
    boolean raw;

    @Mixin
    NodeOptions nodeOptions = new NodeOptions();

    private final StopSignal stop;
    private final StandardOutput out;
    private final byte[] bytes = new byte[RdsSocket.MAX_RECEIVE_BYTES + 1];
    private final ByteBuffer buffer = ByteBuffer.wrap(bytes);
    private long printed;

    RecvCommand(StopSignal stop) {
        this.stop = stop;
        out = new StandardOutput(stop);
    }

    @Override
    public Integer call() throws IOException {
        long wanted = count == null ? Long.MAX_VALUE : Converters.inRange("--count", count, 0, Long.MAX_VALUE);
        try (RdsNode node = nodeOptions.build(bind.node());
                RdsSelector selector = node.openSelector()) {
            RdsSocket socket = node.bind(bind.port());
            socket.setReceiveLimit(RECEIVE_LIMIT_BYTES);
            selector.register(socket, RdsSelector.Interest.READ);
            stop.wakeWith(selector::wakeup);
            node.start();
            Terminal.ready(bind.node(), bind.port() == 0, socket.localAddress());
            Progress progress = Progress.start(describer(node), Screen.Use.OUTPUT);
            try (progress) {
                printUntilStopped(selector, socket, wanted);
            }
            if (printed < wanted) {
                printQueued(socket, wanted);
            }
            if (printed == wanted) {
                socket.close(); // If the node closed it, senders would wait for a restart.
            }
            out.flush();
        }
        return finish(wanted);
    }

    private void printUntilStopped(RdsSelector selector, RdsSocket socket, long wanted) throws IOException {
        while (printed < wanted && !stop.isRequested()) {
            if (socket.tryReceive(buffer.clear()) != null) {
                print();
            } else {
                out.flush();
                selector.select(LONG_WAIT, (ready, interests) -> {});
            }
        }
    }

    private Supplier<String> describer(RdsNode node) {
        return () -> {
            RdsStatistics now = node.statistics();
            long datagrams = now.get(Counter.DATAGRAMS_RECEIVED);
            return (count == null ? "" : TransferGauge.bar(datagrams, count) + ", ")
                    + Terminal.count(datagrams, "datagram") + ", "
                    + TransferGauge.megabytes(now.get(Counter.BYTES_RECEIVED));
        };
    }

    private void printQueued(RdsSocket socket, long wanted) throws IOException {
        socket.shutdownInput(nodeOptions.linger());
        while (printed < wanted && socket.tryReceive(buffer.clear()) != null) {
            print();
        }
    }

    private void print() throws CommandFailure {
        if (!raw) {
            buffer.put((byte) '\n');
        }
        out.write(bytes, buffer.position());
        printed++;
    }

    private int finish(long wanted) throws CommandFailure {
        if (count != null && printed < wanted) {
            throw new CommandFailure("stopped by a signal after " + Terminal.number(printed) + " of "
                    + Terminal.count(wanted, "datagram"));
        }
        return ExitCode.OK;
    }
}
