package io.rds4j.cli.node;

import io.micrometer.core.instrument.MeterRegistry;
import io.rds4j.AddressInUseException;
import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.TransportKind;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.metrics.MetricsEndpoint;
import io.rds4j.cli.settings.RawValue;
import io.rds4j.cli.settings.SecretFile;
import io.rds4j.cli.settings.Setting;
import io.rds4j.cli.settings.Settings;
import io.rds4j.cli.settings.SmallFiles;
import io.rds4j.cli.tls.PemWatch;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** Opens a command's nodes as the user's settings say. {@link NodeFlags} gives the flags to each command that has one. */
public final class NodeOptions {
    /** Half of Docker's time between SIGTERM and SIGKILL, which leaves time to report what was not delivered. */
    static final Duration DEFAULT_LINGER = Duration.ofSeconds(5);

    private static final NodeAddress ANY_LOOPBACK_PORT = new NodeAddress("127.0.0.1", 0);
    private static final List<Setting<Path>> TLS_FILES = List.of(Setting.TLS_CERT, Setting.TLS_KEY, Setting.TLS_CA);

    public enum Transport {
        AUTO,
        TCP,
        IB;

        public static Transport parse(String text) {
            try {
                return valueOf(text.toUpperCase(Locale.ROOT));
            } catch (IllegalArgumentException unknown) {
                throw new TypeConversionException("'" + text + "' is not auto, tcp or ib");
            }
        }
    }

    /** What all the nodes of one command have in common. */
    private static final class Shared {
        Settings settings = Settings.NONE;
        Monitoring monitoring = new Monitoring(Settings.NONE, () -> false);

        @Nullable
        NodeAddress advertised;

        boolean hasNode;
        boolean announcedSecret;
    }

    @Option(names = "--config", paramLabel = "FILE", description = "Take node settings from this properties file.")
    @Nullable
    String config;

    public Transport transport = Transport.AUTO;

    @Nullable
    public String adapter;

    private final Shared shared;

    public NodeOptions() {
        this(new Shared());
    }

    private NodeOptions(Shared shared) {
        this.shared = shared;
    }

    void use(Settings settings, @Nullable NodeAddress advertised, StopSignal stop) {
        shared.settings = settings;
        shared.monitoring = new Monitoring(settings, stop::isRequested);
        shared.advertised = advertised;
        stop.allow(linger());
        transport = settings.get(Setting.TRANSPORT).map(Transport::parse).orElse(Transport.AUTO);
        // Otherwise there would be no way to try TCP without editing the file that names an adapter.
        boolean overruled = transport == Transport.TCP && settings.overrides(Setting.TRANSPORT, Setting.ADAPTER);
        adapter = overruled ? null : settings.get(Setting.ADAPTER).orElse(null);
    }

    /** Begins to serve metrics, if they are wanted. Building a node does this too. */
    public void serveMetrics() throws CommandFailure {
        var unused = shared.monitoring.endpoint();
    }

    /** Returns where a command's own meters go. Without {@code --metrics} it is empty, and Micrometer is never loaded. */
    public Optional<MeterRegistry> registry() throws CommandFailure {
        Optional<MetricsEndpoint> endpoint = shared.monitoring.endpoint();
        return endpoint.isEmpty()
                ? Optional.empty()
                : Optional.of(endpoint.get().registry());
    }

    /** Returns these options with another transport and adapter. */
    public NodeOptions over(Transport other, @Nullable String otherAdapter) {
        NodeOptions options = new NodeOptions(shared);
        options.transport = other;
        options.adapter = otherAdapter;
        return options;
    }

    public boolean usesTls() {
        return TLS_FILES.stream().anyMatch(file -> shared.settings.get(file).isPresent());
    }

    /** Returns how long a command that was told to stop may go on delivering what it has accepted. */
    public Duration linger() {
        return shared.settings.get(Setting.LINGER).orElse(DEFAULT_LINGER);
    }

    /** Only a command's first node gets the name and the advertised address, or peers would confuse the nodes. */
    public RdsNode.Builder builder(NodeAddress address) throws CommandFailure {
        check();
        RdsNode.Builder builder = RdsNode.builder().linger(linger());
        shared.settings.applyTo(builder);
        if (shared.hasNode || shared.advertised == null) {
            builder.address(address);
        } else {
            builder.address(address, withNodePort(shared.advertised, address));
        }
        if (!shared.hasNode) {
            shared.settings.get(Setting.NAME).ifPresent(builder::name);
        }
        if (transport != Transport.AUTO) {
            builder.transport(transport == Transport.IB ? TransportKind.IB : TransportKind.TCP);
        }
        if (adapter != null) {
            builder.adapter(adapter);
        }
        return builder;
    }

    /** If the advertised address has no node port, uses the bound one, which may differ from the default. */
    private static NodeAddress withNodePort(NodeAddress advertised, NodeAddress bound) {
        return advertised.nodePort() == NodeAddress.DEFAULT_NODE_PORT
                ? new NodeAddress(advertised.host(), bound.nodePort())
                : advertised;
    }

