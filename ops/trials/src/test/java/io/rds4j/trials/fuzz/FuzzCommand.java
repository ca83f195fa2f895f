package io.rds4j.trials.fuzz;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "fuzz", description = "Runs Jazzer on each parser in turn.")
public final class FuzzCommand implements Callable<Integer> {
    static final int MAX_INPUT_BYTES = 16 << 10;

    @Parameters(paramLabel = "TARGET", description = "Any of ${COMPLETION-CANDIDATES}. Default: all.")
    List<Targets> targets = List.of(Targets.values());

    @Option(names = "--seconds", description = "How long each target runs. Default: 30.")
    int seconds = 30;

    @Option(names = "--folder", description = "Where the inputs, logs and findings stay. Default: ${DEFAULT-VALUE}.")
    Path folder = Path.of(System.getProperty("trials.target", "target"), "fuzz");

    @Override
    public Integer call() throws Exception {
        if (seconds < 1) {
            System.err.println("--seconds must be at least 1");
            return 2;
        }
        boolean clean = true;
        for (Targets target : targets) {
            clean &= run(target, folder.resolve(target.name().toLowerCase(Locale.ROOT)));
        }
        return clean ? 0 : 1;
    }

    private boolean run(Targets target, Path own) throws Exception {
        Path corpus = Files.createDirectories(own.resolve("corpus")).toAbsolutePath();
        List<byte[]> seeds = target.make().seeds();
        for (int i = 0; i < seeds.size(); i++) {
            Files.write(corpus.resolve("seed-" + i), seeds.get(i));
        }
        Path log = own.resolve("log");
        Process jazzer = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-ea",
                        "-Xmx512m",
                        "-XX:+UseSerialGC",
                        "-XX:-OmitStackTraceInFastThrow",
                        "-cp",
                        System.getProperty("java.class.path"),
                        "com.code_intelligence.jazzer.Jazzer",
                        "--target_class=" + Targets.class.getName(),
                        "--target_args=" + target,
                        "--instrumentation_includes=io.rds4j.**",
                        "-max_total_time=" + seconds,
                        "-max_len=" + MAX_INPUT_BYTES,
                        "-timeout=20",
                        "-print_final_stats=1",
                        corpus.toString())
                .directory(own.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Runtime.getRuntime().addShutdownHook(new Thread(jazzer::destroyForcibly));
        boolean clean = jazzer.waitFor() == 0;
        String inputs = Pattern.compile("number_of_executed_units: (\\d+)")
                .matcher(Files.readString(log, StandardCharsets.ISO_8859_1))
                .results()
                .map(match -> match.group(1))
                .findFirst()
                .orElse("?");
        System.out.printf("%-10s %9s inputs  %s%n", target, inputs, clean ? "no finding" : "FAILED; see " + log);
        return clean;
    }
}
