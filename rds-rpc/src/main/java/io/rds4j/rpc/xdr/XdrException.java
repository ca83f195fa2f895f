package io.rds4j.rpc.xdr;

/** A value does not fit its XDR type, or bytes are no encoding of it. The message never quotes a peer's text. */
public final class XdrException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public XdrException(String message) {
        super(message);
    }

    public XdrException(String message, Throwable cause) {
        super(message, cause);
    }
}
