package io.rds4j.cli;

import io.rds4j.InvalidAddressException;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.console.Terminal;
import java.io.IOException;
import java.util.concurrent.Callable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/** Runs the chosen command, and turns any failure into one line and an exit status. */
@Command(
        name = "rds",
        synopsisSubcommandLabel = "COMMAND",
        description = "Reliable Datagram Sockets for Java.",
        footer = """

            Examples:
              # See a small cluster lose nothing while its connections break
              rds demo
              # Carry a line from one terminal to another
              rds recv --bind 127.0.0.1:4000
              echo hello | rds send --bind 127.0.0.1@0:0 --to 127.0.0.1:4000
              # Learn about one command
              rds serve --help

            An address is host[@nodePort]:port, with an IPv6 host in brackets.
            Exit status: 0 done, 1 failed, 2 bad usage.""")
public final class Main implements Callable<Integer> {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    @Option(names = "--version", versionHelp = true, scope = ScopeType.INHERIT, description = "Show the version.")
    boolean version;

    Main() {}

    /** Runs one command and exits. */
    public static void main(String[] args) {
        StopSignal stop = StopSignal.install();
        Parser parser = new Parser(stop, args);
        CommandLine rds = parser.rds
                .setParameterExceptionHandler((failure, unused) -> reportUsage(failure))
                .setExecutionExceptionHandler((failure, command, unused) -> report(command, failure))
                .setExecutionStrategy(parsed -> run(parser, parsed));
        Thread.setDefaultUncaughtExceptionHandler(
                (thread, failure) -> Runtime.getRuntime().halt(report(rds, failure)));
        stop.exit(rds.execute(args));
    }

    @Override
    public Integer call() throws CommandFailure {
        throw CommandFailure.usage("name a command; see 'rds --help'");
    }

    private static int run(Parser parser, ParseResult parsed) {
        if (CommandLine.printHelpIfRequested(parsed)) {
            return ExitCode.OK;
        }
        try {
            parser.configure(parsed, System.getenv());
        } catch (CommandFailure failure) {
            return report(Parser.chosen(parsed), failure);
        }
        return new CommandLine.RunLast().execute(parsed);
    }

    private static int reportUsage(ParameterException failure) {
        Terminal.error(failure.getCommandLine().getCommandSpec().qualifiedName(), UsageErrors.describe(failure));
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
