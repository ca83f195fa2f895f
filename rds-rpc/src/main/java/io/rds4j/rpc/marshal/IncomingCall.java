package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.RdmaChunk;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.chunk.TransportHeader.Kind;
import io.rds4j.rpc.marshal.ChunkEncoder.Moved;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A server's side of one call. The order is {@link #accept}, {@link #decoder}, {@link #encoder}, {@link #writeReply}, and
 * {@link #close} however it ends. One thread may use it at a time.
 */
public final class IncomingCall implements AutoCloseable {
    private final TransportHeader header;
    private final ChunkLists lists;
    private final ByteBuffer body;
    private final ChunkLimits limits;
    private final RemoteMemory memory;
    private final ChunkFetcher fetcher;

    private @Nullable ChunkEncoder reply;

    private IncomingCall(
            TransportHeader header, ChunkLists lists, ByteBuffer body, ChunkLimits limits, RemoteMemory memory) {
        this.header = header;
        this.lists = lists;
        this.body = body;
        this.limits = limits;
        this.memory = memory;
        fetcher = new ChunkFetcher(memory);
    }

    /** Makes all the checks of a message that need no RDMA. The call and its handler then own the buffer. */
    public static IncomingCall accept(ByteBuffer message, ChunkLimits limits, RemoteMemory memory)
            throws ChunkException {
        TransportHeader header = TransportHeader.read(message);
        if (header.kind().isError()) {
            throw ChunkException.drop("a client sent " + header.kind());
        }
        ChunkLists lists = ChunkLists.parse(header, message.remaining(), limits.maxMessage());
        IncomingCall call = new IncomingCall(header, lists, message, limits, memory);
        if (header.kind() == Kind.MSG) {
            call.checkXid(message);
        }
        return call;
    }

    public TransportHeader header() {
        return header;
    }

    /** Returns the bytes of the call with all of its read chunks, which is the most that decoding fetches. */
    public int messageLength() {
        return lists.messageLength();
    }

    /** Whether decoding may wait for RDMA. */
    public boolean needsReads() {
        return !header.reads().isEmpty();
    }

    /** Returns a decoder for the RPC message. For a long call it first fetches the message. */
    public ChunkDecoder decoder() throws IOException {
        return ChunkDecoder.forCall(base(), limits.threshold(), lists.reads(), fetcher);
    }

    /** Starts the RPC reply, and discards any earlier one. */
    public ChunkEncoder encoder() {
        reply = ChunkEncoder.forReply(limits, header.writes());
        return reply;
    }

    /**
     * Writes the reply's chunks, and puts its SEND in a buffer, whose remaining bytes are the inline limit.
     *
     * @throws ChunkException before any WRITE, if the reply does not fit what the client offered
     */
    public void writeReply(ByteBuffer send, int credits) throws IOException {
        ChunkEncoder rpc = Objects.requireNonNull(reply);
        RdmaChunk offered = header.reply();
        boolean inline = TransportHeader.length(0, header.writes(), offered) + rpc.length() <= send.remaining();
        List<RdmaChunk> writes = List.of();
        // RFC 8166, section 4.3.3: an offer is echoed even if it is not used.
        RdmaChunk replyChunk = inline && offered != null ? offered.filled(0) : null;
        if (!inline || !header.writes().isEmpty()) {
            List<Transfer> transfers = new ArrayList<>();
            writes = placeResults(rpc.moved(), transfers);
            if (!inline) {
                replyChunk = placeMessage(rpc, send.remaining(), transfers);
            }
            if (!transfers.isEmpty()) {
                memory.write(transfers);
            }
        }
        TransportHeader.message(header.xid(), credits, inline ? Kind.MSG : Kind.NOMSG, List.of(), writes, replyChunk)
                .write(send);
        if (inline) {
            rpc.copyInlineTo(send);
        }
    }

    /** Frees the pooled arguments. Idempotent. */
    @Override
    public void close() {
        fetcher.close();
    }

    private ByteBuffer base() throws IOException {
        RdmaChunk call = lists.call();
        if (call == null) {
            return body;
        }
        ByteBuffer base = fetcher.fetch(call, 0, call.length());
        checkXid(base);
        return base;
    }

    private void checkXid(ByteBuffer rpc) throws ChunkException {
        if (rpc.getInt(rpc.position()) != header.xid()) {
            throw ChunkException.badChunk(header.xid(), "the RPC message and its transport header differ in xid");
        }
    }

    /** Returns the echo of every write chunk. An empty result also uses up its chunk, as RFC 8166 requires. */
    private List<RdmaChunk> placeResults(List<Moved> results, List<Transfer> transfers) throws ChunkException {
        List<RdmaChunk> echoes = new ArrayList<>();
        int next = 0;
        for (RdmaChunk chunk : header.writes()) {
            if (next < results.size() && results.get(next).index() == echoes.size()) {
                echoes.add(place(results.get(next++).bytes(), chunk, "write", transfers));
            } else {
                echoes.add(chunk.filled(0));
            }
        }
        return echoes;
    }

    private RdmaChunk placeMessage(ChunkEncoder rpc, int inlineLimit, List<Transfer> transfers) throws ChunkException {
        RdmaChunk chunk = header.reply();
        if (chunk == null) {
            throw ChunkException.badChunk(
                    header.xid(), "a reply of " + rpc.length() + " bytes does not fit inline, and has no reply chunk");
        }
        if (TransportHeader.length(0, header.writes(), chunk) > inlineLimit) {
            throw ChunkException.badChunk(header.xid(), "the echo of the call's chunks does not fit inline");
        }
        return place(rpc.inline(), chunk, "reply", transfers);
    }

    private RdmaChunk place(ByteBuffer bytes, RdmaChunk chunk, String kind, List<Transfer> transfers)
            throws ChunkException {
        if (bytes.remaining() > chunk.length()) {
            throw ChunkException.badChunk(
                    header.xid(), bytes.remaining() + " bytes do not fit a " + kind + " chunk of " + chunk.length());
        }
        chunk.addTransfers(0, bytes, transfers);
        return chunk.filled(bytes.remaining());
    }
}
