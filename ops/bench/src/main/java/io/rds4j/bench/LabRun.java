package io.rds4j.bench;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Runs cases on Soft-RoCE, with both processes in one guest of the lab. */
public final class LabRun {
    private static final String GUEST_ADDRESS = "192.168.77.11";

    private LabRun() {}

    /** Boots the guest, has it run {@link #main}, and takes the results from its output. */
    static void run(int rounds, List<Case> cases, Path jdk, Results results, Consumer<String> progress)
            throws IOException, InterruptedException {
        Path jar = Path.of(System.getProperty("java.class.path").split(File.pathSeparator, 2)[0]);
        List<String> command = new ArrayList<>();
        command.add(jar.resolveSibling("../../lab/in-guest").normalize().toString());
        command.addAll(new Site(jdk, Placement.unpinned("the guest decides"), GUEST_ADDRESS, true).java(LabRun.class));
        command.add(Integer.toString(rounds));
        cases.forEach(row -> command.add(row.name()));
        Process lab = new ProcessBuilder(command).redirectErrorStream(true).start();
        Runtime.getRuntime().addShutdownHook(new Thread(lab::destroy));
        try (BufferedReader lines = lab.inputReader(StandardCharsets.UTF_8)) {
            lines.lines().filter(line -> !results.addLine(line)).forEach(line -> {
                if (line.startsWith(Rounds.PROGRESS_PREFIX)) {
                    progress.accept(line);
                } else {
                    System.err.println(line);
                }
            });
        }
        if (lab.waitFor() != 0) {
            throw new IOException("the run in the lab failed");
        }
    }

    /** Takes the number of rounds, and then the names of the cases. */
    public static void main(String[] args) throws InterruptedException {
        List<Case> cases = BenchPlan.CASES.stream()
                .filter(row -> List.of(args).contains(row.name()))
                .toList();
        Results results = new Results();
        try {
            Site guest = new Site(Site.OWN_JDK, Placement.detect(), GUEST_ADDRESS, true);
            Rounds.run(Integer.parseInt(args[0]), cases, guest, results, System.err::println);
        } catch (IOException failure) {
            System.err.println(failure.getMessage());
            System.exit(1);
        }
        results.toLines().forEach(System.out::println);
    }
}
