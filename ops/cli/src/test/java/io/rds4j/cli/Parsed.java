package io.rds4j.cli;

import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.ParseResult;

/** A command line taken as far as the real program takes it before the command runs. */
record Parsed(CommandLine line, NodeOptions options) {
    static Parsed of(String arguments) throws CommandFailure {
        return of(arguments, Map.of());
    }

    static Parsed of(String arguments, Map<String, String> environment) throws CommandFailure {
        String[] words = arguments.split(" ", -1);
        Parser parser = new Parser(new StopSignal(), words);
        ParseResult parsed = parser.rds.parseArgs(words);
        return new Parsed(
                Parser.chosen(parsed), parser.configure(parsed, environment).orElse(null));
    }

    <T> T command(Class<T> type) {
        return type.cast(line.getCommand());
    }
}
