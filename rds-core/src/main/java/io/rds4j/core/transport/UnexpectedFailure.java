package io.rds4j.core.transport;

import java.io.IOException;

/** An internal failure that ended a link. Rethrowing it would leave a run of frames open, and its socket locked. */
public final class UnexpectedFailure extends IOException {
    private static final long serialVersionUID = 1;

    /** For when there is no heap to make another. It has no trace, which would keep the caller's classes loaded. */
    @SuppressWarnings("StaticAssignmentOfThrowable") // It cannot be made on demand.
    private static final UnexpectedFailure HEAP_FULL = new UnexpectedFailure(new OutOfMemoryError("the heap is full") {
        private static final long serialVersionUID = 1;

        @Override
        public synchronized Throwable fillInStackTrace() {
            return this;
        }
    });

    private UnexpectedFailure(Throwable cause) {
        super(cause.toString(), cause);
    }

    /** Loads this class while the heap has room. */
    public static void load() {}

    /** Wraps any throwable as the cause of a link's end. It works on a full heap. */
    public static IOException wrap(Throwable failure) {
        try {
            return failure instanceof IOException expected ? expected : new UnexpectedFailure(failure);
        } catch (OutOfMemoryError full) {
            return HEAP_FULL;
        }
    }

    /** The cause has the trace that matters. */
    @Override
    public synchronized Throwable fillInStackTrace() {
        return this;
    }
}
