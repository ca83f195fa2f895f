package io.rds4j.cli;

import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;

/** Makes the replacements for rds-tools parse options as rds-tools do, and refuse unsupported options by name. */
final class RdsTools {
    private record Unsupported(String names, String reason) {}

    private static final String ORACLE = "only Oracle's kernel has it";
    private static final String BURSTS = "our tasks always send and receive at once";

    private static final Map<String, List<Unsupported>> UNSUPPORTED = Map.of(
            "stress",
            List.of(
                    new Unsupported("-R or --rtprio", "a JVM cannot take real-time priority, so start it under chrt"),
                    new Unsupported("--async", ORACLE),
                    new Unsupported("--reset", ORACLE),
                    new Unsupported("--disable-inq", ORACLE),
                    new Unsupported("--always-bursty", BURSTS),
                    new Unsupported("--sync-always-bursty", BURSTS),
                    new Unsupported("--cancel-sent-to", "it is for tasks that outlive their parent process"),
                    new Unsupported("--abort-after", "end a run with -T, or kill the process")),
            "ping",
            List.of(),
            "info",
            List.of(
                    new Unsupported("-p", "-n has a row for each path"),
                    new Unsupported("-o", "its fields are counters of Oracle's kernel"),
                    new Unsupported("-N", "run the command in the network namespace of the process")));

    private RdsTools() {}

    /** Does nothing to other commands, for which a repeated flag such as {@code --to} is an error. */
    static void adapt(CommandLine command) {
        List<Unsupported> unsupported = UNSUPPORTED.get(command.getCommandName());
        if (unsupported != null) {
            command.setOverwrittenOptionsAllowed(true);
            command.getCommandSpec().preprocessor(new Abbreviations());
            unsupported.forEach(option -> command.getCommandSpec().addOption(refusing(command, option)));
        }
    }

    /** Returns an option that fails as soon as it is parsed, so that no other usage error hides it. */
    private static OptionSpec refusing(CommandLine command, Unsupported option) {
        return OptionSpec.builder(option.names.split(" or "))
                .hidden(true)
                .parameterConsumer((rest, matched, spec) -> {
                    throw new ParameterException(command, option.names + " is not supported: " + option.reason);
                })
                .build();
    }
}
