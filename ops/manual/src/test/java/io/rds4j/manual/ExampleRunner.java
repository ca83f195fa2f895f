package io.rds4j.manual;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** Compiles an example on the module path, where only exported packages show, and runs it in a JVM of its own. */
final class ExampleRunner implements AutoCloseable {
    private static final List<String> LIBRARIES = Stream.of(
                    System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> !Path.of(entry).startsWith(Path.of("target").toAbsolutePath()))
            .toList();

    private final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    private final StandardJavaFileManager files = compiler.getStandardFileManager(null, Locale.ROOT, null);
    private final Path work;

    ExampleRunner(Path work) throws IOException {
        this.work = work;
        files.setLocationFromPaths(StandardLocation.CLASS_PATH, List.of());
        files.setLocationFromPaths(
                StandardLocation.MODULE_PATH, LIBRARIES.stream().map(Path::of).toList());
    }

    /** Fails unless it compiles, ends by itself within the limit, logs no warning, and prints what it says. */
    void check(Example example, Duration limit) throws IOException, InterruptedException {
        Path directory = Files.createTempDirectory(work, "example");
        compile(example, directory);
        for (String command : example.preparations()) {
            run(example, directory, limit, List.of(command.split(" +")));
        }
        String classPath = "." + File.pathSeparator + String.join(File.pathSeparator, LIBRARIES);
        Output output = run(
                example,
                directory,
                limit,
                List.of("java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classPath, example.className()));

        assertThat(output.errors()).as("%s logs", example.place()).doesNotContain("WARN", "ERROR", "Exception in");
        if (!example.output().isEmpty()) {
            assertThat(output.printed().lines())
                    .as("%s prints", example.place())
                    .containsExactlyElementsOf(example.output());
        }
    }

    @Override
    public void close() throws IOException {
        files.close();
    }

    private void compile(Example example, Path directory) throws IOException {
        JavaFileObject source =
                new SimpleJavaFileObject(URI.create("page:/" + example.page()), JavaFileObject.Kind.SOURCE) {
                    @Override
                    public CharSequence getCharContent(boolean ignoreEncodingErrors) {
                        return example.source();
                    }

                    @Override
                    public boolean isNameCompatible(String simpleName, Kind kind) {
                        return simpleName.equals(example.className());
                    }
                };
        files.setLocationFromPaths(StandardLocation.CLASS_OUTPUT, List.of(directory));
        DiagnosticCollector<JavaFileObject> problems = new DiagnosticCollector<>();
        List<String> options =
                List.of("-proc:none", "-Xlint:deprecation,unchecked", "--add-modules", "ALL-MODULE-PATH");
        compiler.getTask(null, files, problems, options, null, List.of(source)).call();

        assertThat(problems.getDiagnostics().stream()
                        .map(problem -> example.page() + ":" + problem.getLineNumber() + ": "
                                + problem.getMessage(Locale.ROOT)))
                .as("%s compiles", example.place())
                .isEmpty();
    }

    private record Output(String printed, String errors) {}

    private static Output run(Example example, Path directory, Duration limit, List<String> words)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(words);
        command.set(
                0, Path.of(System.getProperty("java.home"), "bin", words.get(0)).toString());
        Path printed = directory.resolve("stdout");
        Path errors = directory.resolve("stderr");
        Process process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectOutput(printed.toFile())
                .redirectError(errors.toFile())
                .start();
        try {
            process.getOutputStream().close();
            boolean ended = process.waitFor(limit.toMillis(), TimeUnit.MILLISECONDS);
            Output output = new Output(Files.readString(printed), Files.readString(errors));
            assertThat(ended)
                    .withFailMessage("%s did not end in %s: %s", example.place(), limit, output)
                    .isTrue();
            assertThat(process.exitValue())
                    .withFailMessage("%s failed: %s", example.place(), output)
                    .isZero();
            return output;
        } finally {
            process.destroyForcibly().waitFor();
        }
    }
}
