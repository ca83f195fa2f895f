package io.rds4j.core.testing;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;

/** Takes what is logged to standard error until it is closed. */
public final class ErrorOutput implements AutoCloseable {
    private final PrintStream original = System.err;
    private final ByteArrayOutputStream taken = new ByteArrayOutputStream();

    public ErrorOutput() {
        System.setErr(new PrintStream(taken, true, StandardCharsets.UTF_8));
    }

    public String text() {
        return taken.toString(StandardCharsets.UTF_8);
    }

    @Override
    public void close() {
        System.setErr(original);
    }
}
