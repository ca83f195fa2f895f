package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.Padding;
import io.rds4j.rpc.chunk.RdmaChunk;
import io.rds4j.rpc.chunk.ReadSegment;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.chunk.TransportHeader.Kind;
import io.rds4j.rpc.marshal.ChunkEncoder.Moved;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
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
        fetcher = new ChunkFetcher(memory, lists);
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

    /** Whether the client's handles may still be needed, once the arguments have been decoded. */
    public boolean needsHandles() {
        return !fetcher.hasFetchedAll() || !header.writes().isEmpty() || header.reply() != null;
    }

    /** Whether some argument stops working at {@link #close}. */
    public boolean lends() {
        return fetcher.lends();
    }

    /** Returns a new decoder for the RPC message. For a long call it first fetches the message. */
    public ChunkDecoder decoder() throws IOException {
        return ChunkDecoder.forCall(base(), limits.threshold(), lists.reads(), fetcher);
    }

    /** Starts the RPC reply, and discards any earlier one. {@code inlineLimit} is the size of the largest SEND. */
    public ChunkEncoder encoder(int inlineLimit) {
        reply = memory.offersReplies()
                ? ChunkEncoder.forOfferedReply(limits, header.writes(), inlineLimit - TransportHeader.MIN_BYTES)
                : ChunkEncoder.forReply(limits, header.writes());
        return reply;
    }

    /**
     * Hands the reply's chunks to the memory, and returns its SEND.
     *
     * @throws ChunkException before any WRITE, if the reply does not fit what the client offered
     */
    public ByteBuffer writeReply(int inlineLimit, int credits) throws IOException {
        ChunkEncoder rpc = Objects.requireNonNull(reply);
        RdmaChunk offered = header.reply();
        List<Moved> unplaced = rpc.moved().isEmpty() ? List.of() : unplaced(rpc.moved());
        int readSegments = unplaced.size() * Blocks.MAX_BLOCKS;
        boolean inline = TransportHeader.length(readSegments, header.writes(), offered) + rpc.length() <= inlineLimit;
        List<ReadSegment> reads = List.of();
        List<RdmaChunk> writes = List.of();
        // RFC 8166, section 4.3.3: an offer is echoed even if it is not used.
        RdmaChunk replyChunk = inline && offered != null ? offered.filled(0) : null;
        if (!inline || !header.writes().isEmpty() || !unplaced.isEmpty()) {
            List<Transfer> transfers = new ArrayList<>();
            writes = placeResults(rpc.moved(), transfers);
            if (!inline && !memory.offersReplies()) {
                replyChunk = placeMessage(rpc, inlineLimit, transfers);
            } else if (!inline) {
                unplaced = Stream.concat(Stream.of(new Moved(0, 0, rpc.inline())), unplaced.stream())
                        .toList();
            }
            if (!transfers.isEmpty()) {
                memory.write(transfers);
            }
            reads = offer(unplaced);
        }
        TransportHeader answer = TransportHeader.message(
                header.xid(), credits, inline ? Kind.MSG : Kind.NOMSG, reads, writes, replyChunk);
        ByteBuffer send = inline ? rpc.takeInlineAfter(answer.length()) : ByteBuffer.allocate(answer.length());
        answer.write(send);
        return send.rewind();
    }

    /** Returns the items that have no write chunk, at their positions in a message that lacks the others. */
    private List<Moved> unplaced(List<Moved> moved) {
        List<Moved> rest = new ArrayList<>();
        int placedBytes = 0;
        for (Moved item : moved) {
            if (isPlaced(item)) {
                placedBytes += (int) Padding.padded(item.bytes().remaining());
            } else {
                rest.add(new Moved(item.index(), item.position() - placedBytes, item.bytes()));
            }
        }
        return rest;
    }

    private boolean isPlaced(Moved item) {
        return item.index() < header.writes().size()
                && !header.writes().get(item.index()).segments().isEmpty();
    }

    private List<ReadSegment> offer(List<Moved> parts) throws IOException {
        List<ReadSegment> reads = new ArrayList<>();
        List<List<Segment>> segments = parts.isEmpty()
                ? List.of()
                : memory.offer(parts.stream().map(Moved::bytes).toList());
        for (int i = 0; i < parts.size(); i++) {
            ReadSegment.addAll(parts.get(i).position(), segments.get(i), reads);
        }
        return reads;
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
    private List<RdmaChunk> placeResults(List<Moved> moved, List<Transfer> transfers) throws ChunkException {
        List<Moved> results = moved.stream().filter(this::isPlaced).toList();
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
