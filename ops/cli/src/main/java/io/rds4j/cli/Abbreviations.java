package io.rds4j.cli;

import io.rds4j.cli.settings.Setting;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.Stack;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.IParameterPreprocessor;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;

/** Expands the abbreviated long options of rds-tools. picocli's own abbreviations would also match our options. */
final class Abbreviations implements IParameterPreprocessor {
    /** The long options that rds-tools lack, apart from the node settings. */
    private static final Set<String> OURS = Set.of("--config", "--json", "--timeout", "--version");

    /** The first word is on top of the stack. */
    @Override
    public boolean preprocess(
            Stack<String> words, CommandSpec command, @Nullable ArgSpec unused, Map<String, Object> info) {
        for (int i = words.size() - 1; i >= 0 && !words.get(i).equals("--"); i--) {
            String word = words.get(i);
            String typed = word.split("=", 2)[0];
            if (typed.matches("--.+")) {
                String name = fullName(typed, command);
                words.set(i, name + word.substring(typed.length()));
                OptionSpec option = command.optionsMap().get(name);
                if (option != null && option.arity().min() > 0 && word.equals(typed)) {
                    i--; // The next word is its value.
                }
            }
        }
        return false;
    }

    private static String fullName(String typed, CommandSpec command) {
        Set<String> names = command.optionsMap().keySet();
        List<String> matches = names.stream()
                .filter(name -> name.startsWith(typed) && !isOurs(name))
                .toList();
        if (names.contains(typed) || matches.isEmpty()) {
            return typed;
        }
        if (matches.size() > 1) {
            throw new ParameterException(
                    command.commandLine(),
                    "'" + typed + "' is not unique: it matches '" + String.join("', '", matches) + "'");
        }
        return matches.get(0);
    }

    private static boolean isOurs(String name) {
        return OURS.contains(name) || Setting.all().stream().map(Setting::flag).anyMatch(name::equals);
    }
}
