package io.rds4j.cli.command;

import io.rds4j.Delivery;
import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.SendSummary;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.Converters;
import io.rds4j.cli.console.Progress;
import io.rds4j.cli.console.Screen;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.console.StoppableInput;
import io.rds4j.cli.console.Terminal;
import io.rds4j.cli.console.TransferGauge;
import io.rds4j.cli.node.Destinations;
import io.rds4j.cli.node.NodeOptions;
import io.rds4j.cli.node.UnwantedInput;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "send",
        description = "Send standard input as datagrams, and exit 0 only if all were delivered.",
        footer = """

        Examples:
          # A datagram for each line. @0 picks a free node port, and :0 a free RDS port.
          echo hello | rds send --bind 127.0.0.1@0:0 --to 127.0.0.1:4000
          # Any file, exactly, to 'rds recv --raw'
          rds send --bind 10.0.0.1:0 --to 10.0.0.2:4000 --block 65536 < file
          # Follow a log, and outlast a receiver that is away for five minutes
          tail -F app.log | rds send --bind 10.0.0.1:0 --to 10.0.0.2:4000 --timeout 5m""")
@SuppressWarnings("NullAway.Init") // picocli sets the required options.
final class SendCommand implements Callable<Integer> {
    /**
     * A quarter of this limit can be in flight. A congested receiver must read all of that before it accepts more, so a
     * large limit would make a slow reader look stuck.
     */
    private static final int SEND_LIMIT_BYTES = 512 << 10;

    private static final Duration CHECK_INTERVAL = Duration.ofMillis(100);

    /** After a failure, how long to wait for the outcomes of the datagrams in flight. */
    private static final Duration SETTLE_TIME = Duration.ofSeconds(1);

    @Option(
            names = "--bind",
            required = true,
            paramLabel = "ADDR",
            description = "The local host[@nodePort]:port. A 0 picks a free port.")
    RdsAddress bind;

    @Option(names = "--to", required = true, paramLabel = "ADDR", description = "The receiver's host[@nodePort]:port.")
    RdsAddress to;

