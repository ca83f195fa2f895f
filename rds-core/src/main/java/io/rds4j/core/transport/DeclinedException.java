package io.rds4j.core.transport;

import java.io.IOException;

/** A listening peer declined a link. A kernel does so in a simultaneous connect, and while it has a stale link. */
public final class DeclinedException extends IOException {
    private static final long serialVersionUID = 1;

    public DeclinedException(IOException cause) {
        super(cause.getMessage(), cause);
    }
}
