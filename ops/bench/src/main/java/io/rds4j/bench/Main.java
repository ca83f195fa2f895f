package io.rds4j.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** Runs the rounds and prints the report. */
@Command(name = "rds bench", description = "Measure rds4j beside bare sockets, in two processes. Takes ten minutes.")
public final class Main implements Callable<Integer> {
    private static final int ROUNDS = 5;

    @Option(names = "--check", description = "Print each goal with its ratio, and exit 1 if one is missed.")
    boolean check;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    private Main() {}

    /** Runs the benchmark and exits. */
    public static void main(String[] args) {
        Runtime.getRuntime()
                .addShutdownHook(
                        new Thread(() -> ProcessHandle.current().children().forEach(ProcessHandle::destroy)));
        System.exit(new CommandLine(new Main())
                .setExpandAtFiles(false)
                .setParameterExceptionHandler(
                        (failure, unused) -> fail(failure.getMessage() + "; see 'rds bench --help'", ExitCode.USAGE))
                .setExecutionExceptionHandler((failure, command, unused) -> fail(
                        String.valueOf(failure instanceof IOException ? failure.getMessage() : failure),
                        ExitCode.SOFTWARE))
                .execute(args));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        Placement placement = Placement.detect();
        System.out.println(Traffic.SMALL_BYTES + "-byte datagrams over TCP on loopback unless a row says otherwise, "
                + ROUNDS + " shuffled rounds, Java " + Runtime.version());
        System.out.println("Two processes, " + placement.description());
        Results results = new Results();
        List<Contender> order = new ArrayList<>(List.of(Contender.values()));
        for (int round = 1; round <= ROUNDS; round++) {
            System.err.println("round " + round + " of " + ROUNDS);
            Collections.shuffle(order);
            for (Contender contender : order) {
                List<Case> cases = Plan.CASES.stream()
                        .filter(row -> row.contender() == contender)
                        .toList();
                Trial.run(contender, cases, placement, results);
            }
        }
        System.out.print("\n" + Report.figures(Plan.CASES, results) + "\n" + Report.goals(Plan.GOALS, results, check));
        return check ? judge(Plan.GOALS, results) : ExitCode.OK;
    }

    static int judge(List<Goal> goals, Results results) {
        long missed = goals.stream().filter(goal -> !goal.isMet(results)).count();
        return missed == 0
                ? ExitCode.OK
                : fail("missed " + missed + " of " + goals.size() + " goals", ExitCode.SOFTWARE);
    }

    private static int fail(String problem, int status) {
        System.err.println("rds bench: " + problem.replaceAll("\\p{C}", "?"));
        return status;
    }
}