    @Option(names = "--block", paramLabel = "BYTES", description = "Send blocks of this size, not lines.")
    @Nullable
    Long block;

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            description = "Give up when datagrams have waited this long with none delivered. Default: 60.")
    Duration timeout = Duration.ofSeconds(60);

    @Mixin
    NodeOptions nodeOptions = new NodeOptions();

    private final StopSignal stop;

    SendCommand(StopSignal stop) {
        this.stop = stop;
    }

    @Override
    public Integer call() throws Exception {
        StoppableInput input = StoppableInput.standard();
        InputSplitter splitter = split(input);
        Converters.checkPositive("--timeout", timeout);
        if (to.port() <= 1) {
            throw CommandFailure.usage("--to needs a port from 2 up: 0 is for pings, and 1 is reserved");
        }
        Destinations.resolve(to.node());
        try (RdsNode node = nodeOptions.build(bind.node())) {
            if (isOwn(node, to.node())) {
                throw CommandFailure.usage(
                        "--bind and --to name the same node; " + NodeOptions.ownNodePortHint(bind.node()));
            }
            RdsSocket socket = node.bind(bind.port());
            socket.setSendLimit(SEND_LIMIT_BYTES);
            node.start();
            stop.whenRequested(input::stop);
            InputPump pump = InputPump.start(input, splitter, socket, to);
            TransferGauge gauge = new TransferGauge();
            Progress progress = Progress.start(
                    () -> gauge.describe(input.taken(), input.size()) + ", "
                            + Terminal.number(delivered(socket.sendSummary())) + " delivered",
                    Screen.Use.INPUT);
            try (progress) {
                awaitDelivery(node, socket, pump);
            } finally {
                UnwantedInput.discard(socket); // A server may answer.
            }
            pump.rethrowFailure();
            if (input.end() != StoppableInput.End.WHOLE) {
                reportEarlyEnd(socket, pump);
            }
        }
        return ExitCode.OK;
    }

    /** Does not resolve the advertised address, since only the peers may know that name. */
    private boolean isOwn(RdsNode node, NodeAddress other) throws CommandFailure {
        NodeAddress bound = bind.node().nodePort() == 0
                ? new NodeAddress(bind.node().host(), node.address().nodePort())
                : bind.node();
        return node.address().equals(other) || Destinations.areSameNode(bound, other);
    }

    private static void reportEarlyEnd(RdsSocket socket, InputPump pump) throws CommandFailure {
        String line = "stopped by a signal: " + describe(socket.sendSummary());
        if (!pump.leftOver().isEmpty()) {
            throw new CommandFailure(line + pump.leftOver());
        }
        Terminal.error("rds send", line);
    }

    private InputSplitter split(InputStream in) throws CommandFailure {
        return block == null
                ? InputSplitter.lines(in)
                : InputSplitter.blocks(in, (int) Converters.inRange("--block", block, 1, RdsSocket.MAX_DATAGRAM_BYTES));
    }

    private void awaitDelivery(RdsNode node, RdsSocket socket, InputPump pump)
            throws IOException, InterruptedException {
        long deliveredBefore = 0;
        long progressNanos = System.nanoTime();
        while (true) {
            boolean inputEnded = pump.awaitEnd(CHECK_INTERVAL);
            SendSummary summary = inputEnded ? socket.drain(CHECK_INTERVAL) : socket.sendSummary();
            if (inputEnded && summary.allDelivered()) {
                return;
            }
            if (summary.failed() > 0) {
                throw giveUp(node, socket, "delivery to " + to + " failed", SETTLE_TIME);
            }
            // Even with a linger of zero, idle input gets time to end cleanly.
            if (stop.hasWaited(nodeOptions.linger()) && (summary.pending() > 0 || pump.isSending())) {
                String reason = "stopped by a signal, and gave up after " + Terminal.seconds(nodeOptions.linger());
                String leftOver = pump.leftOver();
                throw new CommandFailure(
                        giveUp(node, socket, reason, Duration.ZERO).getMessage() + leftOver);
            }
            boolean idle = summary.pending() == 0 && !pump.isSending();
            if (idle || delivered(summary) > deliveredBefore) {
                deliveredBefore = delivered(summary);
                progressNanos = System.nanoTime();
            } else if (System.nanoTime() - progressNanos >= timeout.toNanos()) {
                String reason = "no progress to " + to + " for " + Terminal.seconds(timeout);
                boolean congested = summary.pending() == 0 && Destinations.isConnected(node, to.node());
                throw giveUp(node, socket, congested ? reason + ", as it is not reading" : reason, Duration.ZERO);
            }
        }
    }

    private CommandFailure giveUp(RdsNode node, RdsSocket socket, String reason, Duration linger) throws RdsException {
        // A link failure that has since recovered is relevant only if it left outcomes unknown.
        boolean linkAtFault = !Destinations.isConnected(node, to.node())
                || socket.sendSummary().count(Delivery.UNKNOWN) > 0;
        Optional<String> lastFailure = linkAtFault ? Destinations.lastFailure(node, to.node()) : Optional.empty();
        UnwantedInput.discard(socket);
        socket.close(linger);
        return new CommandFailure(reason + ": " + describe(socket.sendSummary())
                + lastFailure.map(text -> "; last failure: " + text).orElse(""));
    }

    static String describe(SendSummary summary) {
        StringJoiner failures = new StringJoiner(", ", " (", ")").setEmptyValue("");
        summary.outcomes().forEach((outcome, count) -> {
            if (!outcome.isSuccess() && count > 0) {
                failures.add(Terminal.number(count) + " " + describe(outcome));
            }
        });
        return Terminal.number(delivered(summary)) + " delivered, " + Terminal.number(summary.failed()) + " failed"
                + failures;
    }

    private static String describe(Delivery failure) {
        return switch (failure) {
            case NO_SUCH_PORT -> "no such port";
            case CANCELLED, EXPIRED -> "never sent";
            default -> "unknown: sent but not acknowledged";
        };
    }

    private static long delivered(SendSummary summary) {
        return summary.count(Delivery.DELIVERED) + summary.count(Delivery.REACHED_NODE);
    }
}
