package io.rds4j;

/** The socket, selector or node is closed, or was closed during a wait, or a socket's input is shut down and all read. */
public final class RdsClosedException extends RdsException {
    private static final long serialVersionUID = 1L;

    /** Makes an exception with {@link Errno#EBADF}. */
    public RdsClosedException(String message) {
        super(Errno.EBADF, message);
    }
}
