package io.rds4j.rpc.message;

/** Ends a server's work on a call, with the reply that says why. Peers can cause it at will, so it has no stack trace. */
public final class CallRefusedException extends Exception {
    private static final long serialVersionUID = 1;

    private final transient ReplyHeader reply;

    public CallRefusedException(ReplyHeader reply) {
        super(reply.describe(), null, false, false);
        this.reply = reply;
    }

    public ReplyHeader reply() {
        return reply;
    }
}
