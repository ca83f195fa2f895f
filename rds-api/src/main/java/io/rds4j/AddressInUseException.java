package io.rds4j;

import org.jspecify.annotations.Nullable;

/** An RDS port or a node port is taken. */
public final class AddressInUseException extends RdsException {
    private static final long serialVersionUID = 1L;

    /** Makes an exception with {@link Errno#EADDRINUSE}. */
    public AddressInUseException(String message, @Nullable Throwable cause) {
        super(Errno.EADDRINUSE, message, cause);
    }
}
