package io.rds4j.cli.command;

import com.sun.security.auth.module.UnixSystem;
import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.Converters;
import io.rds4j.cli.console.Progress;
import io.rds4j.cli.console.Screen;
import io.rds4j.cli.console.StandardOutput;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.console.StoppableInput;
import io.rds4j.cli.console.Terminal;
import io.rds4j.cli.console.TransferGauge;
import io.rds4j.cli.node.Destinations;
import io.rds4j.cli.node.NodeOptions;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.Credential;
import io.rds4j.rpc.RpcClient;
import io.rds4j.samples.nfs.NfsClient;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.nio.file.FileSystemException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs the sample in {@code io.rds4j.samples.nfs}. */
@Command(
        name = "nfs",
        synopsisSubcommandLabel = "COMMAND",
        description = "A sample: get, put and list files on an NFSv3 server over RDMA.",
        footer = """

        Examples:
          rds nfs put 10.0.0.2:/export notes.txt < notes.txt
          rds nfs list 10.0.0.2:/export
          rds nfs get 10.0.0.2:/export notes.txt > copy.txt""")
final class NfsCommand implements Callable<Integer> {
    private static final int NOBODY = 65534;
    private static final int MAX_GROUPS = 16;

    private final StopSignal stop;

    NfsCommand(StopSignal stop) {
        this.stop = stop;
    }

    @Override
    public Integer call() throws CommandFailure {
        throw CommandFailure.usage("name get, put or list; see 'rds nfs --help'");
    }

    @Command(description = "Print a file.", footer = """

        Examples:
          rds nfs get 10.0.0.2:/export logs/today.log > today.log
          # With no RDMA device on this machine
          rds nfs get --adapter soft 10.0.0.2:/export notes.txt""")
    int get(
            @Mixin Export export,
            @Parameters(index = "1", paramLabel = "PATH", description = "The file, within the export.") String path)
            throws IOException {
        CountedOutput out = new CountedOutput(new FileOutputStream(FileDescriptor.out).getChannel());
        TransferGauge gauge = new TransferGauge();
        Progress progress = Progress.start(() -> gauge.describe(out.written.get(), 0), Screen.Use.OUTPUT);
        try (progress) {
            return run(export, "cannot write to standard output", client -> client.get(path, out));
        }
    }

    @Command(description = "Store standard input as a file.", footer = """

        Examples:
          rds nfs put 10.0.0.2:/export notes.txt < notes.txt
          tar c src | rds nfs put 10.0.0.2:/export backups/src.tar""")
    int put(
            @Mixin Export export,
            @Parameters(index = "1", paramLabel = "PATH", description = "The file, within the export.") String path)
            throws IOException {
        StoppableInput input = StoppableInput.standard();
        TransferGauge gauge = new TransferGauge();
        Progress progress = Progress.start(() -> gauge.describe(input.taken(), input.size()), Screen.Use.INPUT);
        try (progress) {
            // A signal interrupts this thread, which ends the input and keeps the file from being replaced.
            return run(export, "cannot read standard input", client -> client.put(path, input));
        }
    }

    @Command(description = "Print the names in a directory.", footer = """

        Examples:
          rds nfs list 10.0.0.2:/export
          rds nfs list 10.0.0.2:/export backups""")
    int list(
            @Mixin Export export,
            @Parameters(
                            index = "1",
                            arity = "0..1",
                            defaultValue = "/",
                            paramLabel = "PATH",
                            description = "The directory, within the export.")
                    String path)
            throws IOException {
        StandardOutput out = new StandardOutput(stop);
        return run(export, "cannot list", client -> client.list(path, name -> out.println(Terminal.printable(name))));
    }

    private int run(Export export, String localFailure, Job job) throws IOException {
        int slash = export.check();
        NodeAddress named = NodeAddress.parse(export.name.substring(0, slash - 1));
        InetAddress address = Destinations.resolve(named).get(0);
        NodeAddress host = new NodeAddress(address.getHostAddress(), NodeAddress.DEFAULT_NODE_PORT);
        RdsAddress server = new NodeAddress(host.host(), named.nodePort()).port((int) export.port);
        RpcClient.Builder clients = RpcClient.builder().credential(user()).timeout(export.timeout);
        stop.wakeWith(Thread.currentThread()::interrupt);
        try (RpcClient rdma = clients.open(export.carrier(address, named));
                RpcClient tcp = clients.open(Carrier.tcp())) {
            RdsAddress mount =
                    export.mountPort == null ? NfsClient.findMount(tcp, host) : host.port(export.mountPort.intValue());
            NfsClient client = new NfsClient(tcp, mount, export.name.substring(slash), rdma, server);
            if (stop.isRequested()) {
                throw new CommandFailure("stopped");
            }
            job.run(client);
            return ExitCode.OK;
        } catch (IOException failure) {
            if (stop.isRequested()) {
                throw new CommandFailure("stopped before the end", failure);
            }
            boolean explained = failure instanceof RdsException
                    || failure instanceof FileSystemException
                    || failure instanceof CommandFailure;
            throw explained ? failure : new CommandFailure(localFailure + ": " + failure.getMessage(), failure);
        }
    }

