package io.rds4j.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Where and how the measured processes run. Every contender gets the same.
 *
 * @param emulated whether this is a guest of the lab, where the optimizing compiler would take minutes
 */
record Site(Path jdk, Placement placement, String host, boolean emulated) {
    static final String LOOPBACK = "127.0.0.1";
    static final Path OWN_JDK = Path.of(System.getProperty("java.home"));

    private static final Path INSTALLED = Path.of("/usr/lib/jvm");
    private static final Pattern VERSION = Pattern.compile("JAVA_VERSION=\"([^\"]+)\"");

    /** Fixed, since a JVM pinned to one core would pick other defaults than one that is not. */
    private static final List<String> HOST_OPTIONS =
            List.of("-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch", "-XX:+UseParallelGC");

    private static final List<String> GUEST_OPTIONS =
            List.of("-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1");

    /** What Aeron, Netty and DiSNI need. */
    private static final List<String> ACCESS_OPTIONS = List.of(
            "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
            "--add-opens=java.base/java.util.zip=ALL-UNNAMED",
            "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED",
            "--enable-native-access=ALL-UNNAMED");

    /** From this version on, Netty avoids {@code Unsafe}, and is slower, unless an option allows it. */
    private static final int FIRST_JAVA_TO_GUARD_UNSAFE = 23;

    /** Returns the JDK of {@code JAVA_HOME} if that is set, and else the newest that is installed. */
    static Path findJdk() throws IOException {
        if (System.getenv("JAVA_HOME") != null || !Files.isDirectory(INSTALLED)) {
            return OWN_JDK;
        }
        try (Stream<Path> installed = Files.list(INSTALLED)) {
            return Stream.concat(Stream.of(OWN_JDK), installed)
                    .max(Comparator.comparing(jdk -> version(jdk).feature()))
                    .orElseThrow();
        }
    }

    Runtime.Version version() {
        return version(jdk);
    }

    boolean canRun(Case row) {
        return !row.workload().needsVirtualThreads()
                || version().feature() >= SenderThreads.FIRST_JAVA_WITH_VIRTUAL_THREADS;
    }

    Duration timeout() {
        return Duration.ofSeconds(emulated ? 300 : 30);
    }

    /** Returns the command that runs a class. */
    List<String> java(Class<?> main) {
        List<String> command = new ArrayList<>(List.of(jdk.resolve("bin/java").toString()));
        command.addAll(emulated ? GUEST_OPTIONS : HOST_OPTIONS);
        command.addAll(ACCESS_OPTIONS);
        if (version().feature() >= FIRST_JAVA_TO_GUARD_UNSAFE) {
            command.add("--sun-misc-unsafe-memory-access=allow");
        }
        command.addAll(List.of("-Djava.net.preferIPv4Stack=true", "-Dagrona.disable.bounds.checks=true"));
        command.addAll(List.of("-Xlog:disable", "-Xlog:all=warning:stderr"));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        return command;
    }

    private static Runtime.Version version(Path jdk) {
        try {
            Matcher found = VERSION.matcher(Files.readString(jdk.resolve("release")));
            return Runtime.Version.parse(found.find() ? found.group(1) : "1");
        } catch (IOException | IllegalArgumentException noJdk) {
            return jdk.equals(OWN_JDK) ? Runtime.version() : Runtime.Version.parse("1");
        }
    }
}
