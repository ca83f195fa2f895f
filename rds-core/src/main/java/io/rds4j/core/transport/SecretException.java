package io.rds4j.core.transport;

import java.io.IOException;

/** A dial failed because of the cluster secret before there was a link. */
public final class SecretException extends IOException {
    private static final long serialVersionUID = 1;

    private final SecretFailure failure;

    public SecretException(SecretFailure failure) {
        super(failure.reason());
        this.failure = failure;
    }

    public SecretFailure failure() {
        return failure;
    }
}
