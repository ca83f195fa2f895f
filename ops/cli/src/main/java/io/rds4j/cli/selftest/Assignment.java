package io.rds4j.cli.selftest;

import io.rds4j.cli.selftest.steps.Deadline;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a child JVM needs beside its parent's command line. It travels as system properties.
 *
 * @param device the one to test, if the user named none
 * @param endMillis the wall-clock time at which the parent kills the child; the two share no other clock
 * @param folder the temporary folder for the child's crash log
 */
public record Assignment(@Nullable String device, long endMillis, Path folder) {
    private static final String DEVICE = "io.rds4j.cli.test.device";
    private static final String END = "io.rds4j.cli.test.end";
    private static final String FOLDER = "io.rds4j.cli.test.folder";

    /** Returns nothing unless this JVM is a child. */
    public static Optional<Assignment> ofThisJvm() {
        return Optional.ofNullable(System.getProperty(FOLDER))
                .map(folder -> new Assignment(System.getProperty(DEVICE), Long.getLong(END, 0), Path.of(folder)));
    }

    List<String> asOptions() {
        String end = "-D" + END + "=" + endMillis;
        String where = "-D" + FOLDER + "=" + folder;
        return device == null ? List.of(end, where) : List.of(end, where, "-D" + DEVICE + "=" + device);
    }

    Deadline end() {
        return Deadline.after(Duration.ofMillis(endMillis - System.currentTimeMillis()));
    }
}
