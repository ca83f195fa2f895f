package io.rds4j.rpc.chunk;

import io.rds4j.rpc.chunk.TransportHeader.Kind;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A message breaks the transport's rules or limits. The exception holds the server's answer, if there is one. */
public final class ChunkException extends IOException {
    private static final long serialVersionUID = 1;

    private final @Nullable Kind error;
    private final int xid;
    private final int version;
    private boolean cutShort;

    private ChunkException(String message, @Nullable Kind error, int xid, int version) {
        super(message);
        this.error = error;
        this.xid = xid;
        this.version = version;
    }

    public static ChunkException drop(String message) {
        return new ChunkException(message, null, 0, 0);
    }

    static ChunkException badVersion(int xid, int version) {
        return new ChunkException("unknown version " + Integer.toUnsignedString(version), Kind.ERR_VERS, xid, version);
    }

    public static ChunkException badChunk(int xid, String message) {
        return new ChunkException(message, Kind.ERR_CHUNK, xid, TransportHeader.VERSION);
    }

    ChunkException cutShort() {
        cutShort = true;
        return this;
    }

    /** Returns whether the header was valid but truncated, so that more bytes might have completed it. */
    public boolean isCutShort() {
        return cutShort;
    }

    /** Returns the whole of a server's answer, or null if it drops the message. */
    public @Nullable TransportHeader answer(int credits) {
        return error == null ? null : TransportHeader.error(xid, version, credits, error);
    }
}
