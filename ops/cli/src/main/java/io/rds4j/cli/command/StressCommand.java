package io.rds4j.cli.command;

import io.rds4j.InvalidAddressException;
import io.rds4j.NodeAddress;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.Converters;
import io.rds4j.cli.console.Converters.Size;
import io.rds4j.cli.console.StandardOutput;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.console.Terminal;
import io.rds4j.cli.node.Destinations;
import io.rds4j.cli.node.NodeOptions;
import io.rds4j.cli.stress.Console;
import io.rds4j.cli.stress.ReportOptions;
import io.rds4j.cli.stress.Stress;
import io.rds4j.cli.stress.Timing;
import io.rds4j.cli.stress.wire.Field;
import io.rds4j.cli.stress.wire.Options;
import io.rds4j.cli.stress.wire.StressException;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.time.Duration;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

/** The flags of {@code rds-stress}. Those that belong to the options block are read by name, through {@link Field}. */
@Command(
        name = "stress",
        sortOptions = false,
        abbreviateSynopsis = true,
        description = "Load a node or a Linux kernel with requests and acks, as either side of rds-stress.",
        footer = """

        Start the passive side first. The active side chooses the settings. Numbers may
        end in k, m or g.

        Examples:
          # The passive side
          rds stress -r 10.0.0.2
          # The active side: 4 tasks with 8 requests in flight each, checked, for 10 s
          rds stress -r 10.0.0.1 -s 10.0.0.2 -t 4 -d 8 -v -T 10
          # With 1 MiB of RDMA for each request, and only the summary
          rds stress -s 10.0.0.2 -D 1m -T 10 -z""")
@SuppressWarnings("NullAway.Init") // picocli sets the spec.
final class StressCommand implements Callable<Integer> {
    private static final String WILDCARD = "0.0.0.0";
    private static final Set<Field> ADDRESSES = EnumSet.of(Field.ACTIVE_ADDRESS, Field.PASSIVE_ADDRESS);
    private static final Set<Field> FOR_RDMA = EnumSet.of(
            Field.USE_ONCE,
            Field.GET_MR,
            Field.FENCE,
            Field.CACHE_REGIONS,
            Field.KEY_METER,
            Field.RDMA_MODE,
            Field.RDMA_BUFFERS,
            Field.RDMA_ALIGNMENT);

