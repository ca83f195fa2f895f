package io.rds4j.bench;

import io.rds4j.bench.loops.LoopScaling;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** Runs the rounds and prints the report. */
@Command(
        name = "rds bench",
        sortOptions = false,
        description =
                "Measure rds4j beside bare sockets, Netty, JeroMQ, JGroups, Aeron and gRPC. Takes about 45 minutes.",
        versionProvider = Main.Version.class,
        footer = """

        Examples:
          # Everything, and exit 1 if a goal is missed
          ops/rds bench --check
          # A quick look at one table
          ops/rds bench --rounds 1 --only '^64 KiB one way'
          # What dead peers, unread ports and long paths cost others
          ops/rds bench --only '^isolation' --check
          # Calls beside gRPC's, and XDR beside protobuf
          ops/rds bench --only '^RPC' --check
          # Keep the figures, and draw the headline ones
          ops/rds bench --json figures.json --chart speed.svg""")
public final class Main implements Callable<Integer> {
    private static final int MAX_ROUNDS = 1000;

    @Option(names = "--check", description = "Exit 1 if a goal is missed.")
    boolean check;

    @Option(names = "--rounds", paramLabel = "N", description = "From 1 to 1000; 5 by default.")
    int rounds = 5;

    @Option(names = "--only", paramLabel = "REGEX", description = "Run the rows in whose 'TABLE: ROW' this is found.")
    Pattern only = Pattern.compile("");

    @Option(names = "--lab", description = "Add the rows for DiSNI, in a guest of the lab. Needs root.")
    boolean lab;

    @Option(names = "--unpinned", description = "Let both processes use every core.")
    boolean unpinned;

    @Option(names = "--json", paramLabel = "FILE", description = "Also write every figure and goal as JSON.")
    @Nullable
    Path json;

    @Option(names = "--chart", paramLabel = "FILE", description = "Also draw the headline figures as SVG.")
    @Nullable
    Path chart;

    @Option(names = "--micro", description = "Run the JMH benchmarks instead, or those that --only finds.")
    boolean micro;

    @Option(names = "--loops", description = "Compare two I/O loops with one instead, fed from memory.")
    boolean loops;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    @Option(names = "--version", versionHelp = true, description = "Show the version.")
    boolean version;

