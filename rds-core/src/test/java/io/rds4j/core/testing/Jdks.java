package io.rds4j.core.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Finds the other JDK that the lab and the trials run on. */
public final class Jdks {
    private Jdks() {}

    /** Returns {@code $LAB_JDK25}, or else a JDK 25 among the system's. */
    public static Path jdk25() throws IOException {
        if (System.getenv("LAB_JDK25") != null) {
            return Path.of(System.getenv("LAB_JDK25"));
        }
        try (Stream<Path> homes = Files.list(Path.of("/usr/lib/jvm"))) {
            for (Path home : homes.sorted().toList()) {
                Path release = home.resolve("release");
                if (Files.exists(release) && Files.readString(release).contains("JAVA_VERSION=\"25")) {
                    return home;
                }
            }
        }
        throw new AssertionError("there is no JDK 25 in /usr/lib/jvm; set LAB_JDK25 to the home of one");
    }
}
