package io.rds4j.ib.disni;

import java.io.IOException;

/** A failed call in libibverbs or librdmacm. Native code makes it. */
final class NativeException extends IOException {
    private static final long serialVersionUID = 1L;

    private final int errno;

    NativeException(String message, int errno) {
        super(message);
        this.errno = errno;
    }

    int errno() {
        return errno;
    }
}
