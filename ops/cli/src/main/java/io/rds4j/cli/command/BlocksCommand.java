package io.rds4j.cli.command;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.Converters;
import io.rds4j.cli.console.Progress;
import io.rds4j.cli.console.StandardOutput;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.console.Terminal;
import io.rds4j.cli.console.TransferGauge;
import io.rds4j.cli.node.Destinations;
import io.rds4j.cli.node.NodeOptions;
import io.rds4j.cli.node.UnwantedInput;
import io.rds4j.samples.blocks.BlockClient;
import io.rds4j.samples.blocks.BlockStore;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

/** Runs the sample in {@code io.rds4j.samples.blocks}. */
@Command(
        name = "blocks",
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {BlocksCommand.Serve.class, BlocksCommand.Get.class, BlocksCommand.Put.class},
        description = "A sample: a store whose files move by RDMA.",
        footer = """

        Examples:
          rds blocks serve --bind 127.0.0.1@7001:4000 /tmp
          rds blocks put --bind 127.0.0.1@0 --store 127.0.0.1@7001:4000 disk.img disk
          rds blocks get --bind 127.0.0.1@0 --store 127.0.0.1@7001:4000 disk copy.img""")
@SuppressWarnings("NullAway.Init") // picocli sets the parent and the required options.
final class BlocksCommand implements Callable<Integer> {
    private final StopSignal stop;

    BlocksCommand(StopSignal stop) {
        this.stop = stop;
    }

    @Override
    public Integer call() throws CommandFailure {
        throw CommandFailure.usage("name serve, get or put; see 'rds blocks --help'");
    }

    @Command(
            name = "serve",
            description = "Serve a directory's files, and take new ones, until a signal.",
            footer = """

        Examples:
          # Anyone who can reach a store can read and replace its files, so say who may
          rds blocks serve --bind 10.0.0.2:4000 --allow 10.0.0.0/24 /srv/blocks""")
    static final class Serve implements Callable<Integer> {
        /** How long the final replies of the last transfers get to be delivered. */
        private static final Duration FINAL_REPLY_LINGER = Duration.ofSeconds(1);

        @ParentCommand
        BlocksCommand parent;

        @Option(names = "--bind", required = true, paramLabel = "ADDR", description = "The local host[@nodePort]:port.")
        RdsAddress bind;

        @Parameters(paramLabel = "DIRECTORY", description = "Where the files are kept.")
        Path directory;

        @Mixin
        NodeOptions nodeOptions = new NodeOptions();

        @Override
        public Integer call() throws IOException {
            try (RdsNode node = nodeOptions.build(bind.node())) {
                RdsSocket socket = node.bind(bind.port());
                BlockStore store = new BlockStore(socket, directory);
                parent.stop.whenRequested(() -> store.stop(nodeOptions.linger()));
                node.start();
                Terminal.ready(bind.node(), bind.port() == 0, socket.localAddress());
                int unfinished = store.run();
                socket.drain(Duration.ZERO); // So that close() does not count old replies to departed clients.
                long unanswered = node.close(FINAL_REPLY_LINGER);
                if (unfinished > 0 || unanswered > 0) {
                    throw new CommandFailure("stopped by a signal, and gave up "
                            + (unfinished > 0
                                    ? Terminal.count(unfinished, "transfer") + " after "
                                            + Terminal.seconds(nodeOptions.linger())
                                    : Terminal.count(unanswered, "answer") + " that no client confirmed"));
                }
            }
            return ExitCode.OK;
        }
    }

    @Command(name = "get", description = "Fetch a file, and print its checksum, size and name.", footer = """

        Examples:
          rds blocks get --bind 10.0.0.1 --store 10.0.0.2:4000 disk copy.img""")
    static final class Get extends Client {
        @Parameters(index = "0", paramLabel = "NAME", description = "Its name in the store.")
        String name;

        @Parameters(index = "1", paramLabel = "FILE", description = "The local file to make or replace.")
        Path file;

        @Override
        public Integer call() throws IOException {
            return transfer(name, client -> client.get(name, file));
        }
    }

    @Command(name = "put", description = "Store a file, and print its checksum, size and name.", footer = """

        Examples:
          rds blocks put --bind 10.0.0.1 --store 10.0.0.2:4000 disk.img disk""")
    static final class Put extends Client {
        @Parameters(index = "0", paramLabel = "FILE", description = "The local file.")
        Path file;

        @Parameters(index = "1", paramLabel = "NAME", description = "The name to give it in the store.")
        String name;

        @Override
        public Integer call() throws IOException {
            return transfer(name, client -> client.put(file, name));
        }
    }

    interface Job {
        BlockClient.Result run(BlockClient client) throws IOException;
    }

    abstract static class Client implements Callable<Integer> {
        /** How long the client's abort message gets to be delivered. At most one step is queued before it. */
        private static final Duration ABORT_LINGER = Duration.ofSeconds(1);

        @ParentCommand
        BlocksCommand parent;

        @Option(names = "--bind", required = true, paramLabel = "HOST[@nodePort]", description = "This node's address.")
        NodeAddress bind;

        @Option(
                names = "--store",
                required = true,
                paramLabel = "ADDR",
                description = "The address of 'rds blocks serve'.")
        RdsAddress store;

        @Option(
                names = "--timeout",
                paramLabel = "SECONDS",
                description = "The longest wait with no progress; 60 by default.")
        Duration timeout = Duration.ofSeconds(60);

        @Mixin
        NodeOptions nodeOptions = new NodeOptions();

        int transfer(String name, Job job) throws IOException {
            Converters.checkPositive("--timeout", timeout);
            RdsNode node = nodeOptions.build(bind);
            try {
                BlockClient.Result result = run(node, job);
                new StandardOutput(parent.stop)
                        .println("%08x %d %s".formatted(result.checksum(), result.size(), Terminal.printable(name)));
                return ExitCode.OK;
            } finally {
                var unused = Thread.interrupted(); // A pending interrupt would cut the close short.
                node.close(Destinations.isConnected(node, store.node()) ? ABORT_LINGER : Duration.ZERO);
            }
        }

        private BlockClient.Result run(RdsNode node, Job job) throws IOException {
            RdsSocket socket = node.bind(0);
            // An interrupt leaves the socket open, so that the store can be told.
            parent.stop.whenRequested(Thread.currentThread()::interrupt);
            node.start();
            TransferGauge gauge = new TransferGauge();
            Progress progress = Progress.show(gauge::describe);
            try (progress) {
                return job.run(new BlockClient(socket, store, timeout, gauge::set));
            } catch (RdsTimeoutException silence) {
                String why = Destinations.lastFailure(node, store.node())
                        .map(": "::concat)
                        .orElse("");
                throw new CommandFailure(
                        "no answer from " + store + " within " + Terminal.seconds(timeout) + why, silence);
            } catch (IOException failure) {
                throw parent.stop.isRequested()
                        ? new CommandFailure("stopped before the file was whole", failure)
                        : failure;
            } finally {
                UnwantedInput.discard(socket);
            }
        }
    }
}
