package io.rds4j.rpc.rds;

import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A datagram of three words: an xid, a code and an attempt. There is no connection whose end would tell a client that a call is
 * lost, so it asks. Datagrams keep their order, so the answer never overtakes the call's reply. It can come after the call has
 * been sent again, so it repeats the probe's attempt. Unknown codes are ignored.
 */
enum Notice {
    /** From a client: is this call still with you? If it is, the server says nothing. */
    PROBE(1),
    /** From a server: it is not, and no reply will follow. */
    UNKNOWN(2),
    /** From a server: the call was turned away, and did not run. */
    BUSY(3),
    /** From a client: it has given up the call and revoked its handles. */
    CANCELLED(4);

    /** The attempt of a notice that is neither a probe nor the answer to one. Sendings count from 1. */
    static final int NO_ATTEMPT = 0;

    private static final int BYTES = 12;

    private final int code;

    Notice(int code) {
        this.code = code;
    }

    /** Returns the notice that a datagram is, if it is one. */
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

    /** Sends it if there is room. The client's next probe makes up for a server's notice that finds none. */
    void trySend(RdsSocket socket, int xid, int attempt, RdsAddress to) {
        try {
            socket.trySend(about(xid, attempt), to);
        } catch (RdsException closed) {
            // The reader of the socket finds that out too.
        }
    }
}
