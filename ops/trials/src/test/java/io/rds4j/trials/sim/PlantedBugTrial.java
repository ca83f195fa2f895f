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

/** Compiles one of the product's files with one rule broken, and has the simulator run that. */
class PlantedBugTrial {
    private static final Path CORE = Path.of("../../rds-core/src/main/java/io/rds4j/core");
    private static final Path RPC = Path.of("../../rds-rpc/src/main/java/io/rds4j/rpc");
    private static final String CLASS_PATH = System.getProperty("java.class.path");
    private static final int MOST_SEEDS = 150;

    @TempDir
    Path folder;

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            an ack covers what was skipped | dialect/Rds4jDialect | skipped = true; | receiveState.next = sequence + 1; | never arrived, was lost
            a refusal is not repeated | dialect/Rds4jDialect | queue.lock.run(receiveState.refusals::reportAgain); | '' | never arrived, arrived
            the last duplicate is taken | dialect/Rds4jDialect | sequence < receiveState.next | sequence < receiveState.next - 1 | arrived twice
            a restarted peer gets resends | peer/Lane | queue.forgetTransmitted();\\n        queue.setLacksRdma | queue.setLacksRdma | arrived twice, arrived
            a new link gets no map | dialect/Dialect | congestion.version() - 1 | congestion.version() | in vain, more unread bytes
            a sender ignores the map | send/RemotePorts | return bits != null && bits.test(number); | return false; | more unread bytes
            a failure gets no receipt | send/SendAccount | if (receipt != null) { | if (receipt != null && outcome == Delivery.DELIVERED) { | never got its receipt
            a sender has no limit | send/SendAccount | if (pending == 0) { | if (true) { | past the limit
            a restart is not reported | peer/Connection | report(PeerEvent.Kind.RESTARTED, null); | '' | not told of each restart
            a peer is forgotten early | peer/Connection | down >= keepNanos() | !reportedUp | EXPIRED for no reason
            """)
    void isCaught(String bug, String name, String right, String wrong, String symptoms) throws Exception {
        assertCaught("runFixed", CORE, name, right, wrong, symptoms);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '#', textBlock = """
            a node that has moved keeps its old address # peer/AddressTable # binding.release(); # '' # wrong node
            an outsider gets an advertised host name # peer/Binding # (other == holder || !other.isDown()) # false # wrong node
            an alias passes while its holder is up # peer/Binding # claimed || inDoubt || holder.isDown() # true # wrong node
            a claim alone takes an address # peer/Binding # checkClaim(rival.lanes.all().get(0).id); # give(rival); # wrong node
            a host name is never checked again # peer/Binding # found.stream().noneMatch(this::wasAnsweredAt) # false # wrong node
            an address never passes on # peer/Binding # holder.isDown() && !sameParty # false # unreachable
            the holder keeps what came while it was away # peer/Binding # connection == holder && # false && # unreachable
            a dead host hides its replacement # peer/Dialer # stagger.queueAfter(alone); # '' # unreachable for too long
            listeners are not told # peer/Connection # report(PeerEvent.Kind.ADDRESS_LOST, lost); # '' # were not told
            """)
    void isCaughtAmongMovingAddresses(String bug, String name, String right, String wrong, String symptoms)
            throws Exception {
        assertCaught("runMoving", CORE, name, right, wrong, symptoms);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '#', textBlock = """
            stalled destinations take a socket's whole limit # send/SendAccount # most / 2 - stuck # 2L * most - stuck # socket's stalled
            stalled destinations take a node's whole limit # flow/SendShares # return held == 0 || # return true || # node's stalled, healthy pair
            a sender ignores credit # send/Admission # !flow.port.covers(charge) || # '' # unread bytes
            idle credit is never recalled # receive/CreditPool # Objects.requireNonNull(grant.credit).recall(grant); # return; # healthy pair
            a grant waits for the next heartbeat # receive/Grants # onNews.run(); # '' # healthy pair
            a grant is recalled before it can be used # receive/PortCredit # grant.unused = grant.needed > 0; # '' # healthy pair, in vain
            a grant wakes no sender # send/RemotePorts # if (flow.deferredBytes == 0) { # if (false) { # healthy pair, in vain
            """)
    void isCaughtAmongStalledParties(String bug, String name, String right, String wrong, String symptoms)
            throws Exception {
        assertCaught("runIsolated", CORE, name, right, wrong, symptoms);
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '#', textBlock = """
            a lost call is sent again # client/CallQueue # call.procedure.isIdempotent() # true # ran twice
            a goodbye disowns calls that have begun # rds/ClientSession # Math.max(lastBegun, call.sequence()) # 0 # ran twice, told that it did not
            a call that has left counts as withdrawn # rds/SessionWire # TransportHeader.makeVoid(datagram); # '' # told that it did not
            a late call is started # server/ServerCall # return channel.isLate(now) || # return # after its deadline
            clocks are taken not to drift # rds/ServerSession # - Math.abs(passed) / DRIFT_DIVISOR # '' # too many, after its deadline
            staging memory is kept # client/StagingMemory # own.releaseAll(); # '' # the direct memory of calls
            a reply's handles stay valid # server/CallMemory # .revoker().run() # '' # the regions of
            a close does not wait for replies # rds/RdsServer # awaited.isEmpty() # true # only late
            a close waits for a dead client # rds/RdsServer # reach.isDown() || reach == Reach.NOBODY # false # held up the close
            """)
    void isCaughtAmongCalls(String bug, String name, String right, String wrong, String symptoms) throws Exception {
        assertCaught("runCalls", RPC, name, right, wrong, symptoms);
    }

    private void assertCaught(String scenario, Path sources, String name, String right, String wrong, String symptoms)
            throws Exception {
        String source = Files.readString(sources.resolve(name + ".java"));
        assertThat(source).containsOnlyOnce(right.translateEscapes());
        Path planted = Files.writeString(
                folder.resolve(Path.of(name).getFileName() + ".java"), source.replace(right.translateEscapes(), wrong));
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
