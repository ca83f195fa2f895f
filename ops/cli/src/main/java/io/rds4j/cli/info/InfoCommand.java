package io.rds4j.cli.info;

import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.Converters;
import io.rds4j.cli.console.StandardOutput;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.console.Terminal;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Shows the nodes of another JVM as {@code rds-info} shows a kernel. */
@Command(
        name = "info",
        description = "Show a running JVM's counters, connections, sockets and queues.",
        footer = """

        With no table named, it shows them all.

        Examples:
          # Everything about process 12345; 'jcmd -l' lists the JVMs
          rds info 12345
          # Its connections, and what is not yet acknowledged
          rds info -n -t 12345
          # Its counters, for a script
          rds info -c --json 12345""",
        sortOptions = false)
public final class InfoCommand implements Callable<Integer> {
    private static final Duration MIN_TIMEOUT = Duration.ofSeconds(1);

    @Parameters(paramLabel = "PID", description = "The process id of a JVM that runs rds4j.")
    long pid;

    @Option(names = "-c", description = "Counters.")
    boolean counters;

    @Option(names = "-n", description = "Connections.")
    boolean connections;

    @Option(names = "-k", description = "Sockets.")
    boolean sockets;

    @Option(names = "-s", description = "Datagrams that wait to be sent.")
    boolean sendQueue;

    @Option(names = "-t", description = "Datagrams sent and not yet acknowledged.")
    boolean retransmitQueue;

    @Option(names = "-r", description = "Datagrams not yet read.")
    boolean receiveQueue;

    @Option(names = "-T", description = "TCP streams.")
    boolean tcp;

    @Option(names = "-I", description = "RDMA queue pairs.")
    boolean ib;

    @Option(names = "-v", description = "Add each queue pair's limits.")
    boolean verbose;

    @Option(names = "-a", description = "Does nothing: IPv6 is always shown.")
    boolean allFamilies;

    @Option(names = "--json", description = "Print JSON, with each node apart.")
    boolean json;

    @Option(names = "--timeout", paramLabel = "SECONDS", description = "How long to wait for the JVM; 20 by default.")
    Duration timeout = Duration.ofSeconds(20);

    private final StopSignal stop;

    public InfoCommand(StopSignal stop) {
        this.stop = stop;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        Converters.inRange("PID", pid, 1, Integer.MAX_VALUE);
        if (timeout.compareTo(MIN_TIMEOUT) < 0) {
            throw CommandFailure.usage("--timeout must be at least " + Terminal.seconds(MIN_TIMEOUT));
        }
        if (ModuleLayer.boot().findModule("jdk.attach").isEmpty()) {
            throw new CommandFailure("this Java runtime lacks the module jdk.attach; set JAVA_HOME to a JDK");
        }
        Set<Table> tables = tables();
        List<NodeReport> nodes = read(tables);
        String text = json ? JsonReport.format(pid, nodes) : TextReport.format(nodes, tables, verbose);
        print(text.getBytes(StandardCharsets.UTF_8));
        for (Table table : tables) {
            if (!json && nodes.stream().anyMatch(node -> node.isTruncated(table))) {
                Terminal.error("rds info", "the " + table.title + " is cut: only the oldest datagrams are shown");
            }
        }
        return ExitCode.OK;
    }

    private Set<Table> tables() {
        Set<Table> tables = EnumSet.allOf(Table.class);
        tables.removeIf(table -> !isNamed(table));
        return tables.isEmpty() ? EnumSet.allOf(Table.class) : tables;
    }

    private boolean isNamed(Table table) {
        return switch (table) {
            case IB -> ib;
            case TCP -> tcp;
            case COUNTERS -> counters;
            case SOCKETS -> sockets;
            case CONNECTIONS -> connections;
            case RECEIVE_QUEUE -> receiveQueue;
            case SEND_QUEUE -> sendQueue;
            case RETRANSMIT_QUEUE -> retransmitQueue;
        };
    }

    /** Reads on a daemon thread that can be abandoned, since neither attaching nor JMX can be interrupted. */
    private List<NodeReport> read(Set<Table> tables) throws CommandFailure, InterruptedException {
        FutureTask<List<NodeReport>> reading = new FutureTask<>(() -> {
            new TargetCheck(Path.of("/proc"), pid).run();
            return new JvmReader(pid, timeout).read(tables);
        });
        stop.wakeWith(() -> reading.cancel(false));
        if (stop.isRequested()) {
            reading.cancel(false);
        }
        Thread thread = new Thread(reading, "rds-info");
        thread.setDaemon(true);
        thread.start();
        try {
            return reading.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException late) {
            throw new CommandFailure("process " + pid + " did not answer within " + Terminal.seconds(timeout), late);
        } catch (CancellationException signalled) {
            throw new CommandFailure("stopped before process " + pid + " answered", signalled);
        } catch (ExecutionException failed) {
            if (failed.getCause() instanceof CommandFailure known) {
                throw known;
            }
            throw new CommandFailure("cannot read process " + pid + ": " + failed.getCause(), failed);
        }
    }

    private void print(byte[] bytes) throws CommandFailure {
        StandardOutput out = new StandardOutput(stop);
        try {
            out.write(bytes, bytes.length);
            out.flush();
        } catch (CommandFailure failure) {
            if (!StandardOutput.isClosedPipe(failure)) {
                throw failure;
            }
        }
    }
}
