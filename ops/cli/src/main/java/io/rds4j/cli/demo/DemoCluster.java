package io.rds4j.cli.demo;

import io.rds4j.Counter;
import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.Progress;
import io.rds4j.cli.console.StandardOutput;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.console.Terminal;
import io.rds4j.cli.console.TransferGauge;
import io.rds4j.cli.node.NodeOptions;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/** One run of the demo, over one transport. */
final class DemoCluster {
    private static final int NODES = 3;
    private static final int RESETS = 12;
    private static final int MILLIS_BETWEEN_RESETS = 150;
    private static final int POLL_MILLIS = 5;
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private final StopSignal stop;
    private final StandardOutput out;
    private final List<RdsNode> nodes = new ArrayList<>();
    private final List<DemoMember> members = new ArrayList<>();
    private final AtomicInteger resets = new AtomicInteger();
    private int brokenLinks;

    DemoCluster(StopSignal stop, StandardOutput out) {
        this.stop = stop;
        this.out = out;
    }

    void run(String over, NodeOptions nodeOptions) throws IOException, InterruptedException {
        try {
            for (int i = 0; i < NODES; i++) {
                RdsNode node = nodeOptions.build(new NodeAddress("127.0.0.1", 0));
                nodes.add(node);
                members.add(new DemoMember(node.bind(4000), i, NODES));
                node.start();
            }
            out.println("Started " + NODES + " nodes over " + over + ": "
                    + nodes.stream().map(node -> node.address().toString()).collect(Collectors.joining(", ")));
            out.println("Each sends to the others flat out, while their connections are broken...");
            long startNanos = System.nanoTime();
            Progress progress = Progress.show(() -> TransferGauge.bar(resets.get(), RESETS) + ", "
                    + Terminal.count(sum(DemoMember::received), "datagram") + " checked");
            try (progress) {
                runWithResets(nodeOptions.linger());
            }
            report((System.nanoTime() - startNanos) / 1e9);
            if (resets.get() < RESETS) {
                throw new CommandFailure("stopped by a signal after " + resets + " of " + RESETS + " breaks");
            }
        } finally {
            nodes.forEach(node -> node.close(Duration.ZERO));
        }
    }

    private void runWithResets(Duration linger) throws CommandFailure, InterruptedException {
        members.forEach(member -> member.start(members));
        while (resets.get() < RESETS && !stop.isRequested()) {
            RdsNode target = nodes.get(resets.get() % NODES);
            Thread.sleep(MILLIS_BETWEEN_RESETS);
            await("a connection to break", linger, () -> {
                int broken = target.resetConnections();
                brokenLinks += broken;
                return broken > 0;
            });
            resets.incrementAndGet();
        }
        members.forEach(DemoMember::stopSending);
        await("the last acknowledgements", linger, () -> members.stream().allMatch(DemoMember::isDrained));
        await("the last datagrams", linger, () -> sum(DemoMember::received) >= total(Counter.DATAGRAMS_RECEIVED));
    }

    private void report(double seconds) throws CommandFailure {
        long sent = sum(DemoMember::sent);
        long received = sum(DemoMember::received);
        if (received != sent) {
            throw new CommandFailure(
                    Terminal.count(sent, "datagram") + " sent, but " + Terminal.number(received) + " arrived");
        }
        out.println("");
        row("datagrams sent", sent);
        row("received and checked", received);
        row("connections broken", brokenLinks);
        row("sent again", total(Counter.RETRANSMISSIONS));
        row("duplicates filtered", total(Counter.DUPLICATES));
        out.println("");
        out.println(String.format(
                Locale.ROOT,
                "OK: every datagram arrived once, whole and in order (%,d MB in %.1f s).",
                total(Counter.BYTES_RECEIVED) / 1_000_000,
                seconds));
    }

    private void row(String label, long value) throws CommandFailure {
        out.println(String.format(Locale.ROOT, "  %-22s%,12d", label, value));
    }

    private void await(String what, Duration linger, BooleanSupplier condition)
            throws CommandFailure, InterruptedException {
        long startNanos = System.nanoTime();
        while (true) {
            boolean met = condition.getAsBoolean();
            for (DemoMember member : members) {
                member.rethrowFailure();
            }
            if (met) {
                return;
            }
            if (stop.hasWaited(linger)) {
                throw new CommandFailure("stopped by a signal while it waited for " + what);
            }
            if (System.nanoTime() - startNanos > TIMEOUT.toNanos()) {
                throw new CommandFailure("waited " + Terminal.seconds(TIMEOUT) + " for " + what);
            }
            Thread.sleep(POLL_MILLIS);
        }
    }

    private long sum(ToLongFunction<DemoMember> figure) {
        return members.stream().mapToLong(figure).sum();
    }

    private long total(Counter counter) {
        return nodes.stream().mapToLong(node -> node.statistics().get(counter)).sum();
    }
}
