package io.rds4j;

/** A send named no destination, and its socket has no default. */
public final class NotConnectedException extends RdsException {
    private static final long serialVersionUID = 1L;

    /** Makes an exception with {@link Errno#ENOTCONN}. */
    public NotConnectedException(String message) {
        super(Errno.ENOTCONN, message);
    }
}
