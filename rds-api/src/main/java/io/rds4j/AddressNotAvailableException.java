package io.rds4j;

import org.jspecify.annotations.Nullable;

/** A local address does not resolve, or is not this machine's or this node's. */
public final class AddressNotAvailableException extends RdsException {
    private static final long serialVersionUID = 1L;

    /** Makes an exception with {@link Errno#EADDRNOTAVAIL}. */
    public AddressNotAvailableException(String message, @Nullable Throwable cause) {
        super(Errno.EADDRNOTAVAIL, message, cause);
    }
}
