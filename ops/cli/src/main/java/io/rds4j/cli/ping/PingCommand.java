package io.rds4j.cli.ping;

import io.rds4j.AddressInUseException;
import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSelector;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.Converters;
import io.rds4j.cli.console.StandardOutput;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.node.Destinations;
import io.rds4j.cli.node.NodeOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "ping", description = "Time round trips to a node or a Linux kernel, as rds-ping does.", footer = """

        Examples:
          # Once a second, until Ctrl-C
          rds ping 10.0.0.2
          # A hundred quick pings of a node that has its own node port
          rds ping -c 100 -i 1ms 127.0.0.1@7001
          # Find out whether RDMA works, with no fall-back to TCP
          rds ping -c 3 --transport ib 10.0.0.2""")
@SuppressWarnings("NullAway.Init") // picocli sets the required parameter.
public final class PingCommand implements Callable<Integer> {
    @Option(
            names = "-c",
            paramLabel = "count",
            converter = Converters.Size.class,
            description = "Stop after this many pings. The default is endless.")
    long count;

    @Option(
            names = "-i",
            paramLabel = "interval",
            description = "The time between pings: seconds, or ending in ms or us. Default: 1.")
    Duration interval = Duration.ofSeconds(1);

    @Option(
            names = "-I",
            paramLabel = "source",
            description = "The local host[@nodePort]. The default is the address that routing picks.")
    @Nullable
    NodeAddress source;

    @Option(
            names = "-n",
            paramLabel = "sockets",
            converter = Converters.Size.class,
            description = "Sockets, and so the most pings unanswered at once: 1 to 32. Default: 8.")
    long sockets = 8;

    @Option(names = "-Q", paramLabel = "tos", description = "Type of service, 0 to 255. Default: 0.")
    long typeOfService;

    @Parameters(paramLabel = "destination", description = "The host[@nodePort] to ping.")
    NodeAddress destination;

    @Mixin
    NodeOptions nodeOptions = new NodeOptions();

    private final StopSignal stop;

    public PingCommand(StopSignal stop) {
        this.stop = stop;
    }

    @Override
    public Integer call() throws IOException {
        Converters.inRange("-Q", typeOfService, 0, 255);
        Converters.inRange("-n", sockets, 1, 32);
        InetAddress target = resolveDestination();
        try (RdsNode node = openNode(target);
                RdsSelector selector = node.openSelector()) {
            NodeAddress literal = new NodeAddress(target.getHostAddress(), destination.nodePort());
            Pinger pinger = new Pinger(
                    node,
                    selector,
                    literal,
                    (int) sockets,
                    (int) typeOfService,
                    stop,
                    new StandardOutput(stop)::println);
            node.start();
            try {
                if (!pinger.run(new PingSchedule(count, interval, System.nanoTime()))) {
                    throw new CommandFailure("no reply from " + destination
                            + Destinations.lastFailure(node, literal)
                                    .map(text -> ": " + text)
                                    .orElse(""));
                }
            } finally {
                node.close(Duration.ZERO); // Unanswered pings are not worth a wait or a warning.
            }
        }
        return ExitCode.OK;
    }

    /** Prefers an address that the source can reach, for a name that has both IPv4 and IPv6. */
    private InetAddress resolveDestination() throws CommandFailure {
        List<InetAddress> addresses = Destinations.resolve(destination);
        Class<?> family = (source == null ? addresses : Destinations.lookUp(source))
                .get(0)
                .getClass();
        return addresses.stream()
                .filter(family::isInstance)
                .findFirst()
                .orElseThrow(() -> CommandFailure.usage("-I and the destination must both be IPv4 or both be IPv6"));
    }

    private RdsNode openNode(InetAddress target) throws IOException {
        if (source != null && source.nodePort() != NodeAddress.DEFAULT_NODE_PORT) {
            return nodeOptions.build(source);
        }
        String host = source == null ? Destinations.sourceFor(target).getHostAddress() : source.host();
        // A kernel connects back only to the default port, so prefer that port. If the destination is this machine, the
        // port belongs to the destination: holding it would make us answer our own pings.
        if (destination.nodePort() == NodeAddress.DEFAULT_NODE_PORT && !Destinations.isThisMachine(target)) {
            try {
                return nodeOptions.buildIfFree(new NodeAddress(host, NodeAddress.DEFAULT_NODE_PORT));
            } catch (AddressInUseException taken) {
                // Any port will do for an rds4j node, and for a kernel that does not need to connect back.
            }
        }
        return nodeOptions.build(new NodeAddress(host, 0));
    }
}
