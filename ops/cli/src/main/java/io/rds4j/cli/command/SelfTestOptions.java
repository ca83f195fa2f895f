package io.rds4j.cli.command;

import io.rds4j.NodeAddress;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.console.Terminal;
import io.rds4j.cli.node.NodeOptions;
import io.rds4j.cli.node.NodeOptions.Transport;
import io.rds4j.cli.selftest.Assignment;
import io.rds4j.cli.selftest.Plan;
import io.rds4j.cli.selftest.SelfTest;
import io.rds4j.cli.selftest.Worker;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.Spec;

/** The options of {@code rds devices --test}, which it checks and hands to the test. */
final class SelfTestOptions {
    private static final Duration MIN_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration MAX_TIMEOUT = Duration.ofHours(1);

    @Option(names = "--test", description = "Test each device, or the one that --adapter or --bind picks.")
    boolean wanted;

    @Option(names = "--listen", paramLabel = "HOST[@nodePort]", description = "Wait there for a peer to test with.")
    @Nullable
    NodeAddress listen;

    @Option(names = "--peer", paramLabel = "HOST[@nodePort]", description = "Test with the side that waits there.")
    @Nullable
    NodeAddress peer;

    /**
     * A string, so that the {@code bind} setting, which is the address of the machine's real node, does not fill it in.
     */
    @Option(names = "--bind", paramLabel = "HOST[@nodePort]", description = "The local address to test.")
    @Nullable
    String bind;

    @Option(names = "--timeout", paramLabel = "TIME", description = "Give a verdict within this time. Default: 55s.")
    Duration timeout = Duration.ofSeconds(55);

    @Mixin
    NodeOptions nodeOptions = new NodeOptions();

    @Spec(Spec.Target.MIXEE)
    @Nullable
    CommandSpec command;

    /** Fails if any option was given, since a listing takes none. */
    void refuseAny() throws CommandFailure {
        List<OptionSpec> given = parsed().matchedOptions();
        if (!given.isEmpty()) {
            throw CommandFailure.usage(given.get(0).longestName() + " needs --test");
        }
    }

    /** Returns whether the verdict is a pass. In the child JVM it does the work, and never returns. */
    boolean run(StopSignal stop) throws IOException, InterruptedException {
        Plan plan = plan();
        Optional<Assignment> assignment = Assignment.ofThisJvm();
        if (assignment.isPresent()) {
            Worker.run(
                    plan,
                    assignment.get(),
                    (adapter, address) ->
                            nodeOptions.over(Transport.IB, adapter).build(address));
        }
        nodeOptions.checkSettings();
        if (nodeOptions.usedPipe()) {
            throw CommandFailure.usage("the test runs in a second JVM, which cannot read a pipe again; name a file");
        }
        return new SelfTest(plan, parsed().originalArgs(), stop).run();
    }

    private Plan plan() throws CommandFailure {
        if (listen != null && (peer != null || bind != null)) {
            throw CommandFailure.usage("--listen cannot go with " + (peer != null ? "--peer" : "--bind"));
        }
        if (peer != null && peer.nodePort() == 0) {
            throw CommandFailure.usage("--peer needs a node port other than 0");
        }
        if (timeout.compareTo(MIN_TIMEOUT) < 0 || timeout.compareTo(MAX_TIMEOUT) > 0) {
            throw CommandFailure.usage("--timeout must be from 5s to 1h, not " + Terminal.seconds(timeout));
        }
        if (nodeOptions.transport == Transport.TCP) {
            throw CommandFailure.usage(
                    "the test uses RDMA alone, and the transport is set to tcp; give --transport ib");
        }
        if (nodeOptions.usesTls()) {
            throw CommandFailure.usage("the test uses RDMA, which is not encrypted, so it cannot go with TLS settings");
        }
        if (parsed().originalArgs().stream().anyMatch(word -> word.endsWith("/dev/stdin"))) {
            throw CommandFailure.usage("the test runs in a second JVM, which cannot read standard input; name a file");
        }
        NodeAddress local = bind == null ? listen : NodeAddress.parse(bind);
        return new Plan(nodeOptions.adapter, local, peer, listen != null, timeout);
    }

    private ParseResult parsed() {
        return Objects.requireNonNull(command).commandLine().getParseResult();
    }
}
