package io.rds4j.core.transport;

import java.io.IOException;

/** A failure of our own that ended a link. Thrown on, it would leave a run of frames open, and its socket locked. */
public final class UnexpectedFailure extends IOException {
    private static final long serialVersionUID = 1;

    private UnexpectedFailure(Throwable cause) {
        super(cause.toString(), cause);
    }

    /** Returns whatever was thrown as the cause of a link's end. */
    public static IOException wrap(Throwable failure) {
        return failure instanceof IOException expected ? expected : new UnexpectedFailure(failure);
    }
}