    private static Credential user() {
        UnixSystem user = new UnixSystem();
        if (user.getUsername() == null && user.getUid() == 0) {
            // The JDK reports uid 0 for a user with no entry in the password file, but that user is not root.
            return new Credential.Sys("rds4j", NOBODY, NOBODY, List.of());
        }
        long[] groups = user.getGroups() == null ? new long[0] : user.getGroups();
        return new Credential.Sys(
                "rds4j",
                (int) user.getUid(),
                (int) user.getGid(),
                Arrays.stream(groups)
                        .limit(MAX_GROUPS)
                        .mapToObj(group -> (int) group)
                        .toList());
    }

    private interface Job {
        void run(NfsClient client) throws IOException;
    }

    private static final class CountedOutput implements WritableByteChannel {
        final AtomicLong written = new AtomicLong();
        private final WritableByteChannel out;

        CountedOutput(WritableByteChannel out) {
            this.out = out;
        }

        @Override
        public int write(ByteBuffer bytes) throws IOException {
            int count = out.write(bytes);
            written.addAndGet(count);
            return count;
        }

        @Override
        public boolean isOpen() {
            return out.isOpen();
        }

        @Override
        public void close() throws IOException {
            out.close();
        }
    }

    static final class Export {
        @Parameters(
                index = "0",
                paramLabel = "HOST:/EXPORT",
                description = "The server, and a directory that it exports.")
        String name = "";

        @Option(
                names = "--adapter",
                paramLabel = "NAME",
                description = "The RDMA adapter, by a name from 'rds devices'.")
        @Nullable
        String adapter;

        /** Accepted so that the same options work here as for the other commands. */
        @Option(names = "--transport", hidden = true)
        NodeOptions.Transport transport = NodeOptions.Transport.IB;

        @Option(names = "--bind", paramLabel = "HOST[@nodePort]", description = "The local address.")
        @Nullable
        NodeAddress bind;

        @Option(names = "--port", paramLabel = "PORT", description = "The server's RDMA port; 20049 by default.")
        long port = 20049;

        @Option(
                names = "--mount-port",
                paramLabel = "PORT",
                description = "MOUNT's TCP port; by default the portmapper is asked.")
        @Nullable
        Long mountPort;

        @Option(
                names = "--timeout",
                paramLabel = "SECONDS",
                description = "The longest wait for a reply; 60 by default.")
        Duration timeout = Duration.ofSeconds(60);

        /** Returns where the export's path starts. */
        int check() throws CommandFailure {
            Converters.inRange("--port", port, 1, 65535);
            if (mountPort != null) {
                Converters.inRange("--mount-port", mountPort, 1, 65535);
            }
            Converters.checkPositive("--timeout", timeout);
            if (transport == NodeOptions.Transport.TCP) {
                throw CommandFailure.usage("nfs runs over RDMA only; '--adapter soft' needs no device");
            }
            int colon = name.indexOf(":/");
            if (colon < 1) {
                throw CommandFailure.usage("'" + name + "' is not HOST:/EXPORT");
            }
            return colon + 1;
        }

        /**
         * A kernel or a device replies only to RoCE's standard UDP port. A server on another port uses the soft
         * adapter, which replies to any port.
         */
        Carrier carrier(InetAddress address, NodeAddress server) throws CommandFailure {
            int nodePort = server.nodePort() == NodeAddress.DEFAULT_NODE_PORT ? NodeAddress.DEFAULT_NODE_PORT : 0;
            NodeAddress local = bind != null
                    ? bind
                    : new NodeAddress(Destinations.sourceFor(address).getHostAddress(), nodePort);
            return adapter == null ? Carrier.rdma(local) : Carrier.rdma(local, adapter);
        }
    }
}
