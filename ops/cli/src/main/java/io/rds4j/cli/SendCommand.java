package io.rds4j.cli;

import io.rds4j.Delivery;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.SendSummary;
import java.io.FileDescriptor;
import java.io.FileInputStream;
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

@Command(name = "send", description = "Send standard input as datagrams, and exit 0 only if all were delivered.")
@SuppressWarnings("NullAway.Init") // picocli sets the required options.
final class SendCommand implements Callable<Integer> {
    /**
     * A quarter of this can be in flight. A congested receiver must read all of that before it asks for more, so a
     * large value would make a slow reader look like a stuck one.
     */
    private static final int SEND_LIMIT_BYTES = 512 << 10;

    private static final Duration CHECK_INTERVAL = Duration.ofMillis(100);

    /** After an early stop, how long the datagrams in flight have to get a better outcome than unknown. */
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
        InputSplitter input = openInput();
        if (timeout.isZero()) {
            throw CommandFailure.usage("--timeout must be more than 0");
        }
        if (to.port() <= 1) {
            throw CommandFailure.usage("--to needs a port from 2 up: 0 is for pings, and 1 is reserved");
        }
        Destinations.resolve(to.node());
        try (RdsNode node = nodeOptions.build(bind.node())) {
            if (Destinations.areSameNode(node.address(), to.node())) {
                throw CommandFailure.usage(
                        "--bind and --to name the same node; " + NodeOptions.ownNodePortHint(bind.node()));
            }
            RdsSocket socket = node.bind(bind.port());
            socket.setSendLimit(SEND_LIMIT_BYTES);
            node.start();
            InputPump pump = InputPump.start(input, socket, to);
            awaitDelivery(node, socket, pump);
            pump.rethrowFailure();
        }
        return ExitCode.OK;
    }

    private InputSplitter openInput() throws CommandFailure {
        InputStream in = new FileInputStream(FileDescriptor.in);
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
            if (stop.isRequested()) {
                throw giveUp(node, socket, "stopped by a signal", SETTLE_TIME);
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

    private CommandFailure giveUp(RdsNode node, RdsSocket socket, String reason, Duration linger) {
        // A failure from which the link has recovered explains nothing, unless it left outcomes unknown.
        boolean linkAtFault = !Destinations.isConnected(node, to.node())
                || socket.sendSummary().count(Delivery.UNKNOWN) > 0;
        Optional<String> lastFailure = linkAtFault ? Destinations.lastFailure(node, to.node()) : Optional.empty();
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
