package io.rds4j.cli.console;

import java.io.IOException;

/** Ends a command. The message is the one line that the user sees. */
public final class CommandFailure extends IOException {
    private static final long serialVersionUID = 1L;

    private final boolean usage;

    public CommandFailure(String message) {
        this(message, false);
    }

    public CommandFailure(String message, Throwable cause) {
        super(message, cause);
        usage = false;
    }

    private CommandFailure(String message, boolean usage) {
        super(message);
        this.usage = usage;
    }

    /** Creates a usage error: a retry with the same arguments would fail again. */
    public static CommandFailure usage(String message) {
        return new CommandFailure(message, true);
    }

    public boolean isUsage() {
        return usage;
    }
}
