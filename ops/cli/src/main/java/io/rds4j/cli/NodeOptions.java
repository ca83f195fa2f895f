package io.rds4j.cli;

import io.rds4j.AddressInUseException;
import io.rds4j.InvalidAddressException;
import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.TransportKind;
import io.rds4j.cli.tls.PemWatch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options of every command that opens a node. */
final class NodeOptions {
    enum Transport {
        AUTO,
        TCP,
        IB;

        static Transport parse(String text) {
            try {
                return valueOf(text.toUpperCase(Locale.ROOT));
            } catch (IllegalArgumentException unknown) {
                throw new TypeConversionException("'" + text + "' is not auto, tcp or ib");
            }
        }
    }

    @Option(
            names = "--transport",
            paramLabel = "auto|tcp|ib",
            description = "The default, auto, uses RDMA where it can and TCP elsewhere. The others never fall back.")
    Transport transport = Transport.AUTO;

    @Option(
            names = "--adapter",
            paramLabel = "NAME",
            description = "The RDMA adapter to use, by a name from 'rds devices'. 'soft' needs no device.")
    @Nullable
    String adapter;

    @Option(
            names = "--allow",
            paramLabel = "RANGE[,RANGE...]",
            description = "Link only with these IP addresses or ranges, such as 10.0.0.0/8.")
    List<String> allowed = new ArrayList<>();

    @Option(
            names = "--tls-cert",
            paramLabel = "PEM",
            description = "Require mutual TLS, with this certificate and its chain. The three files may change later.")
    @Nullable
    Path certificate;

    @Option(names = "--tls-key", paramLabel = "PEM", description = "The certificate's private key.")
    @Nullable
    Path key;

    @Option(names = "--tls-ca", paramLabel = "PEM", description = "The authorities that may sign peers' certificates.")
    @Nullable
    Path authorities;

    /** Returns these options with another transport and adapter. */
    NodeOptions over(Transport other, @Nullable String otherAdapter) {
        NodeOptions options = new NodeOptions();
        options.transport = other;
        options.adapter = otherAdapter;
        options.allowed = allowed;
        return options;
    }

    boolean usesTls() {
        return certificate != null || key != null || authorities != null;
    }

    RdsNode.Builder builder(NodeAddress address) throws CommandFailure {
        RdsNode.Builder builder = RdsNode.builder().address(address);
        if (transport != Transport.AUTO) {
            builder.transport(transport == Transport.IB ? TransportKind.IB : TransportKind.TCP);
        }
        if (adapter != null) {
            if (transport == Transport.TCP) {
                throw CommandFailure.usage("--adapter names an RDMA device, so it cannot go with --transport tcp");
            }
            builder.adapter(adapter);
        }
        if (usesTls() && (certificate == null || key == null || authorities == null)) {
            throw CommandFailure.usage("TLS needs all of --tls-cert, --tls-key and --tls-ca");
        }
        if (usesTls() && (transport == Transport.IB || adapter != null)) {
            throw CommandFailure.usage("RDMA is not encrypted, so TLS cannot go with --transport ib or --adapter");
        }
        try {
            // An empty entry, as from a variable that is not set, must not leave the list empty and so allow all.
            allowed.stream()
                    .flatMap(list -> Stream.of(list.split(",", -1)))
                    .map(String::strip)
                    .forEach(builder::allow);
        } catch (InvalidAddressException malformed) {
            throw CommandFailure.usage("--allow has a " + malformed.getMessage());
        }
        return builder;
    }

    /** Does {@link #build}, and leaves a taken port to the caller. */
    RdsNode buildIfFree(NodeAddress address) throws IOException {
        RdsNode.Builder builder = builder(address);
        if (certificate == null || key == null || authorities == null) {
            return builder.build();
        }
        PemWatch files = new PemWatch(certificate, key, authorities);
        RdsNode node = builder.tls(files.context()).build();
        files.start(node::rotateTls);
        return node;
    }

    /** Makes a node that is not yet started. */
    RdsNode build(NodeAddress address) throws IOException {
        try {
            return buildIfFree(address);
        } catch (AddressInUseException taken) {
            throw new CommandFailure(taken.getMessage() + "; " + ownNodePortHint(address), taken);
        }
    }

    static String ownNodePortHint(NodeAddress address) {
        return "each process needs a node port of its own, and " + new NodeAddress(address.host(), 0)
                + " picks a free one";
    }
}
