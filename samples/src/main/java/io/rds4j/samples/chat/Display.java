package io.rds4j.samples.chat;

/** Where a chat writes. Each call is one line, and is safe to print. */
public interface Display {
    /** Shows a member's line, or a notice about a member. */
    void show(String line);

    /** Reports something that went wrong. */
    void warn(String problem);
}