    /** The version that Maven wrote into the jar. */
    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() throws IOException {
            Properties pom = new Properties();
            try (InputStream in = Main.class.getResourceAsStream("/META-INF/maven/io.rds4j/rds-bench/pom.properties")) {
                pom.load(in == null ? InputStream.nullInputStream() : in);
            }
            return new String[] {"rds4j " + pom.getProperty("version", "(not run from a jar)"), "Java ${java.version}"};
        }
    }

    private Main() {}

    /** Runs the benchmark and exits. */
    public static void main(String[] args) {
        Signal.install();
        Signal.exit(run(args));
    }

    static int run(String... args) {
        return parser().execute(args);
    }

    static CommandLine parser() {
        return new CommandLine(new Main())
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((failure, unused) -> fail(describe(failure), ExitCode.USAGE))
                .setExecutionExceptionHandler((failure, command, unused) -> fail(
                        String.valueOf(failure.getClass() == IOException.class ? failure.getMessage() : failure),
                        ExitCode.SOFTWARE));
    }

    static String describe(CommandLine.ParameterException failure) {
        List<String> near =
                failure instanceof CommandLine.UnmatchedArgumentException stray ? stray.getSuggestions() : List.of();
        return failure.getMessage()
                + (near.isEmpty() ? "; see" : "; did you mean " + String.join(" or ", near) + "? See")
                + " 'rds bench --help'";
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        Placement placement = unpinned ? Placement.unpinned("on request") : Placement.detect();
        Site site = new Site(Site.findJdk(), placement, Site.LOOPBACK, false);
        if (micro) {
            return runMicro(site);
        }
        if (rounds < 1 || rounds > MAX_ROUNDS) {
            return fail("--rounds must be from 1 to " + MAX_ROUNDS + ", not " + rounds, ExitCode.USAGE);
        }
        if (loops) {
            List<String> command = site.java(LoopScaling.class);
            command.add(1, "-XX:MaxDirectMemorySize=4g");
            command.addAll(List.of(Integer.toString(rounds), only.pattern(), Boolean.toString(check)));
            return runToEnd(command);
        }
        List<Case> cases = selectedCases();
        if (cases.isEmpty()) {
            return fail("--only finds no row", ExitCode.USAGE);
        }
        checkWritable(json);
        checkWritable(chart);
        String method = rounds + " shuffled rounds on loopback, Java " + site.version() + ", two processes "
                + placement.description()
                + (cases.stream().anyMatch(row -> row.contender().isService())
                        ? "; the RPC tables are never pinned"
                        : "");
        System.out.println(method);
        return report(method, cases, measure(cases, site));
    }

    /** An isolation table's rows are measured together, so one of them selects all. */
    List<Case> selectedCases() {
        Predicate<Case> found = row -> only.matcher(row.name()).find();
        return Stream.concat(
                        BenchPlan.CASES.stream()
                                .filter(found.and(row -> lab || !row.contender().needsLab())),
                        IsolationPlan.TABLES.stream()
                                .map(IsolationPlan.Table::rows)
                                .filter(rows -> rows.stream().anyMatch(found))
                                .flatMap(List::stream))
                .toList();
    }

    private Results measure(List<Case> cases, Site site) throws IOException, InterruptedException {
        List<Case> here = new ArrayList<>(cases);
        if (here.removeIf(row -> !site.canRun(row))) {
            System.err.println("rds bench: this Java has no virtual threads; set JAVA_HOME to measure them");
        }
        List<Case> inLab =
                cases.stream().filter(row -> row.contender().needsLab()).toList();
        here.removeAll(inLab);
        List<IsolationPlan.Table> isolation = IsolationPlan.TABLES.stream()
                .filter(table -> here.containsAll(table.rows()))
                .toList();
        isolation.forEach(table -> here.removeAll(table.rows()));
        Results results = new Results();
        Consumer<String> progress = hasTerminal() ? System.err::println : line -> {};
        if (!inLab.isEmpty()) {
            LabRun.run(rounds, inLab, site.jdk(), results, progress);
        }
        Rounds.run(rounds, here, site, results, progress);
        for (IsolationPlan.Table table : isolation) {
            progress.accept(table.title());
            table.measure(site, rounds, results);
        }
        return results;
    }

    /** Java cannot tell whether standard error is a terminal, but a shell that inherits it can. */
    private static boolean hasTerminal() throws InterruptedException {
        try {
            return new ProcessBuilder("/bin/sh", "-c", "test -t 2")
                            .inheritIO()
                            .start()
                            .waitFor()
                    == 0;
        } catch (IOException noShell) {
            return false;
        }
    }

    private int report(String method, List<Case> cases, Results results) throws IOException {
        List<Goal> goals =
                Goals.ALL.stream().filter(goal -> goal.isAmong(cases)).toList();
        System.out.print("\n" + TextResults.figures(cases, results) + TextResults.goals(goals, results));
        if (goals.size() < Goals.ALL.size()) {
            System.out.println((Goals.ALL.size() - goals.size()) + " more goals need rows that were not run"
                    + (lab ? "" : ", such as those of --lab"));
        }
        if (json != null) {
            Files.writeString(json, JsonResults.of(method, cases, goals, results));
        }
        if (chart != null) {
            Files.writeString(chart, Chart.of(cases, results));
        }
        return check ? judge(goals, results) : ExitCode.OK;
    }

    private int runMicro(Site site) throws IOException, InterruptedException {
        List<String> command = site.java(org.openjdk.jmh.Main.class);
        command.addAll(List.of("-foe", "true", "-f", "1", "-wi", "3", "-w", "1s", "-i", "5", "-r", "1s", "-tu", "ns"));
        command.addAll(
                List.of("-bm", "avgt", "-prof", "gc", "--", only.pattern().isEmpty() ? "." : only.pattern()));
        return runToEnd(command);
    }

    private static int runToEnd(List<String> command) throws IOException, InterruptedException {
        Process child = new ProcessBuilder(command).inheritIO().start();
        Runtime.getRuntime().addShutdownHook(new Thread(child::destroy));
        return child.waitFor();
    }

    /** A mistyped path should not cost a whole run. */
    private static void checkWritable(@Nullable Path file) throws IOException {
        if (file != null) {
            Path tested = Files.exists(file) ? file : file.toAbsolutePath().resolveSibling(".");
            if (Files.isDirectory(file) || !Files.isWritable(tested)) {
                throw new IOException("cannot write " + file);
            }
        }
    }

    static int judge(List<Goal> goals, Results results) {
        long missed = goals.stream().filter(goal -> !goal.isMet(results)).count();
        return missed == 0
                ? ExitCode.OK
                : fail("missed " + missed + " of " + goals.size() + " goals", ExitCode.SOFTWARE);
    }

    private static int fail(String problem, int status) {
        if (!Signal.wasReceived()) { // The signal handler prints its own message.
            System.err.println("rds bench: " + problem.replaceAll("\\p{C}", "?"));
        }
        return status;
    }
}