    private void check() throws CommandFailure {
        Settings settings = shared.settings;
        if (adapter != null && transport == Transport.TCP) {
            throw CommandFailure.usage("--adapter names an RDMA device, so it cannot go with --transport tcp"
                    + settings.sources(Setting.ADAPTER, Setting.TRANSPORT));
        }
        if (settings.get(Setting.TRUSTED_KERNELS).isPresent()
                && (usesTls() || settings.get(Setting.SECRET_FILE).isEmpty())) {
            throw CommandFailure.usage("--trusted-kernels needs --secret-file, and cannot go with TLS"
                    + settings.sources(Setting.TRUSTED_KERNELS, Setting.TLS_CERT));
        }
        if (!usesTls()) {
            return;
        }
        if (TLS_FILES.stream().anyMatch(file -> settings.get(file).isEmpty())) {
            throw CommandFailure.usage("TLS needs all of --tls-cert, --tls-key and --tls-ca"
                    + settings.sources(Setting.TLS_CERT, Setting.TLS_KEY, Setting.TLS_CA));
        }
        if (transport == Transport.IB || adapter != null) {
            throw CommandFailure.usage("RDMA is not encrypted, so TLS cannot go with --transport ib or --adapter"
                    + settings.sources(Setting.TLS_CERT, Setting.TRANSPORT, Setting.ADAPTER));
        }
        for (Setting<Path> file : TLS_FILES) {
            if (!SmallFiles.exists(path(file))) {
                RawValue name = settings.given(file).orElseThrow();
                throw new CommandFailure(name.where()
                        + (name.text().contains("PRIVATE KEY")
                                ? ": give the name of a file, and not the key itself"
                                : ": there is no file " + path(file)));
            }
        }
    }

    private Path path(Setting<Path> file) {
        return shared.settings.get(file).orElseThrow();
    }

    /** Like {@link #build}, but throws {@link AddressInUseException} unchanged. */
    public RdsNode buildIfFree(NodeAddress address) throws IOException {
        RdsNode.Builder builder = builder(address);
        Optional<PemWatch> files = addTls(builder);
        Optional<SecretFile> secret = addSecret(builder);
        Optional<MetricsEndpoint> metrics = shared.monitoring.endpoint();
        RdsNode node = builder.build();
        metrics.ifPresent(endpoint -> endpoint.watch(node));
        shared.hasNode = true;
        files.ifPresent(watch -> watch.start(node::rotateTls));
        secret.ifPresent(file -> file.watch(node));
        return node;
    }

    /** Makes a node that is not yet started. */
    public RdsNode build(NodeAddress address) throws IOException {
        try {
            return buildIfFree(address);
        } catch (AddressInUseException taken) {
            throw explain(taken, address);
        }
    }

    /** Fails as {@link #build} would, for a command that needs its node only later. */
    public void checkCanOpen(NodeAddress address) throws IOException {
        try {
            builderWithFiles(address).build().close();
        } catch (AddressInUseException taken) {
            throw explain(taken, address);
        }
    }

    /** Fails unless a node could be built on some IPv4 address of this machine, for a command that cannot yet tell which. */
    public void checkCanOpenAnywhere() throws IOException {
        try {
            checkCanOpen(ANY_LOOPBACK_PORT);
        } catch (IOException failure) {
            // Only an RDMA device can suit one address and not another.
            boolean needsDevice = adapter != null || transport == Transport.IB;
            if (!needsDevice || Destinations.ownIpv4Hosts().stream().noneMatch(this::canBuildOn)) {
                throw failure;
            }
        }
    }

    private boolean canBuildOn(String host) {
        try {
            checkCanOpen(new NodeAddress(host, 0));
            return true;
        } catch (IOException unsuitable) {
            return false;
        }
    }

    /** Checks the settings and their files as {@link #build} would, but opens no port or device. */
    public void checkSettings() throws IOException {
        var unused = builderWithFiles(ANY_LOOPBACK_PORT);
    }

    /** Returns whether settings came from a pipe, which another process cannot read again. Check them first. */
    public boolean usedPipe() {
        return shared.settings.usedPipe();
    }

    private RdsNode.Builder builderWithFiles(NodeAddress address) throws IOException {
        RdsNode.Builder builder = builder(address);
        var unused = addTls(builder);
        var unusedSecret = addSecret(builder);
        return builder;
    }

    private Optional<PemWatch> addTls(RdsNode.Builder builder) throws IOException {
        if (!usesTls()) {
            return Optional.empty();
        }
        PemWatch files = new PemWatch(path(Setting.TLS_CERT), path(Setting.TLS_KEY), path(Setting.TLS_CA));
        builder.tls(files.context());
        return Optional.of(files);
    }

    private Optional<SecretFile> addSecret(RdsNode.Builder builder) throws CommandFailure {
        Optional<RawValue> name = shared.settings.given(Setting.SECRET_FILE);
        if (name.isEmpty()) {
            return Optional.empty();
        }
        SecretFile file = new SecretFile(path(Setting.SECRET_FILE), name.get());
        file.applyTo(builder);
        if (!shared.announcedSecret) {
            shared.announcedSecret = true;
            file.announce();
        }
        return Optional.of(file);
    }

    private static CommandFailure explain(AddressInUseException taken, NodeAddress address) {
        return new CommandFailure(taken.getMessage() + "; " + ownNodePortHint(address), taken);
    }

    public static String ownNodePortHint(NodeAddress address) {
        return "each process needs a node port of its own, and " + new NodeAddress(address.host(), 0)
                + " picks a free one";
    }
}
