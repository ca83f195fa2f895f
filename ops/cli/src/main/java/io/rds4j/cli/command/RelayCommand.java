package io.rds4j.cli.command;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.Converters;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.console.Terminal;
import io.rds4j.cli.node.Destinations;
import io.rds4j.cli.node.NodeOptions;
import io.rds4j.samples.chat.Text;
import io.rds4j.samples.relay.Relay;
import io.rds4j.samples.relay.Target;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Runs the sample in {@code io.rds4j.samples.relay}. */
@Command(name = "relay", description = "A sample: copy each datagram of a port to several targets.", footer = """

        Examples:
          # Fan out to two receivers
          rds relay --bind 10.0.0.1:4000 --to 10.0.0.2:4000 --to 10.0.0.3:4000
          # In over TCP, and out over the soft RDMA adapter
          rds relay --bind 127.0.0.1@7000:4000 --transport tcp \\
              --to 127.0.0.1@7001:4000 --out-transport ib --out-adapter soft
          # Lose nothing in an outage of up to five minutes
          rds relay --bind 10.0.0.1:4000 --to 10.0.0.2:4000 --patience 300""")
@SuppressWarnings("NullAway.Init") // picocli sets the required options.
final class RelayCommand implements Callable<Integer> {
    /** Each target may hold 2 MiB, and this many fit in a node's default send memory. */
    private static final int MAX_TARGETS = 32;

    @Option(names = "--bind", required = true, paramLabel = "ADDR", description = "The port to read.")
    RdsAddress bind;

    @Option(names = "--to", required = true, paramLabel = "ADDR", description = "A target. Repeat it for more.")
    List<RdsAddress> to;

    @Option(
            names = "--patience",
            paramLabel = "SECONDS",
            description = "Skip a target that has had no link for this long. Default: 10.")
    Duration downTimeout = Duration.ofSeconds(10);

    @Option(names = "--out-bind", paramLabel = "HOST[@nodePort]", description = "Forward from a second node, here.")
    @Nullable
    NodeAddress outBind;

    @Option(names = "--out-transport", paramLabel = "auto|tcp|ib", description = "The second node's transport.")
    NodeOptions.@Nullable Transport outTransport;

    @Option(names = "--out-adapter", paramLabel = "NAME", description = "The second node's RDMA adapter.")
    @Nullable
    String outAdapter;

    @Mixin
    NodeOptions nodeOptions = new NodeOptions();

    private final StopSignal stop;

    RelayCommand(StopSignal stop) {
        this.stop = stop;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        checkOptions();
        try (RdsNode in = nodeOptions.build(bind.node());
                RdsNode second = buildSecondNode()) {
            RdsNode out = Objects.requireNonNullElse(second, in);
            checkTargets(List.of(bind.node(), in.address(), out.address()));
            RdsSocket socket = in.bind(bind.port());
            Relay relay = new Relay(socket, out, to, downTimeout, RelayCommand::say);
            var registry = nodeOptions.registry();
            if (registry.isPresent()) { // A lambda would load Micrometer even without --metrics.
                RelayMeters.bind(relay.targets(), registry.get());
            }
            in.start();
            out.start();
            Terminal.ready(bind.node(), bind.port() == 0, socket.localAddress());
            while (!stop.isRequested()) {
                relay.step();
            }
            relay.drain(nodeOptions.linger());
            return summarize(relay.received(), relay.targets());
        }
    }

    private void checkOptions() throws CommandFailure {
        Converters.checkPositive("--patience", downTimeout);
        if (to.size() > MAX_TARGETS) {
            throw CommandFailure.usage("--to may be given at most " + MAX_TARGETS + " times");
        }
        if (outAdapter != null && outTransport == NodeOptions.Transport.TCP) {
            throw CommandFailure.usage("--out-adapter names an RDMA device, so it cannot go with --out-transport tcp");
        }
    }

    private @Nullable RdsNode buildSecondNode() throws IOException {
        if (outTransport == null && outAdapter == null) {
            return outBind == null ? null : nodeOptions.build(outBind);
        }
        return nodeOptions
                .over(Objects.requireNonNullElse(outTransport, NodeOptions.Transport.AUTO), outAdapter)
                .build(Objects.requireNonNullElse(
                        outBind, new NodeAddress(bind.node().host(), 0)));
    }

    private void checkTargets(List<NodeAddress> own) throws IOException {
        for (int i = 0; i < to.size(); i++) {
            RdsAddress target = to.get(i);
            Destinations.checkPorts("--to", target);
            for (NodeAddress node : own) {
                if (leadsTo(target.node(), node)) {
                    throw CommandFailure.usage("--to " + target + " is this relay's own node, which would be a loop");
                }
            }
            for (RdsAddress earlier : to.subList(0, i)) {
                if (earlier.port() == target.port() && leadsTo(target.node(), earlier.node())) {
                    throw CommandFailure.usage("--to " + target + " repeats " + earlier);
                }
            }
        }
    }

    private static boolean leadsTo(NodeAddress target, NodeAddress node) throws IOException {
        try {
            boolean wildcard = Destinations.lookUp(node).get(0).isAnyLocalAddress();
            return wildcard
                    ? Destinations.isThisMachine(Destinations.lookUp(target).get(0))
                            && Destinations.areSameNode(new NodeAddress(target.host(), node.nodePort()), target)
                    : Destinations.areSameNode(node, target);
        } catch (CommandFailure unknownHost) {
            return target.equals(node); // The name may appear later. Until then the target is merely down.
        }
    }

    private static int summarize(long received, List<Target> targets) throws CommandFailure {
        say(received + " received");
        targets.forEach(target -> say(target.describe()));
        long givenUp = targets.stream().mapToLong(Target::abandoned).sum();
        if (givenUp > 0) {
            throw new CommandFailure("gave up " + Terminal.count(givenUp, "datagram") + " while stopping");
        }
        return ExitCode.OK;
    }

    private static void say(String line) {
        System.err.writeBytes(("rds relay: " + Text.printable(line) + "\n").getBytes(StandardCharsets.UTF_8));
    }
}
