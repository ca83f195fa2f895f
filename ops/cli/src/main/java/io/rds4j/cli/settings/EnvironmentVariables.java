package io.rds4j.cli.settings;

import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.Suggestions;
import io.rds4j.cli.console.Terminal;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads settings from the environment. */
final class EnvironmentVariables {
    static final String CONFIG = Setting.VARIABLE_PREFIX + "CONFIG";

    /** What Kubernetes gives every pod for a service named rds4j or rds4j-anything, as NAME=value. */
    private static final Pattern SERVICE_LINK = Pattern.compile(
            "\\w+_(SERVICE_HOST=|SERVICE_PORT(_\\w+)?=|PORT_[0-9]+_(TCP|UDP|SCTP)(_\\w+)?=|PORT=(tcp|udp|sctp)://).*");

    /** Users commonly set these for an unpacked archive or an image, so they will never be settings. */
    private static final Pattern IGNORED = Pattern.compile(Setting.VARIABLE_PREFIX + "(HOME|VERSION)");

    private EnvironmentVariables() {}

    static Map<Setting<?>, RawValue> read(Map<String, String> environment) throws CommandFailure {
        Map<Setting<?>, RawValue> values = new LinkedHashMap<>();
        for (Map.Entry<String, String> variable : new TreeMap<>(environment).entrySet()) {
            String name = variable.getKey();
            if (name.startsWith(Setting.VARIABLE_PREFIX)
                    && !name.equals(CONFIG)
                    && !IGNORED.matcher(name).matches()
                    && !SERVICE_LINK.matcher(name + "=" + variable.getValue()).matches()) {
                Setting<?> setting = named(name);
                String where = setting.key() + " in " + name;
                values.put(
                        setting,
                        new RawValue(RawValue.unquote(variable.getValue()), RawValue.Source.ENVIRONMENT, where));
            }
        }
        return values;
    }

    private static Setting<?> named(String name) throws CommandFailure {
        for (Setting<?> setting : Setting.all()) {
            if (setting.variable().equals(name)) {
                return setting;
            }
        }
        Stream<String> known = Stream.concat(Setting.all().stream().map(Setting::variable), Stream.of(CONFIG));
        throw CommandFailure.usage("unknown variable " + Terminal.quote(name) + Suggestions.hint(name, known.toList()));
    }
}
