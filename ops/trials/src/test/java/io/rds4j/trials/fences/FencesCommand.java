package io.rds4j.trials.fences;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "fences",
        description = "Runs jcstress on the inbox, the transmitter and the lock, under each of the JVM's compilers.")
public final class FencesCommand implements Callable<Integer> {
    @Parameters(
            paramLabel = "PATTERN",
            arity = "0..1",
            description = "Runs the tests whose names contain a match. Default: all.")
    String pattern = "Races";

    @Option(names = "--seconds", description = "How long each test runs in each JVM. Default: 5.")
    int seconds = 5;

    @Override
    public Integer call() throws Exception {
        if (seconds < 1) {
            System.err.println("--seconds must be at least 1");
            return 2;
        }
        Path folder = Path.of(System.getProperty("trials.target", "target"), "fences");
        List<String> faults = Jcstress.run(folder, pattern, seconds, List.of());
        faults.forEach(System.err::println);
        return faults.isEmpty() ? 0 : 1;
    }
}