    /** A switch that is written as a number. */
    static final class Bit implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            if (!text.matches("[01]")) {
                throw new TypeConversionException("'" + text + "' is not 0 or 1");
            }
            return Long.valueOf(text);
        }
    }

    /** Replaces the usual error for a colon, whose advice to add brackets is wrong for this IPv4-only protocol. */
    static final class Host implements ITypeConverter<NodeAddress> {
        @Override
        public NodeAddress convert(String text) {
            try {
                return NodeAddress.parse(text);
            } catch (InvalidAddressException malformed) {
                throw new TypeConversionException(
                        text.contains(":")
                                ? Terminal.quote(text)
                                        + " is not host[@nodePort]; the protocol is IPv4 only, and -p gives the port"
                                : malformed.getMessage());
            }
        }
    }

    @Option(
            names = {"-r", "--recv-addr"},
            paramLabel = "addr",
            converter = Host.class,
            description =
                    "The local host[@nodePort]. The passive side's default is loopback, and 0.0.0.0 is every address.")
    @Nullable
    NodeAddress local;

    @Option(
            names = {"-s", "--send-addr"},
            paramLabel = "addr",
            converter = Host.class,
            description = "Be the active side, towards this host[@nodePort].")
    @Nullable
    NodeAddress passive;

    @Option(
            names = {"-p", "--port"},
            paramLabel = "port",
            converter = Size.class,
            description = "The control port. Tasks use the RDS ports above it. Default: 4000.")
    long port = 4000;

    @Option(
            names = {"-t", "--tasks"},
            paramLabel = "tasks",
            converter = Size.class,
            description = "Tasks on each side. Default: 1.")
    long tasks;

    @Option(
            names = {"-d", "--depth"},
            paramLabel = "depth",
            converter = Size.class,
            description = "Outstanding requests for each pair of tasks. Default: 1.")
    long depth;

    @Option(
            names = {"-q", "--req-bytes"},
            paramLabel = "bytes",
            converter = Size.class,
            description = "Request size. Default: 1024.")
    long requestBytes;

    @Option(
            names = {"-a", "--ack-bytes"},
            paramLabel = "bytes",
            converter = Size.class,
            description = "Ack size. Default: 63.")
    long ackBytes;

    @Option(
            names = {"-T", "--time"},
            paramLabel = "seconds",
            converter = Size.class,
            description = "Measured run time. The default, 0, is endless.")
    long runSeconds;

    @Option(
            names = {"-Q", "--tos"},
            paramLabel = "tos",
            converter = Size.class,
            description = "Type of service, 0 to 255.")
    long typeOfService;

    @Option(
            names = {"-o", "--one-way"},
            description = "Only the active side sends requests.")
    boolean oneWay;

    @Option(
            names = {"-v", "--verify"},
            description = "Fill and check payloads and RDMA data.")
    boolean verify;

    @Option(
            names = {"-D", "--rdma-bytes"},
            paramLabel = "bytes",
            converter = Size.class,
            description = "RDMA size for each request. Default: 0.")
    long rdmaBytes;

    @Option(
            names = {"-I", "--rdma-buffers"},
            paramLabel = "count",
            converter = Size.class,
            description = "Buffers of that size in each RDMA. Default: 1.")
    long rdmaBuffers;

    @Option(
            names = {"-M", "--rdma-mode"},
            paramLabel = "mode",
            converter = Size.class,
            description = "RDMA mode: 0 alternates, 1 reads, 2 writes.")
    long rdmaMode;

    @Option(
            names = {"-z", "--report-summary"},
            description = "Print only the summary.")
    boolean summaryOnly;

    @Option(
            names = {"-V", "--trace"},
            description = "Trace every message.")
    boolean trace;

    @Option(
            names = {"-c", "--report-cpu"},
            description = "Measure this machine's CPU use.")
    boolean cpu;

    @Option(
            names = "--rdma-use-once",
            paramLabel = "0|1",
            converter = Bit.class,
            description = "Regions end by themselves after one use.")
    long useOnce;

    @Option(
            names = "--rdma-use-get-mr",
            paramLabel = "0|1",
            converter = Bit.class,
            description = "Make each region before its send.")
    long getMr;

    @Option(
            names = "--rdma-cache-mrs",
            paramLabel = "0|1",
            converter = Bit.class,
            description = "Keep each slot's region for the whole run.")
    long cacheRegions;

    @Option(
            names = "--rdma-use-fence",
            paramLabel = "0|1",
            converter = Bit.class,
            description = "A kernel's ack waits for its read, as ours always does. Default: 1.")
    long fence;

    @Option(
            names = "--rdma-use-notify",
            paramLabel = "0|1",
            converter = Bit.class,
            description = "No effect: we always check each RDMA's status.")
    long notify;

    @Option(
            names = "--rdma-alignment",
            paramLabel = "bytes",
            converter = Size.class,
            description = "Start the RDMA buffers this far past a page boundary.")
    long alignment;

    @Option(names = "--rdma-key-o-meter", description = "Report how soon region keys come back.")
    boolean keyMeter;

    @Option(
            names = "--use-cong-monitor",
            paramLabel = "0|1",
            converter = Bit.class,
            description = "Use the congestion monitor. Default: 1.")
    long congestionMonitor;

    @Option(
            names = "--connect-retries",
            paramLabel = "count",
            converter = Size.class,
            description = "Try the control port again, once a second.")
    long connectRetries;

    @Option(names = "--show-params", description = "Print the options.")
    boolean showParams;

    @Option(names = "--show-perfdata", description = "Print the node's counters with each row.")
    boolean showPerfdata;

    @Option(names = "--show-histogram", description = "Print a histogram of round trips at the end.")
    boolean histogram;

    @Option(
            names = "--show-outliers",
            paramLabel = "usec",
            converter = Size.class,
            description = "Print each round trip that takes this long.")
    long outlierMicros = ReportOptions.NO_OUTLIERS;

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            description = "Fail when the peer is silent for this long. Default: 30.")
    Duration timeout = Duration.ofSeconds(30);

    @Mixin
    NodeOptions nodeOptions = new NodeOptions();

    @Spec
    CommandSpec spec;

    private final StopSignal stop;

    /** Tests replace it, to avoid the real standard output. */
    Console console;

    StressCommand(StopSignal stop) {
        this.stop = stop;
        console = standardConsole(stop);
    }

    @Override
    public Integer call() throws IOException {
        checkFlags();
        Map<Field, Long> chosen = chosen();
        ReportOptions reporting = new ReportOptions(cpu, histogram, outlierMicros);
        Stress stress = new Stress(nodeOptions::build, Timing.standard(timeout), reporting, console);
        stop.wakeWith(stress::stop);
        if (stop.isRequested()) {
            return ExitCode.OK;
        }
        NodeAddress self = local == null ? null : ipv4("-r", local, Destinations.lookUp(local), passive == null);
        if (passive == null) {
            chosen.remove(Field.BASE_PORT);
            warnUnused(chosen.keySet(), "on the passive side, which takes its settings from the active one");
            Converters.inRange("-p", port, 0, 65_534);
            checkCanOpen(self == null ? new NodeAddress("127.0.0.1", NodeAddress.DEFAULT_NODE_PORT) : self);
            nodeOptions.serveMetrics();
            stress.passive(self, (int) port);
        } else {
            Options options = options(chosen);
            if (rdmaBytes == 0) {
                chosen.keySet().retainAll(FOR_RDMA);
                warnUnused(chosen.keySet(), "without -D");
            }
            NodeAddress peer = ipv4("-s", passive, Destinations.resolve(passive), false);
            checkCanOpen(new NodeAddress(self == null ? WILDCARD : self.host(), 0));
            nodeOptions.serveMetrics();
            stress.active(options, self, peer);
        }
        return ExitCode.OK;
    }

    /** Reports a bad adapter or a port in use now, since the real node opens only when a run begins. */
    private void checkCanOpen(NodeAddress address) throws IOException {
        if (address.host().equals(WILDCARD)) {
            nodeOptions.checkCanOpenAnywhere();
        } else {
            nodeOptions.checkCanOpen(address);
        }
    }

    private void checkFlags() throws IOException {
        if (passive == null && local != null && local.nodePort() == 0) {
            throw CommandFailure.usage("the passive side's node port cannot be 0, since the active side must name it");
        }
        Converters.checkPositive("--timeout", timeout);
        nodeOptions.checkSettings();
    }

    /** Returns the fields of the options block that the command line sets. */
    private Map<Field, Long> chosen() {
        Map<Field, Long> chosen = new EnumMap<>(Field.class);
        for (OptionSpec option : spec.commandLine().getParseResult().matchedOptions()) {
            for (Field field : Field.values()) {
                if (field.flag().equals(option.names()[0]) && !ADDRESSES.contains(field)) {
                    Object value = option.getValue();
                    chosen.put(field, value instanceof Long number ? number : Boolean.TRUE.equals(value) ? 1L : 0L);
                }
            }
        }
        chosen.remove(Field.ACK_BYTES, 0L); // To rds-tools 2.3, -a 0 is the default.
        return chosen;
    }

    private static Options options(Map<Field, Long> chosen) throws CommandFailure {
        try {
            return Options.of(chosen);
        } catch (StressException refused) {
            throw CommandFailure.usage(String.valueOf(refused.getMessage()));
        }
    }

    private static void warnUnused(Set<Field> fields, String where) {
        if (!fields.isEmpty()) {
            List<String> flags = fields.stream().map(Field::flag).toList();
            System.err.println("warning: " + String.join(", ", flags) + (flags.size() == 1 ? " has" : " have")
                    + " no effect " + where);
        }
    }

    private static NodeAddress ipv4(String flag, NodeAddress node, List<InetAddress> addresses, boolean mayBeWildcard)
            throws CommandFailure {
        InetAddress address = addresses.stream()
                .filter(Inet4Address.class::isInstance)
                .findFirst()
                .orElseThrow(() -> CommandFailure.usage(flag + " must be IPv4, as the protocol's addresses are"));
        if ((address.isAnyLocalAddress() && !mayBeWildcard) || address.isMulticastAddress()) {
            throw CommandFailure.usage(flag + " must be one host, not " + node);
        }
        return new NodeAddress(address.getHostAddress(), node.nodePort());
    }

    private static Console standardConsole(StopSignal stop) {
        StandardOutput out = new StandardOutput(stop);
        return new Console() {
            @Override
            public void print(String line) throws CommandFailure {
                out.println(line);
            }

            @Override
            public void note(String line) {
                System.err.println(line);
            }
        };
    }
}
