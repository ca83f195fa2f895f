package io.rds4j.trials;

import io.rds4j.trials.fences.FencesCommand;
import io.rds4j.trials.fuzz.FuzzCommand;
import io.rds4j.trials.scale.ScaleCommand;
import io.rds4j.trials.sim.SimulateCommand;
import io.rds4j.trials.soak.SoakCommand;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** What {@code ops/trials/run} starts. */
@Command(
        name = "ops/trials/run",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        subcommands = {
            SimulateCommand.class,
            SoakCommand.class,
            ScaleCommand.class,
            FencesCommand.class,
            FuzzCommand.class
        })
public final class Trials {
    private Trials() {}

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Trials())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }
}
