package io.rds4j;

/** A wait reached its deadline. Nothing was sent or taken. */
public final class RdsTimeoutException extends RdsException {
    private static final long serialVersionUID = 1L;

    /** Makes an exception with {@link Errno#ETIMEDOUT}. */
    public RdsTimeoutException(String message) {
        super(Errno.ETIMEDOUT, message);
    }
}
