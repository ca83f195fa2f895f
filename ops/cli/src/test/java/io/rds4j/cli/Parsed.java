package io.rds4j.cli;

import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.node.NodeOptions;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.ParseResult;

/** A command line taken as far as the real program takes it before the command runs. */
public record Parsed(CommandLine line, NodeOptions options) {
    public static Parsed of(String arguments) throws CommandFailure {
        return of(arguments, Map.of());
    }

    public static Parsed of(String arguments, Map<String, String> environment) throws CommandFailure {
        String[] words = arguments.split(" ", -1);
        Parser parser = new Parser(new StopSignal(), words);
        ParseResult parsed = parser.rds.parseArgs(words);
        return new Parsed(
                Parser.chosen(parsed), parser.configure(parsed, environment).orElse(null));
    }

    public <T> T command(Class<T> type) {
        return type.cast(line.getCommand());
    }
}
