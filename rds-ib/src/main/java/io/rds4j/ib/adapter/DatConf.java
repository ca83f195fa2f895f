package io.rds4j.ib.adapter;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.text.ParseException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** A {@code dat.conf}: its good entries, and what is wrong with the rest. Reading one never fails. */
final class DatConf {
    static final DatConf NONE = new DatConf("");
    static final int MAX_BYTES = 1 << 20;
    static final int MAX_LINE_CHARS = 4096;
    static final int MAX_PROBLEMS = 100;

    private static final int WHOLE_FILE = 0;

    private final String file;
    private final List<DatEntry> entries = new ArrayList<>();
    private final SortedMap<Integer, String> problems = new TreeMap<>();

    private DatConf(String file) {
        this.file = file;
    }

    static DatConf read(String file) {
        byte[] bytes;
        try (InputStream in = new FileInputStream(file)) {
            bytes = in.readNBytes(MAX_BYTES + 1);
        } catch (IOException failure) {
            return refused(file, "cannot be read: " + failure.getMessage());
        }
        return bytes.length > MAX_BYTES
                ? refused(file, "is ignored, because it is longer than " + MAX_BYTES + " bytes")
                : parse(file, new String(bytes, StandardCharsets.UTF_8));
    }

    private static DatConf refused(String file, String why) {
        DatConf conf = new DatConf(file);
        conf.problems.put(WHOLE_FILE, why);
        return conf;
    }

    static DatConf parse(String file, String text) {
        DatConf conf = new DatConf(file);
        Map<List<Object>, Integer> firstLines = new HashMap<>();
        int number = 0;
        for (String line : text.lines().toList()) {
            number++;
            try {
                if (line.length() > MAX_LINE_CHARS) {
                    throw new ParseException("the line is longer than " + MAX_LINE_CHARS + " characters", 0);
                }
                // Files that were joined have a byte-order mark at each seam.
                Optional<DatEntry> entry = DatEntry.parse(number, line.startsWith("\uFEFF") ? line.substring(1) : line);
                if (entry.isPresent()) {
                    conf.add(entry.get(), firstLines);
                }
            } catch (ParseException fault) {
                conf.problems.put(number, String.valueOf(fault.getMessage()));
            }
        }
        return conf;
    }

    private void add(DatEntry entry, Map<List<Object>, Integer> firstLines) throws ParseException {
        Integer first = firstLines.putIfAbsent(
                List.of(entry.name(), entry.apiVersion(), entry.threadSafe(), entry.isDefault()), entry.line());
        if (first != null) {
            throw new ParseException("line " + first + " has the same name, version and thread safety", 0);
        }
        entries.add(entry);
    }

    /** Returns a copy in which the entries that no provider could serve, or no caller reach, are problems. */
    DatConf forProviders(List<String> providers) {
        DatConf usable = new DatConf(file);
        usable.problems.putAll(problems);
        for (DatEntry entry : entries) {
            if (providers.contains(entry.name())) {
                usable.problems.put(entry.line(), "the name " + DatEntry.quote(entry.name()) + " is a provider's");
            } else if (!providers.contains(entry.providerName())) {
                usable.problems.put(
                        entry.line(),
                        "the library " + DatEntry.quote(entry.library()) + " stands for no provider, and is never"
                                + " loaded; name one of " + String.join(", ", providers));
            } else {
                usable.entries.add(entry);
            }
        }
        return usable;
    }

    List<DatEntry> entries() {
        return List.copyOf(entries);
    }

    /** Returns the entry with a name. Of several, that is a default one, then the newest version, then the first. */
    Optional<DatEntry> find(String name) {
        return entries.stream()
                .filter(entry -> entry.name().equals(name))
                .max(Comparator.comparing(DatEntry::isDefault)
                        .thenComparingInt(DatEntry::apiMajor)
                        .thenComparingInt(DatEntry::apiMinor)
                        .thenComparingInt(entry -> -entry.line()));
    }

    String file() {
        return file;
    }

    static String where(String file, int line) {
        return line == WHOLE_FILE ? file : file + " line " + line;
    }

    /** Returns one line for a user for each problem, in the order of the file. */
    List<String> problems() {
        List<String> lines = new ArrayList<>();
        problems.entrySet().stream()
                .limit(MAX_PROBLEMS)
                .forEach(problem -> lines.add(where(file, problem.getKey()) + ": " + problem.getValue()));
        if (problems.size() > MAX_PROBLEMS) {
            lines.add(file + ": " + (problems.size() - MAX_PROBLEMS) + " more lines are bad");
        }
        return lines;
    }
}
