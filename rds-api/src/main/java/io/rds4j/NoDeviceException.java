package io.rds4j;

import org.jspecify.annotations.Nullable;

/** RDMA was requested but is not available. The message gives the reason. */
public final class NoDeviceException extends RdsException {
    private static final long serialVersionUID = 1L;

    /** Makes an exception with {@link Errno#ENODEV}. */
    public NoDeviceException(String message, @Nullable Throwable cause) {
        super(Errno.ENODEV, message, cause);
    }
}
