package io.rds4j.cli.command;

import io.rds4j.cli.console.CommandFailure;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * A placeholder for the benchmark in the help, suggestions and completion. The real command has its own jar, which a
 * checkout's launcher runs instead.
 */
@Command(name = "bench", description = "Measure rds4j beside bare sockets and other libraries.", footer = """

        Examples:
          # In a checkout of the source, which alone has the benchmark
          ops/rds bench --help""")
final class BenchCommand implements Callable<Integer> {
    @Option(
            names = {"--check", "--lab", "--loops", "--micro", "--unpinned"},
            description = "See the manual's page on performance.")
    boolean[] switches = {};

    @Option(
            names = {"--only", "--rounds"},
            paramLabel = "VALUE",
            description = "Likewise.")
    String[] values = {};

    @Option(
            names = {"--chart", "--json"},
            paramLabel = "FILE",
            description = "Likewise.")
    Path[] files = {};

    @Override
    public Integer call() throws CommandFailure {
        throw new CommandFailure("the benchmark runs only from a checkout of the source, as 'ops/rds bench'");
    }
}
