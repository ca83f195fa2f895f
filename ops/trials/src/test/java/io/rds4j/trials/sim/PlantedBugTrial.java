package io.rds4j.trials.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.File;
import java.io.PrintStream;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Compiles one of the core's files with one rule broken, and has the simulator run that. */
class PlantedBugTrial {
    private static final Path SOURCES = Path.of("../../rds-core/src/main/java/io/rds4j/core/connection");
    private static final String CLASS_PATH = System.getProperty("java.class.path");
    private static final int MOST_SEEDS = 150;

    @TempDir
    Path folder;

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            an ack covers what was skipped | NativeDialect | skipped = true; | inbound.next = sequence + 1; | never arrived, was lost
            a refusal is not repeated | NativeDialect | path.lock.run(inbound.refusals::reportAgain); | '' | never arrived, arrived
            the last duplicate is taken | NativeDialect | sequence < inbound.next | sequence < inbound.next - 1 | arrived twice
            a restarted peer gets resends | Lane | path.forgetTransmitted();\\n        path.setLacksRdma | path.setLacksRdma | arrived twice, arrived
            a new link gets no map | Dialect | congestion.version() - 1 | congestion.version() | in vain, more unread bytes
            a sender ignores the map | Path | if (isCongested(flow.port)) { | if (false) { | more unread bytes
            a failure gets no receipt | SendAccount | if (receipt != null) { | if (receipt != null && outcome == Delivery.DELIVERED) { | never got its receipt
            a sender has no limit | SendAccount | return destinationBytes == 0 | return true | past the limit
            a restart is not reported | Connection | report(PeerEvent.Kind.RESTARTED, null); | '' | not told of each restart
            a peer is forgotten early | Connection | down >= context.policy().forgetNanos() | !reportedUp | EXPIRED for no reason
            """)
    void isCaught(String bug, String name, String right, String wrong, String symptoms) throws Exception {
        assertCaught("runFixed", name, right, wrong, symptoms);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '#', textBlock = """
            a node that has moved keeps its old address # AddressTable # binding.release(); # '' # wrong node
            a stranger gets an advertised host name # Binding # (other == holder || !other.isDown()) # false # wrong node
            an alias passes while its holder is up # Binding # claimed || inDoubt || holder.isDown() # true # wrong node
            a claim alone takes an address # Binding # checkClaim(rival.lanes.all().get(0).id); # give(rival); # wrong node
            a host name is never checked again # Binding # found.stream().noneMatch(this::wasAnsweredAt) # false # wrong node
            an address never passes on # Binding # holder.isDown() && !sameKernel # false # unreachable
            the holder keeps what came while it was away # Binding # dialler == holder && # false && # unreachable
            a dead host hides its replacement # Dialer # stagger.queueAfter(alone); # '' # unreachable for too long
            listeners are not told # Connection # report(PeerEvent.Kind.ADDRESS_LOST, lost); # '' # were not told
            """)
    void isCaughtAmongMovingAddresses(String bug, String name, String right, String wrong, String symptoms)
            throws Exception {
        assertCaught("runMoving", name, right, wrong, symptoms);
    }

    private void assertCaught(String scenario, String name, String right, String wrong, String symptoms)
            throws Exception {
        String source = Files.readString(SOURCES.resolve(name + ".java"));
        assertThat(source).containsOnlyOnce(right.translateEscapes());
        Path planted =
                Files.writeString(folder.resolve(name + ".java"), source.replace(right.translateEscapes(), wrong));
        String[] options = {"-proc:none", "-cp", CLASS_PATH, "-d", folder.toString(), planted.toString()};
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, options))
                .isZero();

        try (URLClassLoader loader = loaderWithTheBug()) {
            Method run =
                    loader.loadClass(Simulation.class.getName()).getMethod(scenario, long.class, PrintStream.class);
            // One bug breaks several promises, and a seed stops at the first.
            Pattern wanted = Pattern.compile("(?s)(" + symptoms.replace(", ", "|") + ").*--replay");
            assertThat(LongStream.range(0, MOST_SEEDS)
                            .mapToObj(seed -> catchThrowable(() -> run.invoke(null, seed, null)))
                            .filter(Objects::nonNull)
                            .map(failure -> String.valueOf(failure.getCause()))
                            .filter(wanted.asPredicate())
                            .findFirst())
                    .as("a seed that fails with: " + symptoms)
                    .isPresent();
        }
    }

    private URLClassLoader loaderWithTheBug() throws Exception {
        List<URL> path = new ArrayList<>(List.of(folder.toUri().toURL()));
        for (String entry : CLASS_PATH.split(File.pathSeparator, -1)) {
            path.add(Path.of(entry).toUri().toURL());
        }
        return new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
    }
}
