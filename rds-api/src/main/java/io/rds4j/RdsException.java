package io.rds4j;

import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A failed operation. The message names the cause, and ends with the errno where there is one. */
public class RdsException extends IOException {
    private static final long serialVersionUID = 1L;

    private final @Nullable Errno errno;

    /** Makes an exception with no underlying cause. */
    public RdsException(@Nullable Errno errno, String message) {
        this(errno, message, null);
    }

    /** Makes an exception. */
    public RdsException(@Nullable Errno errno, String message, @Nullable Throwable cause) {
        super(errno == null ? message : message + " (" + errno + ")", cause);
        this.errno = errno;
    }

    /** Returns the kernel's error for this cause, if it has one. */
    public Optional<Errno> errno() {
        return Optional.ofNullable(errno);
    }
}
