package io.rds4j.decode.model;

import java.util.EnumSet;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The description of one packet: words, then findings in brackets. */
public final class Line {
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{C}\\p{Zl}\\p{Zp}]");

    private final StringBuilder text;
    private final Set<Finding> findings = EnumSet.noneOf(Finding.class);
    private @Nullable Runnable settle;

    public Line(String start) {
        text = new StringBuilder(start);
    }

    public Line word(String word) {
        text.append(' ').append(word);
        return this;
    }

    public Line flag(String name, boolean set) {
        return set ? word(name) : this;
    }

    /** Starts what the packet carries, or the next of several frames. */
    public Line part(String name) {
        return word("|").word(name);
    }

    public Line field(String name, String value) {
        word(name).text.append('=').append(value);
        return this;
    }

    /** The value is unsigned. */
    public Line number(String name, long value) {
        return field(name, Long.toUnsignedString(value));
    }

    public Line hex(String name, long value) {
        return field(name, "0x" + Long.toHexString(value));
    }

    public Line hex(String name, int value) {
        return hex(name, Integer.toUnsignedLong(value));
    }

    /** Adds untrusted text, escaped so that it cannot control a terminal or be mistaken for other fields. */
    public Line quoted(String name, String untrusted) {
        String printable = UNPRINTABLE.matcher(untrusted).replaceAll("?");
        return field(name, '"' + printable.replace("\\", "\\\\").replace("\"", "\\\"") + '"');
    }

    public Line report(Finding finding) {
        findings.add(finding);
        return this;
    }

    public Set<Finding> findings() {
        return findings;
    }

    /**
     * Delays the line until {@link #release}. If the decoder cannot wait any longer it runs {@code settleNow}, which
     * must release the line.
     */
    public void hold(Runnable settleNow) {
        settle = settleNow;
    }

    public void release() {
        settle = null;
    }

    public boolean isHeld() {
        return settle != null;
    }

    public String finish() {
        if (settle != null) settle.run();
        for (Finding finding : findings) word("[" + finding.text() + "]");
        return text.toString();
    }
}
