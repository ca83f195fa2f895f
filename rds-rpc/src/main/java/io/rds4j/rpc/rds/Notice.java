package io.rds4j.rpc.rds;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A control datagram of three words: an xid, a code and an attempt. RDS has no connection whose end would tell a client that a call is
 * lost, so the client probes. Datagrams keep their order, so the answer to a probe never overtakes the call's reply. A notice can arrive
 * after the call was resent, so it names the attempt. Unknown codes are ignored.
 */
enum Notice {
    /** From a client: does the server still have this call? */
    PROBE(1),
    /** From a server: it does not have the call, and no reply will follow. */
    UNKNOWN(2),
    /** From a server: the call was refused at a limit, and did not run. */
    BUSY(3),
    /** From a client: it has given up the call, or has fetched its reply. With an attempt, it asks for {@link #RELEASED}. */
    CANCELLED(4),

    // A server sends the rest only for calls of a session.

    /** The call did not run, because the server does not have its session. */
    NO_SESSION(5),
    /** The call did not run, or the hello is declined, because the server is closing. */
    CLOSING(6),
    /** The call did not run, because its deadline had passed or its chunks could not be fetched soon. */
    NOT_RUN(7),
    /** The handler has begun. */
    BEGUN(8),
    /** The handler has begun or the call is cancelled, and the server will not use its handles again. */
    RELEASED(9);

    /** The attempt of a notice that is about none. Attempts count from 1. */
    static final int NO_ATTEMPT = 0;

    private static final int BYTES = 12;
    private static final Notice[] ALL = values();

    private final int code;

    Notice(int code) {
        this.code = code;
    }

    /** Returns the kind of notice in a datagram, or null if the datagram is not a notice. */
    static @Nullable Notice of(ByteBuffer datagram) {
        if (datagram.limit() == BYTES) {
            for (Notice notice : ALL) {
                if (notice.code == datagram.getInt(Integer.BYTES)) {
                    return notice;
                }
            }
        }
        return null;
    }

    static int attemptOf(ByteBuffer notice) {
        return notice.getInt(2 * Integer.BYTES);
    }

    ByteBuffer about(int xid, int attempt) {
        return ByteBuffer.allocate(BYTES)
                .putInt(xid)
                .putInt(code)
                .putInt(attempt)
                .flip();
    }
}
