package io.rds4j.cli.settings;

import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.cli.console.Converters;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** One node setting. Its file key, variable, flag and help text all come from here. */
public final class Setting<T> {
    static final String VARIABLE_PREFIX = "RDS4J_";

    private static final List<Setting<?>> ALL = new ArrayList<>();
    private static final String TIME = "a time such as 500ms, 10s or 10m";
    private static final String RANGES = "a list of IP addresses and ranges with commas between";
    private static final String FILE = "the name of a file";

    /** Kept as text, since the command decides whether the address has an RDS port. */
    public static final Setting<String> BIND = row("bind", "ADDR", "", "an address", text -> text);

    public static final Setting<NodeAddress> ADVERTISE =
            row("advertise", "HOST[@nodePort]", "Where peers reach this node.", "HOST[@nodePort]", NodeAddress::parse);
    public static final Setting<String> NAME = row(
            "name",
            "NAME",
            "What peers know it by, across restarts.",
            "a name of 1 to 255 bytes with no control characters",
            ValueParsers::nodeName);
    public static final Setting<String> TRANSPORT = row(
            "transport",
            "auto|tcp|ib",
            "auto uses RDMA where it can, else TCP.",
            "auto, tcp or ib",
            ValueParsers::transport);
    public static final Setting<String> ADAPTER =
            row("adapter", "NAME", "From 'rds devices'. soft needs no device.", "an adapter's name", text -> text);
    public static final Setting<List<String>> ALLOW = row(
            "allow",
            "RANGE[,RANGE...]",
            "Link only with these, such as 10.0.0.0/8.",
            RANGES,
            ValueParsers::list,
            (builder, ranges) -> ranges.forEach(builder::allow));
    public static final Setting<Path> SECRET_FILE =
            row("secret-file", "FILE", "Require the cluster secret in this file.", FILE, Path::of);
    public static final Setting<List<String>> TRUSTED_KERNELS = row(
            "trusted-kernels",
            "RANGE[,RANGE...]",
            "Kernels that need no secret.",
            RANGES,
            ValueParsers::list,
            (builder, ranges) -> ranges.forEach(builder::trustKernel));
    public static final Setting<Path> TLS_CERT =
            row("tls-cert", "PEM", "Require mutual TLS, with this certificate.", FILE, Path::of);
    public static final Setting<Path> TLS_KEY = row("tls-key", "PEM", "Its private key.", FILE, Path::of);
    public static final Setting<Path> TLS_CA =
            row("tls-ca", "PEM", "Who may sign peers' certificates.", FILE, Path::of);
    public static final Setting<Duration> FORGET_TIME = row(
            "forget-time",
            "TIME",
            "Give up an unreachable peer. Default: 10m.",
            TIME + ", above 0 and up to ten years",
            Converters::time,
            RdsNode.Builder::forgetTime);
    public static final Setting<Duration> SILENCE_LIMIT = row(
            "silence-limit",
            "TIME",
            "Notice a silent link. Default: 10s.",
            TIME + ", from 100ms to 1d",
            Converters::time,
            RdsNode.Builder::silenceLimit);
    public static final Setting<Duration> LINGER = row(
            "linger",
            "TIME",
            "Drain this long on a signal. Default: 5s.",
            TIME + ", up to ten years",
            Converters::time);
    public static final Setting<Long> MEMORY_LIMIT = row(
            "memory-limit",
            "SIZE",
            "For queued datagrams. Default: 256MiB.",
            "a size from 8MiB to 16GiB",
            ValueParsers::size,
            RdsNode.Builder::memoryLimit);
    public static final Setting<Boolean> BUSY_POLL =
            row("busy-poll", "", "Spend a core to cut latency.", "true or false", ValueParsers::bool, (builder, on) -> {
                if (on) {
                    builder.busyPoll();
                }
            });
    public static final Setting<Optional<Integer>> IO_THREADS = row(
            "io-threads",
            "N",
            "Threads that read. Default: auto.",
            "auto, or a whole number from 1 to 256",
            text -> text.equalsIgnoreCase("auto") ? Optional.empty() : Optional.of(Integer.parseInt(text)),
            (builder, count) -> count.ifPresent(builder::ioThreads));
    public static final Setting<Optional<InetSocketAddress>> METRICS = row(
            "metrics",
            "HOST:PORT",
            "Serve /metrics and /health there.",
            "HOST:PORT, such as 127.0.0.1:9464 or [::1]:9464, or off",
            ValueParsers::listener);
    public static final Setting<Integer> METRICS_PEERS = row(
            "metrics-peers",
            "N",
            "Add series for up to N peers. Default: 0.",
            "a number from 0 to " + ValueParsers.MAX_PEERS,
            ValueParsers::peerCount);

    private final String key;
    private final String label;
    private final String help;
    final String accepted;
    final Function<String, T> reader;
    final BiConsumer<RdsNode.Builder, T> setter;

    private Setting(
            String key,
            String label,
            String help,
            String accepted,
            Function<String, T> reader,
            BiConsumer<RdsNode.Builder, T> setter) {
        this.key = key;
        this.label = label;
        this.help = help;
        this.accepted = accepted;
        this.reader = reader;
        this.setter = setter;
    }

    /** Adds a setting that the caller must apply, because its effect depends on other settings. */
    private static <T> Setting<T> row(
            String key, String label, String help, String accepted, Function<String, T> reader) {
        return row(key, label, help, accepted, reader, (builder, value) -> {});
    }

    private static <T> Setting<T> row(
            String key,
            String label,
            String help,
            String accepted,
            Function<String, T> reader,
            BiConsumer<RdsNode.Builder, T> setter) {
        Setting<T> setting = new Setting<>(key, label, help, accepted, reader, setter);
        ALL.add(setting);
        return setting;
    }

    public static List<Setting<?>> all() {
        return Collections.unmodifiableList(ALL);
    }

    public String key() {
        return key;
    }

    public String flag() {
        return "--" + key;
    }

    public String variable() {
        return VARIABLE_PREFIX + key.toUpperCase(Locale.ROOT).replace('-', '_');
    }

    /** Returns what the help calls the value. A switch has none. */
    public String label() {
        return label;
    }

    /** Returns whether its value has commas between its parts, so that its flag may be repeated. */
    public boolean isList() {
        return accepted.equals(RANGES);
    }

    public String help() {
        return help;
    }
}
