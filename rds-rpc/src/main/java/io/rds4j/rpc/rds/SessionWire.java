package io.rds4j.rpc.rds;

import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.spi.Headers;
import io.rds4j.rpc.support.HandlerThread;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import io.rds4j.rpc.xdr.XdrException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The datagrams of a session, as docs/rpc-wire.md lays them out. Each has an xid and then a mark, where an RPC-over-RDMA message has its
 * version. So a server that has no sessions answers ERR_VERS, which echoes the mark.
 */
final class SessionWire {
    static final int HELLO = 0x5244_5348; // "RDSH"
    static final int WELCOME = 0x5244_5357; // "RDSW"
    static final int CALL = 0x5244_5343; // "RDSC"
    static final int GOODBYE = 0x5244_5342; // "RDSB"

    private static final int PREFIX_BYTES = 44;
    private static final XdrCodec<String> TEXT = Xdr.string(Headers.MAX_BYTES);
    private static final XdrCodec<List<String>> TEXTS = Xdr.array(TEXT, 2 * Headers.MAX_COUNT);

    /** Each name and value has a length and up to three bytes of padding. */
    static final int MAX_PREFIX_BYTES = PREFIX_BYTES + Integer.BYTES + Headers.MAX_BYTES + 2 * Headers.MAX_COUNT * 7;

    private static final int DEPTH_MASK = 0xFF;
    private static final int CROWDED = 0x100;

    private SessionWire() {}

    /** Returns a datagram's second word, or 0 if it has none. */
    static int markOf(ByteBuffer datagram) {
        return datagram.limit() < 2 * Integer.BYTES ? 0 : datagram.getInt(Integer.BYTES);
    }

    /** It is as long as a transport header, or it would get no ERR_VERS. */
    record Hello(int xid, long client) {
        ByteBuffer write() {
            return ByteBuffer.allocate(TransportHeader.MIN_BYTES)
                    .putInt(xid)
                    .putInt(HELLO)
                    .putLong(client)
                    .clear();
        }

        static @Nullable Hello read(ByteBuffer in) {
            return in.limit() < TransportHeader.MIN_BYTES ? null : new Hello(in.getInt(0), in.getLong(8));
        }
    }

    /** @param clock the server's, in nanoseconds */
    record Welcome(int xid, long token, long clock) {
        private static final int BYTES = 24;

        ByteBuffer write() {
            return ByteBuffer.allocate(BYTES)
                    .putInt(xid)
                    .putInt(WELCOME)
                    .putLong(token)
                    .putLong(clock)
                    .flip();
        }

        static @Nullable Welcome read(ByteBuffer in) {
            return in.limit() < BYTES ? null : new Welcome(in.getInt(0), in.getLong(8), in.getLong(16));
        }
    }

    /** @param lastBegun no call of the session with a higher sequence has begun, and none will */
    record Goodbye(long token, long clock, long lastBegun) {
        private static final int BYTES = 32;

        ByteBuffer write() {
            return ByteBuffer.allocate(BYTES)
                    .putInt(0)
                    .putInt(GOODBYE)
                    .putLong(token)
                    .putLong(clock)
                    .putLong(lastBegun)
                    .flip();
        }

        static @Nullable Goodbye read(ByteBuffer in) {
            return in.limit() < BYTES ? null : new Goodbye(in.getLong(8), in.getLong(16), in.getLong(24));
        }
    }

    /**
     * What comes before the RPC-over-RDMA message of a call.
     *
     * @param crowded whether the client's window is filling, so that it wants to hear when a slow call has begun
     * @param deadline on the server's clock
     */
    record Prefix(
            int attempt,
            int depth,
            boolean crowded,
            long token,
            long sequence,
            long deadline,
            Map<String, String> headers) {
        void write(ByteBuffer out, int xid) {
            out.putInt(xid).putInt(CALL).putInt(attempt).putInt(depth | (crowded ? CROWDED : 0));
            out.putLong(token).putLong(sequence).putLong(deadline);
            if (headers.isEmpty()) {
                out.putInt(0);
                return;
            }
            List<String> texts = new ArrayList<>();
            headers.forEach((name, value) -> Collections.addAll(texts, name, value));
            byte[] bytes = TEXTS.toBytes(texts);
            out.putInt(bytes.length).put(bytes);
        }

        /** Leaves the buffer at the message. Returns null if the prefix is malformed. */
        static @Nullable Prefix read(ByteBuffer in) {
            int headerBytes = in.limit() < PREFIX_BYTES ? -1 : in.getInt(PREFIX_BYTES - Integer.BYTES);
            if (headerBytes < 0 || headerBytes > Math.min(in.limit(), MAX_PREFIX_BYTES) - PREFIX_BYTES) {
                return null;
            }
            Map<String, String> headers = headerBytes == 0 ? Map.of() : headers(in.position(PREFIX_BYTES), headerBytes);
            in.position(PREFIX_BYTES + headerBytes);
            int flags = in.getInt(12);
            int depth = Math.min(flags & DEPTH_MASK, HandlerThread.MAX_DEPTH);
            return headers == null
                    ? null
                    : new Prefix(
                            in.getInt(8),
                            depth,
                            (flags & CROWDED) != 0,
                            in.getLong(16),
                            in.getLong(24),
                            in.getLong(32),
                            headers);
        }

        private static @Nullable Map<String, String> headers(ByteBuffer in, int length) {
            byte[] bytes = new byte[length];
            in.get(bytes);
            try {
                List<String> texts = TEXTS.fromBytes(bytes);
                Map<String, String> headers = new LinkedHashMap<>();
                for (int i = 1; i < texts.size(); i += 2) {
                    headers.put(texts.get(i - 1), texts.get(i));
                }
                boolean sound = texts.size() % 2 == 0
                        && !headers.containsKey("")
                        && Headers.bytesOf(headers) <= Headers.MAX_BYTES;
                return sound ? Collections.unmodifiableMap(headers) : null;
            } catch (XdrException malformed) {
                return null;
            }
        }
    }

    /** Makes a datagram into one that every server drops, if it is this attempt at a call. Returns whether it did. */
    static boolean tryVoid(ByteBuffer datagram, int xid, int attempt) {
        int mark = markOf(datagram);
        if (datagram.limit() < TransportHeader.MIN_BYTES
                || datagram.getInt(0) != xid
                || (mark == CALL ? datagram.getInt(8) != attempt : mark != TransportHeader.VERSION)
                || TransportHeader.isVoid(datagram)) {
            return false;
        }
        TransportHeader.makeVoid(datagram);
        return true;
    }
}
