package io.rds4j.cli.selftest.steps;

import io.rds4j.cli.console.Terminal;
import java.nio.charset.StandardCharsets;

/** A line from the child JVM to its parent. It has a tag, since the JVM and drivers write to the same pipe. */
public record ChildMessage(Kind kind, String text) {
    private static final int MAX_CHARS = 600;

    public enum Kind {
        /** A line about the device. */
        FACT,
        /** The waiting side listens at this address. */
        LISTENING,
        /** The peer, which this describes, has answered. */
        MET,
        /** The named step begins. One of the next four ends it. */
        BEGIN,
        PASSED,
        /** The step's time ran out, and all was right until then. */
        PARTIAL,
        UNSUPPORTED,
        FAILED,
        /** The peer was stopped before the test's end. */
        PEER_STOPPED,
        /** There is nothing to test: the device cannot be used, or there is no peer. */
        UNAVAILABLE,
        /** Anything else that the child wrote. */
        LOG,
        /** The child's output has ended. */
        END;

        private String tag() {
            return "rds-test:" + name() + " ";
        }
    }

    public static ChildMessage passed(String detail) {
        return new ChildMessage(Kind.PASSED, detail);
    }

    /** Returns the result of a step that got through some or all of its cases. */
    static ChildMessage covered(int done, int all, String cases) {
        return done == all
                ? passed(Terminal.number(all) + " " + cases)
                : new ChildMessage(Kind.PARTIAL, Terminal.number(done) + " of " + Terminal.number(all) + " " + cases);
    }

    /** Returns the result of a step that was to try each size from 0 to the largest. */
    static ChildMessage reached(int size, int largest) {
        String detail = "each size from 0 to " + Terminal.number(size) + " bytes, both ways";
        return size == largest
                ? passed(detail)
                : new ChildMessage(Kind.PARTIAL, detail + "; a whole run goes to " + Terminal.number(largest));
    }

    public static ChildMessage parse(String line) {
        for (Kind kind : Kind.values()) {
            if (line.startsWith(kind.tag())) {
                return new ChildMessage(kind, line.substring(kind.tag().length()));
            }
        }
        return new ChildMessage(Kind.LOG, line);
    }

    public ChildMessage {
        text = Terminal.printable(Terminal.shorten(text, MAX_CHARS));
    }

    /** Writes it in one piece and on a line of its own, whatever was written before. */
    public void send() {
        System.out.writeBytes(("\n" + kind.tag() + text + "\n").getBytes(StandardCharsets.UTF_8));
        System.out.flush();
    }
}
