package io.rds4j.rpc.message;

/** A call is refused, with the reply that says why. Peers can cause this at will, so it has no stack trace. */
public final class CallRejectedException extends Exception {
    private static final long serialVersionUID = 1;

    private final transient ReplyHeader reply;

    public CallRejectedException(ReplyHeader reply) {
        super(reply.describe(), null, false, false);
        this.reply = reply;
    }

    public ReplyHeader reply() {
        return reply;
    }
}
