package io.rds4j.rpc.rds;

import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A control datagram of three words: an xid, a code and an attempt. RDS has no connection whose end would tell a client
 * that a call is lost, so the client probes. Datagrams keep their order, so the answer to a probe never overtakes the
 * call's reply. The answer can arrive after the call was resent, so it echoes the probe's attempt. Unknown codes are
 * ignored.
 */
enum Notice {
    /** From a client: does the server still have this call? If it does, it sends no answer. */
    PROBE(1),
    /** From a server: it does not have the call, and no reply will follow. */
    UNKNOWN(2),
    /** From a server: the call was refused at a limit, and did not run. */
    BUSY(3),
    /** From a client: it has given up the call and revoked its handles. */
    CANCELLED(4);

    /** The attempt of a notice that is neither a probe nor the answer to one. Attempts count from 1. */
    static final int NO_ATTEMPT = 0;

    private static final int BYTES = 12;

    private final int code;

    Notice(int code) {
        this.code = code;
    }

    /** Returns the kind of notice in a datagram, or null if the datagram is not a notice. */
    static @Nullable Notice of(ByteBuffer datagram) {
        if (datagram.limit() == BYTES) {
            for (Notice notice : values()) {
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

    /**
     * Sends the notice if the socket has capacity. If a server's notice is not sent, the client's next probe gets an
     * answer.
     */
    void trySend(RdsSocket socket, int xid, int attempt, RdsAddress to) {
        try {
            socket.trySend(about(xid, attempt), to);
        } catch (RdsException closed) {
            // The reader of the socket finds that out too.
        }
    }
}
