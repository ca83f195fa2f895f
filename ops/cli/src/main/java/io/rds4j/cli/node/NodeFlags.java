package io.rds4j.cli.node;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.settings.RawValue;
import io.rds4j.cli.settings.Setting;
import io.rds4j.cli.settings.Settings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;

/** Gives a command a flag for each node setting, unless it has its own of that name, and gathers the settings. */
public final class NodeFlags {
    private final CommandSpec command;
    private final NodeOptions options;
    private final Map<Setting<?>, OptionSpec> flags = new LinkedHashMap<>();
    private @Nullable OptionSpec bind;
    private boolean needsBind;

    private NodeFlags(CommandSpec command, NodeOptions options) {
        this.command = command;
        this.options = options;
    }

    /** Adds the flags, if the command opens a node. Hidden ones stay out of the synopsis and the list of options. */
    public static Optional<NodeFlags> addTo(CommandSpec command, boolean hidden) {
        return find(command).map(options -> {
            NodeFlags added = new NodeFlags(command, options);
            added.makeBindOptional();
            for (Setting<?> setting : Setting.all()) {
                if (!setting.equals(Setting.BIND) && command.findOption(setting.flag()) == null) {
                    added.add(setting, hidden);
                }
            }
            return added;
        });
    }

    private static Optional<NodeOptions> find(CommandSpec command) {
        return command.userObject() instanceof NodeOptions options
                ? Optional.of(options)
                : command.mixins().values().stream()
                        .flatMap(mixin -> find(mixin).stream())
                        .findFirst();
    }

    /** A setting can replace {@code --bind}, so the parser must not require the flag. */
    private void makeBindOptional() {
        OptionSpec own = command.findOption(Setting.BIND.flag());
        if (own != null && (own.type() == NodeAddress.class || own.type() == RdsAddress.class)) {
            needsBind = own.required();
            bind = own.toBuilder().required(false).build();
            command.remove(own).addOption(bind);
        }
    }

    private void add(Setting<?> setting, boolean hidden) {
        OptionSpec.Builder flag =
                OptionSpec.builder(setting.flag()).description(setting.help()).hidden(hidden);
        if (setting.label().isEmpty()) {
            flag.type(boolean.class);
        } else if (setting.isList()) {
            flag.type(List.class).auxiliaryTypes(String.class).paramLabel(setting.label());
        } else {
            flag.type(String.class).paramLabel(setting.label());
        }
        if (setting.label().contains("|")) {
            flag.completionCandidates(List.of(setting.label().split("\\|", -1)));
        }
        OptionSpec built = flag.build();
        flags.put(setting, built);
        command.addOption(built);
    }

    /** Returns the settings whose flags this class added. */
    public List<Setting<?>> settings() {
        return List.copyOf(flags.keySet());
    }

    /** Once the command line is parsed, reads the other sources, and returns the options that the command will use. */
    public NodeOptions resolve(Map<String, String> environment, StopSignal stop) throws CommandFailure {
        Map<Setting<?>, RawValue> typed = new LinkedHashMap<>();
        flags.forEach((setting, flag) -> {
            if (isTyped(flag)) {
                Object value = flag.getValue();
                String text = value instanceof List<?> ? String.join(",", flag.stringValues()) : String.valueOf(value);
                typed.put(setting, RawValue.flag(setting, text));
            }
        });
        Settings settings = Settings.read(typed, options.config, environment);
        if (bind != null && !isTyped(bind)) {
            fillIn(bind, settings.given(Setting.BIND).orElse(null));
        }
        // An advertised address from the file or environment belongs with the bind address from there, which some
        // commands ignore.
        boolean advertises = bind != null || typed.containsKey(Setting.ADVERTISE);
        options.use(settings, advertises ? settings.get(Setting.ADVERTISE).orElse(null) : null, stop);
        return options;
    }

    private void fillIn(OptionSpec flag, @Nullable RawValue stored) throws CommandFailure {
        if (stored != null && flag.type() == NodeAddress.class) {
            flag.setValue(stored.read("HOST[@nodePort]", NodeAddress::parse));
        } else if (stored != null) {
            flag.setValue(stored.read("HOST[@nodePort]:PORT", RdsAddress::parse));
        } else if (needsBind) {
            throw new ParameterException(
                    command.commandLine(),
                    "Missing required option: '--bind=" + flag.paramLabel() + "', or the setting bind");
        }
    }

    private boolean isTyped(OptionSpec flag) {
        return Objects.requireNonNull(command.commandLine().getParseResult()).hasMatchedOption(flag);
    }
}
