package io.rds4j.cli.selftest.steps;

import java.io.IOException;

/** Something that a step found wrong. */
public final class StepFailure extends IOException {
    private static final long serialVersionUID = 1L;

    public StepFailure(String message) {
        super(message);
    }

    /** Says in one line why a step failed. An unchecked exception is a bug, so its location is included. */
    public static String describe(Throwable failure) {
        if (failure instanceof IOException && failure.getMessage() != null) {
            return failure.getMessage();
        }
        StackTraceElement[] frames = failure.getStackTrace();
        return failure + (frames.length == 0 ? "" : " at " + frames[0]);
    }
}
