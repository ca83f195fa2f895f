package io.rds4j.cli.settings;

import io.rds4j.RdsNode;
import io.rds4j.cli.console.CommandFailure;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The settings from flags, the environment and a file, in falling order of precedence. */
public final class Settings {
    public static final Settings NONE = new Settings();

    private final Map<Setting<?>, RawValue> given = new HashMap<>();
    private final Map<Setting<?>, Object> values = new HashMap<>();
    private boolean filePiped;

    private Settings() {}

    /** Reads all three sources, and checks every value, even an overridden one. */
    public static Settings read(
            Map<Setting<?>, RawValue> flags, @Nullable String config, Map<String, String> environment)
            throws CommandFailure {
        Settings settings = new Settings();
        String variable = environment.get(EnvironmentVariables.CONFIG);
        if (config != null) {
            settings.addFile(new RawValue(config, RawValue.Source.FLAG, "--config"));
        } else if (variable != null) {
            settings.addFile(
                    new RawValue(RawValue.unquote(variable), RawValue.Source.ENVIRONMENT, EnvironmentVariables.CONFIG));
        }
        settings.add(EnvironmentVariables.read(environment), null);
        settings.add(flags, null);
        return settings;
    }

    private void addFile(RawValue name) throws CommandFailure {
        Path file = name.read("the name of a properties file", Path::of);
        Map<Setting<?>, RawValue> layer = SettingsFile.read(file, name);
        filePiped = SmallFiles.wasPipe(file);
        // A pipe has no directory for relative paths to start at.
        add(layer, filePiped ? null : file);
    }

    private void add(Map<Setting<?>, RawValue> layer, @Nullable Path file) throws CommandFailure {
        for (Map.Entry<Setting<?>, RawValue> entry : layer.entrySet()) {
            Object value = entry.getValue().as(entry.getKey());
            given.put(entry.getKey(), entry.getValue());
            values.put(entry.getKey(), file != null && value instanceof Path path ? file.resolveSibling(path) : value);
        }
    }

    @SuppressWarnings("unchecked") // Only a setting's own reader makes its value.
    public <T> Optional<T> get(Setting<T> setting) {
        return Optional.ofNullable((T) values.get(setting));
    }

    public Optional<RawValue> given(Setting<?> setting) {
        return Optional.ofNullable(given.get(setting));
    }

    /** Returns whether the properties file, or the secret's once it has been read, was a pipe. */
    public boolean usedPipe() {
        return filePiped || get(Setting.SECRET_FILE).filter(SmallFiles::wasPipe).isPresent();
    }

    /** Returns whether both are set, and the first one's source has higher precedence. */
    public boolean overrides(Setting<?> first, Setting<?> second) {
        RawValue one = given.get(first);
        RawValue other = given.get(second);
        return one != null && other != null && one.source().compareTo(other.source()) > 0;
    }

    /** Returns an error suffix that says where these settings came from, for those that are not on the command line. */
    public String sources(Setting<?>... settings) {
        List<String> sources = new ArrayList<>();
        for (Setting<?> setting : settings) {
            given(setting)
                    .filter(value -> value.source() != RawValue.Source.FLAG)
                    .ifPresent(value -> sources.add(value.where()));
        }
        return sources.isEmpty() ? "" : "; see " + String.join(" and ", sources);
    }

    /** Applies the settings that depend on no other. */
    public void applyTo(RdsNode.Builder builder) {
        Setting.all().forEach(setting -> apply(setting, builder));
    }

    private <T> void apply(Setting<T> setting, RdsNode.Builder builder) {
        get(setting).ifPresent(value -> setting.setter.accept(builder, value));
    }
}
