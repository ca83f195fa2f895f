package io.rds4j;

/** A wait was interrupted. The thread's interrupt status stays set, and nothing is closed. */
public final class RdsInterruptedException extends RdsException {
    private static final long serialVersionUID = 1L;

    /** Makes an exception with {@link Errno#EINTR}. */
    public RdsInterruptedException(String message) {
        super(Errno.EINTR, message);
    }
}
