package io.rds4j.cli;

import io.rds4j.cli.console.Suggestions;
import io.rds4j.cli.console.Terminal;
import io.rds4j.cli.settings.Setting;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.MissingParameterException;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Says in one line what is wrong with a command line. */
public final class UsageErrors {
    /** The parser quotes a value that looks like an option, and this one may be the secret itself. */
    private static final String SECRET_FOUND = "(?s)('" + Setting.SECRET_FILE.flag() + "') but found .*";

    private UsageErrors() {}

    public static String describe(ParameterException failure) {
        CommandLine command = failure.getCommandLine();
        List<String> unmatched = List.of();
        if (failure instanceof UnmatchedArgumentException stray) {
            unmatched = stray.getUnmatched();
        } else if (failure instanceof MissingParameterException || failure.getArgSpec() != null) {
            // The parser reports a missing option or a bad value first, though the cause may be a mistyped option.
            unmatched = command.getUnmatchedArguments().stream()
                    .filter(word -> word.startsWith("-"))
                    .toList();
        }
        CommandSpec spec = command.getCommandSpec();
        String problem = unmatched.isEmpty()
                ? String.valueOf(failure.getMessage())
                        .replaceFirst("^Error: ", "")
                        .replaceFirst(SECRET_FOUND, "$1")
                : unknown(unmatched.get(0), spec);
        return problem + (problem.endsWith("?") ? " See '" : "; see '") + spec.qualifiedName() + " --help'";
    }

    private static String unknown(String word, CommandSpec command) {
        if (word.matches("(?s)-.+")) {
            String name = word.split("=", 2)[0];
            return "unknown option " + Terminal.quote(name)
                    + Suggestions.hint(name, command.optionsMap().keySet());
        }
        if (command.subcommands().isEmpty()) {
            return "unexpected argument " + Terminal.quote(word);
        }
        List<String> known = new ArrayList<>(command.subcommands().keySet());
        known.addAll(command.optionsMap().keySet());
        return "unknown command " + Terminal.quote(word) + Suggestions.hint(word, known);
    }
}
