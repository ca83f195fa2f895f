package io.rds4j.trials.fences;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.openjdk.jcstress.Main;
import org.openjdk.jcstress.infra.Status;
import org.openjdk.jcstress.infra.collectors.DiskReadCollector;
import org.openjdk.jcstress.infra.collectors.InProcessCollector;
import org.openjdk.jcstress.infra.collectors.TestResult;
import org.openjdk.jcstress.infra.runners.TestList;

/** Runs jcstress and reads its results, since it also exits with 0 when it has skipped a test or found none. */
final class Jcstress {
    /** The actors meet again after each stride. They are long and unequal, so they would soon drift apart. */
    private static final String OPTIONS =
            "-c 2 -f 1 -fsm 1 -sc false -af NONE -pth false -time 1000 -strideSize 2 -strideCount 100";

    private Jcstress() {}

    /** Returns what went wrong. The log and the report stay in a new folder within {@code parent}. */
    static List<String> run(Path parent, String pattern, int seconds, List<String> options) throws Exception {
        List<String> tests = TestList.tests().stream()
                .filter(Pattern.compile(pattern).asPredicate())
                .sorted()
                .toList();
        if (tests.isEmpty()) {
            return List.of("no test matches " + pattern);
        }
        Path folder = Files.createTempDirectory(Files.createDirectories(parent), "run");
        Path log = folder.resolve("log");
        System.out.println("jcstress writes to " + log);
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName(),
                "-t",
                pattern,
                "-iters",
                String.valueOf(seconds)));
        command.addAll(List.of(OPTIONS.split(" ")));
        command.addAll(options);
        int status = await(new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start());

        List<String> faults = new ArrayList<>();
        Collection<TestResult> results = read(folder);
        for (String test : tests) {
            List<TestResult> own = results.stream()
                    .filter(result -> result.getName().equals(test))
                    .toList();
            long samples = own.stream().mapToLong(TestResult::getTotalCount).sum();
            System.out.printf("%-52s %,12d samples%n", test, samples);
            if (samples == 0) {
                faults.add(test + " has no samples");
            }
            own.stream().flatMap(Jcstress::faults).forEach(fault -> faults.add(test + ": " + fault));
        }
        if (status != 0) {
            faults.add("jcstress ended with status " + status + "; see " + log);
        }
        return faults;
    }

    private static Stream<String> faults(TestResult result) {
        return result.status() == Status.NORMAL
                ? result.grading().failureMessages.stream()
                : Stream.of(result.status().toString());
    }

    private static int await(Process process) throws InterruptedException {
        Runnable end = () -> {
            List<ProcessHandle> forks = process.descendants().toList();
            process.destroyForcibly();
            forks.forEach(ProcessHandle::destroyForcibly);
        };
        Runtime.getRuntime().addShutdownHook(new Thread(end));
        try {
            return process.waitFor();
        } catch (InterruptedException interrupt) {
            end.run();
            throw interrupt;
        }
    }

    private static Collection<TestResult> read(Path folder) throws IOException, ClassNotFoundException {
        InProcessCollector results = new InProcessCollector();
        try (Stream<Path> files = Files.list(folder)) {
            for (Path file :
                    files.filter(each -> each.toString().endsWith(".bin.gz")).toList()) {
                DiskReadCollector reader = new DiskReadCollector(file.toString(), results);
                reader.dump();
                reader.close();
            }
        }
        return results.getTestResults();
    }
}
