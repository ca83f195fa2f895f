package io.rds4j.ib.disni.jni;

import java.io.IOException;

/** A failed call in libibverbs or librdmacm. Native code makes it. */
public final class NativeException extends IOException {
    private static final long serialVersionUID = 1L;

    private final int errno;

    public NativeException(String message, int errno) {
        super(message);
        this.errno = errno;
    }

    public int errno() {
        return errno;
    }
}
