package io.rds4j.rpc.rds;

import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A datagram of two words, an xid and a code. There is no connection whose end would tell a client that a call is lost, so it
 * asks. Datagrams keep their order, so the answer never overtakes the call's reply. Unknown codes are ignored.
 */
enum Notice {
    /** From a client: is this call still with you? If it is, the server says nothing. */
    PROBE(1),
    /** From a server: it is not, and no reply will follow. */
    UNKNOWN(2),
    /** From a server: the call was turned away, and did not run. */
    BUSY(3);

    private static final int BYTES = 8;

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

    ByteBuffer about(int xid) {
        return ByteBuffer.allocate(BYTES).putInt(xid).putInt(code).flip();
    }

    /** Sends it if there is room. Otherwise it is made up for by the client's next probe. */
    void trySend(RdsSocket socket, int xid, RdsAddress to) {
        try {
            socket.trySend(about(xid), to);
        } catch (RdsException closed) {
            // The reader of the socket finds that out too.
        }
    }
}
