package io.rds4j.cli;

import io.rds4j.InvalidAddressException;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** Picks the command, and turns each way in which it can fail into one line and an exit status. */
@Command(
        name = "rds",
        synopsisSubcommandLabel = "COMMAND",
        description = "Reliable Datagram Sockets for Java.",
        footer = {
            "  bench  Measure rds4j beside bare sockets and other libraries.",
            "",
            "An address is host[@nodePort]:port, with an IPv6 host in brackets.",
            "Exit status: 0 done, 1 failed, 2 bad usage."
        })
public final class Main implements Callable<Integer> {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    private Main() {}

    /** Runs one command and exits. */
    public static void main(String[] args) {
        StopSignal stop = StopSignal.install();
        CommandLine rds = new CommandLine(new Main());
        Subcommands.all(stop).forEach(rds::addSubcommand);
        rds.setExpandAtFiles(false)
                .setParameterExceptionHandler((failure, unused) -> reportUsage(failure))
                .setExecutionExceptionHandler((failure, command, unused) -> report(command, failure));
        Converters.registerWith(rds);
        Thread.setDefaultUncaughtExceptionHandler(
                (thread, failure) -> Runtime.getRuntime().halt(report(rds, failure)));
        stop.exit(rds.execute(args));
    }

    @Override
    public Integer call() throws CommandFailure {
        throw CommandFailure.usage("name a command; see 'rds --help'");
    }

    private static int reportUsage(ParameterException failure) {
        CommandLine command = failure.getCommandLine();
        String problem = describe(failure);
        if (failure instanceof UnmatchedArgumentException unmatched) {
            List<String> words = unmatched.getUnmatched();
            if (!unmatched.isUnknownOption() && !words.isEmpty()) {
                problem = (command.getParent() == null ? "unknown command '" : "unexpected argument '") + words.get(0)
                        + "'";
            }
        }
        String name = command.getCommandSpec().qualifiedName();
        Terminal.error(name, problem + "; see '" + name + " --help'");
        return ExitCode.USAGE;
    }

    private static int report(CommandLine command, Throwable failure) {
        LoggerFactory.getLogger(Main.class).debug("the command failed", failure);
        boolean expected = failure instanceof IOException || failure instanceof InvalidAddressException;
        Terminal.error(
                command.getCommandSpec().qualifiedName(), expected ? describe(failure) : "internal error: " + failure);
        boolean usage = failure instanceof InvalidAddressException
                || (failure instanceof CommandFailure known && known.isUsage());
        return usage ? ExitCode.USAGE : ExitCode.SOFTWARE;
    }

    private static String describe(Throwable failure) {
        String message = failure.getMessage();
        return message == null ? failure.toString() : message;
    }
}
