package io.rds4j.rpc;

import java.util.Objects;

/**
 * Thrown by a handler or an {@link Interceptor} that will not serve a call and has done nothing for it. The call fails as {@link
 * RpcException.Reason#REFUSED}, and the caller finds the code and the message in {@link RpcException#refusal}. The server does not
 * log it, and it has no stack trace.
 */
public final class RefusedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final int code;

    /**
     * Makes a refusal.
     *
     * @param code any number that the program's two ends agree on
     * @param message for the caller, who gets its first 200 characters, with a {@code ?} for each control character
     */
    public RefusedException(int code, String message) {
        super(Objects.requireNonNull(message, "message"), null, false, false);
        this.code = code;
    }

    /** Returns the number that says why the call was refused. */
    public int code() {
        return code;
    }
}
